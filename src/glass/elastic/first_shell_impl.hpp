#pragma once

// What preconditioners make of the Hessian's springs.

#include "core/small_factorizations.hpp"
#include "glass/elastic/bonds_impl.hpp"
#include "sparse/csr.hpp"

namespace amorpha::glass {

template <class Backend, std::size_t D>
struct ShellKernels {
  /// A spring for every listed bond, with the positive part of φ″ alone. This and the next are
  /// behind the two forms of first_shell().
  static Springs unstressed(Backend backend, const Bonds& bonds, double overlap, double gap);
  static Springs first_shell(Backend backend, const Springs& springs, double least_share);
  /// D⁻¹ by slot, where D sums the positive part of each pair's block. That makes D definite, and
  /// puts the eigenvalues of D⁻¹ H below 2.
  static Array<double, 3> diagonal_inverses(Backend backend, const Springs& springs,
                                            const std::int32_t* held, double anchor, double shift);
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
Springs ShellKernels<Backend, D>::unstressed(Backend backend, const Bonds& bonds, double overlap,
                                             double gap) {
  Springs result(backend.exec, D, to_device(backend.exec, bonds.offsets.view()),
                 bonds.neighbors.size());
  Index* splits = result.splits.data();
  std::int32_t* neighbors = result.neighbors.data();
  auto* records = reinterpret_cast<Vector<D + 1>*>(result.records.data());
  const BondWalker<D> walker(bonds);
  const auto fill_row = [=] AMORPHA_HD(Index slot) {
    const auto i = static_cast<int>(slot);
    Index k = walker.offsets[slot];
    walker.for_each_bond(slot, [&](int j, const Vector<D>& bond) {
      const double cutoff = walker.law.cutoff(i, j);
      const double r = norm(bond);
      const double taken = std::fmin(r, (1.0 - overlap) * cutoff);
      const bool counts = j != i && r < (1.0 + gap) * cutoff;
      const double stiffness = counts ? walker.law.terms(i, j, taken * taken).stiffness : 0.0;
      const double scale = stiffness > 0.0 ? std::sqrt(stiffness) / r : 0.0;
      records[k] = {};
      for (std::size_t a = 0; a < D; ++a) records[k][a] = scale * bond[a];
      neighbors[k++] = j;
    });
    splits[slot] = k;
  };
  for_each(backend, bonds.slots(), fill_row, slot_chunk);
  return result;
}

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
                                                             double anchor, double shift) {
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
    // This serves a particle whose stiff pairs lie in a plane, or that has none.
    add_spring(diagonal, {}, 0.0, shift + (size > 0.0 ? 1e-3 * size : anchor));
    inverses[slot] = held != nullptr && held[slot] == 0 ? Matrix<D>{} : invert(diagonal).matrix;
  };
  for_each(backend, springs.slots(), invert_one, slot_chunk);
  return result;
}

}  // namespace amorpha::glass
