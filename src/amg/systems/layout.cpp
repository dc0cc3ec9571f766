#include "amg/systems/layout.hpp"

#include <amorpha/sparse/algebra.hpp>

namespace amorpha::amg {

Parts either_of(View<const double, 2> real, View<const std::complex<double>, 2> complex,
                std::string_view operation, std::string_view name) {
  if (!is_given(parts_of(complex))) return parts_of(real);
  require(!is_given(parts_of(real)), operation, ": both ", name, " and complex_", name,
          " are set, but only one may be");
  return parts_of(complex);
}

View<double, 3> as_numbers(View<double, 2> working, int matrix_parts, Index parts) {
  const auto [rows, columns] = working.shape();
  const auto [down, across] = working.strides();
  if (matrix_parts == 2) {
    return {working.data(), {rows / 2, columns, 2}, {2 * down, across, down}, working.device()};
  }
  return {working.data(),
          {rows, columns / parts, parts},
          {down, parts * across, across},
          working.device()};
}

void gather_rows(const Executor& exec, Parts from, const Node* sources, Phase factor,
                 View<double, 3> to) {
  with_row_kernels(exec,
                   [&](auto kernels, auto on) { kernels.gather(on, from, sources, factor, to); });
}

void check_parts(const Executor& exec, const Matrix& a, Parts vectors, std::string_view operation,
                 std::string_view name) {
  sparse::check_device(exec, a, operation);
  require_on_device(exec, vectors, operation, name);
  require(vectors.extent(0) == a.shape().rows, operation, ": the matrix has ", a.shape().rows,
          " rows, but ", name, " have ", vectors.extent(0));
  with_row_kernels(exec,
                   [&](auto kernels, auto on) { kernels.check(on, vectors, operation, name); });
}

Array<Node, 2> checked_nodes(const Executor& exec, View<const Node, 2> nodes, Index rows,
                             std::string_view operation) {
  require_on_device(exec, nodes, operation, "the nodes");
  require(nodes.extent(0) == rows && nodes.extent(1) >= 1 && nodes.extent(1) <= 2, operation,
          ": the nodes are ", sparse::shape_text({nodes.extent(0), nodes.extent(1)}),
          ", but need a node, or a node and a component, for each of ", rows, " rows");
  return with_row_kernels(exec,
                          [&](auto kernels, auto on) { return kernels.checked_nodes(on, nodes); });
}

std::array<Index, 2> RowLayout::working_shape(Parts vectors) const {
  const Index places = map ? map->sources.size() : vectors.extent(0);
  return {places * parts, vectors.extent(1) * (parts == 2 ? 1 : vectors.extent(2))};
}

void RowLayout::carry_in(const Executor& exec, Parts from, View<double, 2> to,
                         bool is_solution) const {
  // A real guess for a complex b gets a zero imaginary part.
  const Index columns_each = from.extent(1) == 0 ? 1 : to.extent(1) / from.extent(1);
  gather_rows(exec, from, map ? map->sources.data() : nullptr,
              is_solution ? phase.conjugate() : Phase{}, as_numbers(to, parts, columns_each));
}

void RowLayout::carry_out(const Executor& exec, View<double, 2> from, View<double, 3> to) const {
  gather_rows(exec, as_numbers(from, parts, to.extent(2)), map ? map->places.data() : nullptr,
              phase, to);
}

Phase phase_for(const Census& census) {
  return census.imaginary > 0 ? Phase{119.0 / 169.0, -120.0 / 169.0} : Phase{};
}

SharedMatrix turned(const Executor& exec, SharedMatrix a, Phase phase) {
  if (phase.imaginary == 0.0) return a;
  return std::make_shared<Matrix>(
      sparse::scale(exec, *a, std::complex(phase.real, phase.imaginary)));
}

Matrix real_form(const Executor& exec, Matrix a) {
  return a.is_complex() ? sparse::as_real(exec, a) : std::move(a);
}

SharedMatrix in_real_nodes(const Executor& exec, SharedMatrix a, Index block_size,
                           std::string_view operation) {
  a = in_nodes(exec, std::move(a), block_size, operation);
  if (!a->is_complex()) return a;
  require(a->block().rows <= max_block_size / 2, operation, ": a node has ", a->block().rows,
          " rows, but the limit for complex numbers is ", max_block_size / 2);
  return in_float64(exec, std::make_shared<Matrix>(sparse::as_real(exec, *a)), operation);
}

Matrix filled(const Executor& exec, const Matrix& a, const Census& census) {
  const auto [low, high] = census.sizes;
  const double typical = low <= high ? std::sqrt(low) * std::sqrt(high) : 1.0;
  return sparse::add(exec, a, with_row_kernels(exec, [&](auto kernels, auto on) {
                       return kernels.filling(on, a, typical);
                     }));
}

Matrix selected(const Executor& exec, const Matrix& a, const Array<Node, 1>& rows,
                const Array<Node, 1>& columns) {
  const auto selection = [&](const Array<Node, 1>& sources) {
    return with_row_kernels(exec, [&](auto kernels, auto on) {
      return kernels.selection(on, sources, a.shape().rows);
    });
  };
  return sparse::multiply(exec, sparse::multiply(exec, selection(rows), a),
                          sparse::transpose(exec, selection(columns)));
}

Array<double, 2> real_candidates(const Executor& exec, Parts near_null,
                                 const Array<Node, 1>& sources, int matrix_parts) {
  if (!is_given(near_null)) return {};
  const Index places = sources.empty() ? near_null.extent(0) : sources.size();
  const Index parts = std::max<Index>(matrix_parts, near_null.extent(2));
  Array<double, 2> result(exec, {places * matrix_parts, near_null.extent(1) * parts});
  if (matrix_parts == 1) {
    gather_rows(exec, near_null, sources.data(), {}, as_numbers(result.view(), 1, parts));
    return result;
  }
  const auto [down, across] = result.view().strides();
  for (const int turn : {0, 1}) {
    const View<double, 2> every_other(result.data() + turn, {2 * places, near_null.extent(1)},
                                      {down, 2 * across}, exec.device());
    gather_rows(exec, near_null, sources.data(), turn == 0 ? Phase{} : Phase{0.0, 1.0},
                as_numbers(every_other, 2, 2));
  }
  return result;
}

}  // namespace amorpha::amg
