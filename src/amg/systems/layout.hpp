#pragma once

// The solver works on a real matrix whose nodes are consecutive rows. This leads there from the
// caller's rows and numbers, and back.

#include <complex>
#include <optional>

#include "amg/input.hpp"
#include "amg/systems/rows.hpp"

namespace amorpha::amg {

/// Sees real or complex vectors as (rows, columns, parts).
template <class T>
[[nodiscard]] auto parts_of(View<T, 2> vectors) {
  using Part = std::conditional_t<std::is_const_v<T>, const double, double>;
  constexpr auto part = static_cast<Index>(sizeof(double));
  return View<Part, 3>(reinterpret_cast<Part*>(vectors.data()),
                       {vectors.extent(0), vectors.extent(1), Index{sizeof(T)} / part},
                       {vectors.strides()[0], vectors.strides()[1], part}, vectors.device());
}

/// The one of two options that is set, if any.
[[nodiscard]] Parts either_of(View<const double, 2> real,
                              View<const std::complex<double>, 2> complex,
                              std::string_view operation, std::string_view name);

[[nodiscard]] inline bool is_given(Parts vectors) {
  return vectors.extent(0) > 0 || vectors.extent(1) > 0;
}

/// Sees the solver's vectors as the caller's numbers. The parts of a number are two rows for a
/// complex matrix, and two columns for a real one.
[[nodiscard]] View<double, 3> as_numbers(View<double, 2> working, int matrix_parts, Index parts);

/// See RowKernels::gather.
void gather_rows(const Executor& exec, Parts from, const Node* sources, Phase factor,
                 View<double, 3> to);

/// Refuses vectors that are elsewhere, have another length than the matrix, or are not finite.
void check_parts(const Executor& exec, const Matrix& a, Parts vectors, std::string_view operation,
                 std::string_view name);

/// A copy of HierarchyOptions::nodes for so many rows.
[[nodiscard]] Array<Node, 2> checked_nodes(const Executor& exec, View<const Node, 2> nodes,
                                           Index rows, std::string_view operation);

/// Where the caller's rows are.
struct RowMap {
  Array<Node, 1> sources;  ///< The caller's row at each place, or −1.
  Array<Node, 1> places;   ///< The place of each of the caller's rows.
};

/// The solver's system is (φ A) (x / φ) = b, for the phase φ.
struct RowLayout {
  int parts = 1;  ///< Of the matrix's numbers.
  Phase phase;
  std::shared_ptr<const RowMap> map;  ///< Null if the rows are in place.

  /// Whether such vectors are the solver's as they are.
  [[nodiscard]] bool is_plain(Parts vectors) const {
    return parts == 1 && vectors.extent(2) == 1 && map == nullptr;
  }
  /// The shape of the solver's vectors for these of the caller.
  [[nodiscard]] std::array<Index, 2> working_shape(Parts vectors) const;
  /// A right-hand side, or with `is_solution` a guess.
  void carry_in(const Executor& exec, Parts from, View<double, 2> to, bool is_solution) const;
  void carry_out(const Executor& exec, View<double, 2> from, View<double, 3> to) const;
};

/// Multigrid scales a row by the real part of its diagonal. If one has almost none, this phase
/// turns the real axis to where neither real nor imaginary numbers lie.
[[nodiscard]] Phase phase_for(const Census& census);

/// φ A
[[nodiscard]] SharedMatrix turned(const Executor& exec, SharedMatrix a, Phase phase);

/// A real matrix as it is, and sparse::as_real of a complex one.
[[nodiscard]] Matrix real_form(const Executor& exec, Matrix a);

/// in_nodes() for a real or complex matrix; the result is real.
[[nodiscard]] SharedMatrix in_real_nodes(const Executor& exec, SharedMatrix a, Index block_size,
                                         std::string_view operation);

/// With a number of the diagonal's typical size on the diagonal of each empty row.
[[nodiscard]] Matrix filled(const Executor& exec, const Matrix& a, const Census& census);

/// The rows and columns of `a` at these sources, without blocks.
[[nodiscard]] Matrix selected(const Executor& exec, const Matrix& a, const Array<Node, 1>& rows,
                              const Array<Node, 1>& columns);

/// The real near-null vectors for in_real_nodes(): v and i v for each v of a complex matrix.
/// `sources` may be empty.
[[nodiscard]] Array<double, 2> real_candidates(const Executor& exec, Parts near_null,
                                               const Array<Node, 1>& sources, int matrix_parts);

}  // namespace amorpha::amg
