#pragma once

// The device finds the pieces that the cell's faces cut the clusters into, and the few bonds that
// cross those faces.

#include "glass/elastic/bonds_impl.hpp"
#include "glass/elastic/solid.hpp"
#include "particles/clusters_impl.hpp"

namespace amorpha::glass {

/// A bond from a piece to a periodic image of a piece.
struct Crossing {
  std::int32_t from, to;
  Vector<3> shift;
};

/// A piece goes by its first slot.
struct Pieces {
  enum Shape : std::int32_t {  // NOLINT(performance-enum-size): atomics have 32 bits.
    none,                      ///< No piece starts at this slot.
    straight,                  ///< Each particle's bonds are parallel.
    bent,
  };

  std::vector<std::int32_t> shapes;  ///< By slot.
  std::vector<Crossing> crossings;   ///< From both ends, in order of slot.
  Array<std::int32_t, 1> of_slot;    ///< −1 for a rattler.
};

template <class Backend, std::size_t D>
struct PieceKernels {
  static Pieces find(Backend backend, const Solid& solid);
};

/// Walks the bonds between particles of the backbone.
template <std::size_t D>
struct BackboneWalker {
  BondWalker<D> all;
  const std::int32_t* held;

  /// Calls `visit(j, bond, shift)`, where the shift leads to j's image.
  template <class Visit>
  AMORPHA_HD void for_each_bond(Index slot, Visit&& visit) const {
    if (held[slot] == 0) return;
    Index k = all.offsets[slot];
    all.for_each_bond(slot, [&](int j, const Vector<D>& bond) {
      const Vector<D> shift = all.shifts[all.images[k++]];
      const double cutoff = all.law.cutoff(static_cast<int>(slot), j);
      if (held[j] != 0 && dot(bond, bond) < cutoff * cutoff) visit(j, bond, shift);
    });
  }

  /// The forces that remain at a minimum bend a straight chain by far less than 10⁻⁴.
  [[nodiscard]] AMORPHA_HD bool is_bent(Index slot) const {
    constexpr double least_squared_cosine = 1.0 - 1e-8;
    Vector<D> last{};
    bool found = false;
    for_each_bond(slot, [&](int, const Vector<D>& bond, const Vector<D>&) {
      const double along = dot(bond, last);
      found |= along * along < least_squared_cosine * dot(bond, bond) * dot(last, last);
      last = bond;
    });
    return found;
  }
};

template <class Backend, std::size_t D>
Pieces PieceKernels<Backend, D>::find(Backend backend, const Solid& solid) {
  const Executor& exec = backend.exec;
  const Index n = solid.system.size;
  const BackboneWalker<D> walker{BondWalker<D>(solid.bonds), solid.held.data()};
  Array<std::int32_t, 1> parents(exec, {n});
  Array<std::int32_t, 1> shapes(exec, {n});
  Array<Index, 1> offsets(exec, {n + 1});
  const particles::clustering::Forest forest{parents.data()};
  std::int32_t* shape = shapes.data();
  Index* offset = offsets.data();
  fill(backend, offsets, Index{0});
  for_each(backend, n,
           [=] AMORPHA_HD(Index slot) { forest.parents[slot] = static_cast<std::int32_t>(slot); });
  const auto join = [=] AMORPHA_HD(Index slot) {
    walker.for_each_bond(slot, [&](int j, const Vector<D>&, const Vector<D>& shift) {
      if (dot(shift, shift) > 0.0) {
        ++offset[slot];
      } else if (j < slot) {
        forest.join(static_cast<std::int32_t>(slot), j);
      }
    });
  };
  for_each(backend, n, join, slot_chunk);
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    const bool is_first = walker.held[slot] != 0 && forest.parents[slot] == slot;
    shape[slot] = is_first ? Pieces::straight : Pieces::none;
  });
  exclusive_scan(backend, offsets.view());

  Array<Crossing, 1> crossings(exec, {fetch(exec, offset + n)});
  Crossing* crossing = crossings.data();
  Array<std::int32_t, 1> of_slot(exec, {n});
  std::int32_t* pieces = of_slot.data();
  const auto describe = [=] AMORPHA_HD(Index slot) {
    const std::int32_t piece = forest.root_of(static_cast<std::int32_t>(slot));
    pieces[slot] = walker.held[slot] != 0 ? piece : -1;
    if (atomic_load(shape + piece) == Pieces::straight && walker.is_bent(slot)) {
      atomic_store(shape + piece, Pieces::bent);
    }
    Index k = offset[slot];
    if (k == offset[slot + 1]) return;
    walker.for_each_bond(slot, [&](int j, const Vector<D>&, const Vector<D>& shift) {
      if (dot(shift, shift) == 0.0) return;
      Crossing found{piece, forest.root_of(j), {}};
      for (std::size_t a = 0; a < D; ++a) found.shift[a] = shift[a];
      crossing[k++] = found;
    });
  };
  for_each(backend, n, describe, slot_chunk);
  return {downloaded(exec, shape, n), downloaded(exec, crossing, crossings.size()),
          std::move(of_slot)};
}

}  // namespace amorpha::glass
