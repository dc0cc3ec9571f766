#pragma once

#include "glass/elastic/bonds.hpp"
#include "glass/elastic/dimensions.hpp"
#include "particles/cell_list.hpp"

namespace amorpha::glass {

/// Slots that a CPU thread takes at a time.
inline constexpr Index slot_chunk = 128;

/// k/r², where k = φ″ − t: a pair's block of the Hessian is this times R Rᵀ, plus t 1.
template <std::size_t D>
AMORPHA_HD double axial_stiffness(const Vector<D>& bond, const PairTerms& pair) {
  return (pair.stiffness - pair.tension) / dot(bond, bond);
}

/// block += along · v vᵀ + all · 1
template <std::size_t D>
AMORPHA_HD void add_spring(Matrix<D>& block, const Vector<D>& v, double along, double all) {
  for (std::size_t a = 0; a < D; ++a) {
    for (std::size_t b = 0; b < D; ++b) block[a][b] += along * (v[a] * v[b]) + (a == b ? all : 0.0);
  }
}

/// Walks bonds from inside a kernel.
template <std::size_t D>
struct BondWalker {
  AnyLaw law;
  const Vector<D>* positions;
  const Index* offsets;
  const std::int32_t* neighbors;
  const std::uint16_t* images;
  const Vector<D>* shifts;

  explicit BondWalker(const Bonds& bonds)
      : law(bonds.law),
        positions(reinterpret_cast<const Vector<D>*>(bonds.positions.data())),
        offsets(bonds.offsets.data()),
        neighbors(bonds.neighbors.data()),
        images(bonds.images.data()),
        shifts(reinterpret_cast<const Vector<D>*>(bonds.shifts.data())) {}

  /// Calls `visit(j, bond)` for each listed bond. That from j is exactly the negative.
  template <class Visit>
  AMORPHA_HD void for_each_bond(Index slot, Visit&& visit) const {
    const Vector<D> x = positions[slot];
    for (Index k = offsets[slot]; k < offsets[slot + 1]; ++k) {
      visit(neighbors[k], (positions[neighbors[k]] - x) + shifts[images[k]]);
    }
  }

  /// Calls `visit(j, bond, terms)` for those within their cutoff.
  template <class Visit>
  AMORPHA_HD void for_each_pair(Index slot, Visit&& visit) const {
    const auto i = static_cast<int>(slot);
    law.visit([&](const auto& style) {
      for_each_bond(slot, [&](int j, const Vector<D>& bond) {
        const double cutoff = style.cutoff(law.traits, i, j);
        const double r_squared = dot(bond, bond);
        if (r_squared < cutoff * cutoff) visit(j, bond, style.terms(law.traits, i, j, r_squared));
      });
    });
  }
};

template <class Backend, std::size_t D>
struct BondKernels {
  static Range<double> range_of(Backend backend, View<const double, 1> values);
  /// The first row whose type is not 1 to `last`, or the number of rows.
  static Index stray_type(Backend backend, View<const std::int32_t, 1> types, Index last);
  static double largest_coordinate(Backend backend, particles::Positions positions);
  /// `reach` is how many images `bonds.shifts` has to each side along each axis.
  static void collect(Backend backend, particles::CellList& list, View<const double, 1> diameters,
                      double skin, std::array<int, 3> reach, Bonds& bonds);
  static Partner nearest(Backend backend, const Bonds& bonds, Index slot, Index row);
  static Index slot_of(Backend backend, const Bonds& bonds, Index row);
};

template <class Backend, std::size_t D>
Range<double> BondKernels<Backend, D>::range_of(Backend backend, View<const double, 1> values) {
  const auto one = [=] AMORPHA_HD(Index row) -> Range<double> {
    return {values(row) > 0.0 && values(row) < 1e60 ? values(row) : 0.0, values(row)};
  };
  return reduce(backend, values.size(), Range<double>{}, one, Merge{});
}

template <class Backend, std::size_t D>
Index BondKernels<Backend, D>::stray_type(Backend backend, View<const std::int32_t, 1> types,
                                          Index last) {
  return find_first(backend, types.size(), [=] AMORPHA_HD(Index row) -> bool {
    return types(row) < 1 || types(row) > last;
  });
}

template <class Backend, std::size_t D>
double BondKernels<Backend, D>::largest_coordinate(Backend backend,
                                                   particles::Positions positions) {
  const auto one = [=] AMORPHA_HD(Index item) -> double {
    return std::abs(positions(item / Index{D}, item % Index{D}));
  };
  return reduce(backend, positions.size() * Index{D}, 0.0, one, Greatest{});
}

template <class Backend, std::size_t D>
void BondKernels<Backend, D>::collect(Backend backend, particles::CellList& list,
                                      View<const double, 1> diameters, double skin,
                                      std::array<int, 3> reach, Bonds& bonds) {
  const Executor& exec = backend.exec;
  const Index n = list.size;
  const particles::Searcher<Backend, D> searcher(list);
  bonds.rows = std::move(list.rows);
  bonds.kinds = std::move(list.kinds);
  bonds.positions = Array<double, 2>(exec, {n, D});
  bonds.diameters = Array<double, 1>(exec, {diameters.size()});
  bonds.offsets = Array<Index, 1>(exec, {n + 1});
  bonds.law.traits = {bonds.kinds.data(), bonds.diameters.data()};
  auto* positions = reinterpret_cast<Vector<D>*>(bonds.positions.data());
  double* sizes = bonds.diameters.data();
  Index* offsets = bonds.offsets.data();
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    positions[slot] = searcher.positions[slot];
    if (sizes != nullptr) sizes[slot] = diameters(searcher.rows[slot]);
    if (slot == 0) offsets[n] = 0;
  });

  // The first pass counts, and the second records.
  const AnyLaw law = bonds.law;
  for (const bool records : {false, true}) {
    std::int32_t* neighbors = bonds.neighbors.data();
    std::uint16_t* images = bonds.images.data();
    const auto search = [=] AMORPHA_HD(Index slot) {
      const auto i = static_cast<int>(slot);
      const Vector<D> x = positions[slot];
      Index k = records ? offsets[slot] : 0;
      searcher.for_each_screened(i, [&](int first, std::uint32_t passed, const auto& image) {
        const Vector<D> shift = searcher.shift_of(image);
        int code = 0;
        for (std::size_t a = 0; a < D; ++a) {
          code = code * (2 * reach[a] + 1) + image.counts[a] + reach[a];
        }
        while (passed != 0) {
          const int j = first + particles::take_next(passed);
          const Vector<D> bond = (positions[j] - x) + shift;
          const double limit = law.cutoff(i, j) + skin;
          if (!(dot(bond, bond) < limit * limit)) continue;
          if (records) {
            neighbors[k] = j;
            images[k] = static_cast<std::uint16_t>(code);
          }
          ++k;
        }
      });
      if (!records) offsets[slot] = k;
    };
    for_each(backend, n, search, slot_chunk);
    if (records) break;
    exclusive_scan(backend, bonds.offsets.view());
    bonds.neighbors = Array<std::int32_t, 1>(exec, {fetch(exec, offsets + n)});
    bonds.images = Array<std::uint16_t, 1>(exec, bonds.neighbors.shape());
  }
}

template <class Backend, std::size_t D>
Partner BondKernels<Backend, D>::nearest(Backend backend, const Bonds& bonds, Index slot,
                                         Index row) {
  Array<Partner, 1> result(backend.exec, {1});
  Partner* found = result.data();
  const BondWalker<D> walker(bonds);
  const std::int32_t* rows = bonds.rows.data();
  for_each(backend, 1, [=] AMORPHA_HD(Index) {
    Partner best;
    walker.for_each_bond(slot, [&](int j, const Vector<D>& bond) {
      if (j == slot || (row >= 0 && rows[j] != row)) return;
      if (best.slot >= 0 && dot(bond, bond) >= dot(best.bond, best.bond)) return;
      best = {j, rows[j], {bond[0], bond[1], D == 3 ? bond[D - 1] : 0.0}};
    });
    *found = best;
  });
  return fetch(backend.exec, found);
}

template <class Backend, std::size_t D>
Index BondKernels<Backend, D>::slot_of(Backend backend, const Bonds& bonds, Index row) {
  const std::int32_t* rows = bonds.rows.data();
  return find_first(backend, bonds.slots(),
                    [=] AMORPHA_HD(Index slot) -> bool { return rows[slot] == row; });
}

}  // namespace amorpha::glass
