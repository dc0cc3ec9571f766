#pragma once

// What preconditioners make of the Hessian's springs.

#include "core/small_factorizations.hpp"
#include "glass/elastic/bonds_impl.hpp"
#include "sparse/csr.hpp"

namespace amorpha::glass {

template <class Backend, std::size_t D>
struct ShellKernels {
  /// The stiff pairs without their stress: a positive semidefinite stand-in for the Hessian. A pair
  /// counts if it has `least_share` of the stiffest at either end.
  static Springs first_shell(Backend backend, const Springs& springs, double least_share);
  /// D⁻¹ by slot, where D sums the positive part of each pair's block. That makes D definite, and
  /// puts the eigenvalues of D⁻¹ H below 2. It is 0 for a rattler, and D is `anchor` for any other
  /// particle without a spring.
  static Array<double, 3> diagonal_inverses(Backend backend, const Springs& springs,
                                            const std::int32_t* held, double anchor);
};

/// Reads springs from inside a kernel.
template <std::size_t D>
struct SpringWalker {
  const Index* offsets;
  const Index* splits;
  const std::int32_t* neighbors;
  const double* records;

  explicit SpringWalker(const Springs& springs)
      : offsets(springs.offsets.data()),
        splits(springs.splits.data()),
        neighbors(springs.neighbors.data()),
        records(springs.records.data()) {}

  /// Calls `visit(j, w, tension, stiffness)` for each of the slot's.
  template <class Visit>
  AMORPHA_HD void for_each(Index slot, Visit&& visit) const {
    for (Index k = offsets[slot]; k < offsets[slot + 1]; ++k) {
      const Vector<D>& w = *reinterpret_cast<const Vector<D>*>(records + k * Index{D + 1});
      const double tension = records[k * Index{D + 1} + Index{D}];
      visit(neighbors[k], w, tension, tension + (k < splits[slot] ? dot(w, w) : -dot(w, w)));
    }
  }
};

template <class Backend, std::size_t D>
Springs ShellKernels<Backend, D>::first_shell(Backend backend, const Springs& springs,
                                              double least_share) {
  // A slight stiffness in all directions keeps each diagonal block regular.
  constexpr double across = 1e-3;
  const Index n = springs.slots();
  const SpringWalker<D> walker(springs);
  Array<double, 1> most(backend.exec, {n});
  double* stiffest = most.data();
  const auto find_stiffest = [=] AMORPHA_HD(Index slot) {
    double found = 0.0;
    walker.for_each(slot, [&](int, const Vector<D>&, double, double stiffness) {
      found = std::fmax(found, stiffness);
    });
    stiffest[slot] = found;
  };
  for_each(backend, n, find_stiffest, slot_chunk);

  const auto is_stiff = [=] AMORPHA_HD(Index i, int j, double tension, double stiffness) -> bool {
    return stiffness > std::fmax(least_share * std::fmin(stiffest[i], stiffest[j]), tension);
  };
  Array<Index, 1> starts(backend.exec, {n + 1});
  Index* offsets = starts.data();
  const auto count_row = [=] AMORPHA_HD(Index slot) {
    Index count = 0;
    walker.for_each(slot, [&](int j, const Vector<D>&, double tension, double stiffness) {
      count += is_stiff(slot, j, tension, stiffness) ? 1 : 0;
    });
    offsets[slot] = count;
  };
  for_each(backend, n, count_row, slot_chunk);
  const Index count = sparse::scan_lengths(backend, starts);

  Springs shell(backend.exec, D, std::move(starts), count);
  Index* splits = shell.splits.data();
  std::int32_t* neighbors = shell.neighbors.data();
  auto* records = reinterpret_cast<Vector<D + 1>*>(shell.records.data());
  const auto fill_row = [=] AMORPHA_HD(Index slot) {
    Index k = offsets[slot];
    walker.for_each(slot, [&](int j, const Vector<D>& w, double tension, double stiffness) {
      if (!is_stiff(slot, j, tension, stiffness)) return;
      const double scale = std::sqrt(stiffness / dot(w, w));
      for (std::size_t a = 0; a < D; ++a) records[k][a] = scale * w[a];
      records[k][D] = across * stiffness;
      neighbors[k++] = j;
    });
    splits[slot] = k;
  };
  for_each(backend, n, fill_row, slot_chunk);
  return shell;
}

template <class Backend, std::size_t D>
Array<double, 3> ShellKernels<Backend, D>::diagonal_inverses(Backend backend,
                                                             const Springs& springs,
                                                             const std::int32_t* held,
                                                             double anchor) {
  Array<double, 3> result(backend.exec, {springs.slots(), D, D});
  auto* inverses = reinterpret_cast<Matrix<D>*>(result.data());
  const SpringWalker<D> walker(springs);
  const auto invert_one = [=] AMORPHA_HD(Index slot) {
    Matrix<D> diagonal{};
    double size = 0.0;
    walker.for_each(slot, [&](int, const Vector<D>& w, double tension, double stiffness) {
      size += std::abs(tension) + std::abs(stiffness);
      const double across = std::fmax(tension, 0.0);
      const double along = std::fmax(stiffness, 0.0) - across;
      add_spring(diagonal, w, along == 0.0 ? 0.0 : along / dot(w, w), across);
    });
    // The shift serves a particle whose stiff pairs lie in a plane, or that has none.
    add_spring(diagonal, {}, 0.0, size > 0.0 ? 1e-3 * size : anchor);
    inverses[slot] = held[slot] == 0 ? Matrix<D>{} : invert(diagonal).matrix;
  };
  for_each(backend, springs.slots(), invert_one, slot_chunk);
  return result;
}

}  // namespace amorpha::glass
