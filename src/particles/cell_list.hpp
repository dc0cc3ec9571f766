#pragma once

// Particles sorted by bin. A place in that order is a "slot"; a place in the input is a "row".

#include <amorpha/particles/neighbors.hpp>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "particles/grid.hpp"
#include "particles/image.hpp"
#include "particles/reach.hpp"
#include "particles/screen.hpp"

namespace amorpha::particles {

/// An array with spare zeros after `size` elements, so that wide loads may overrun.
template <class T, class Backend>
[[nodiscard]] Array<T, 1> make_padded(Backend backend, Index size) {
  constexpr Index padding = 32;
  Array<T, 1> array(backend.exec, {size + padding});
  T* spare = array.data() + size;
  for_each(backend, padding, [=] AMORPHA_HD(Index i) { spare[i] = T{}; });
  return array;
}

/// Slots that a CPU thread takes at a time in a search.
inline constexpr Index search_chunk = 256;

/// How many slots ahead a gather from shuffled rows announces its reads.
inline constexpr Index gather_lookahead = 16;

/// One vector for each slot, laid out for the backend: a plane per axis on the GPU, where a warp
/// reads nearby slots together, and a record per slot on the CPU, which loads it whole.
template <class Backend, std::size_t D, class T = const double>
struct SlotVectors {
  T* data = nullptr;
  Index slots = 0;

  [[nodiscard]] AMORPHA_HD T& at(Index slot, std::size_t axis) const {
    constexpr bool planar = std::is_same_v<Backend, Cuda>;
    const auto a = static_cast<Index>(axis);
    return data[planar ? a * slots + slot : slot * static_cast<Index>(D) + a];
  }

  AMORPHA_HD Vector<D> operator[](Index slot) const {
    Vector<D> v{};
    for (std::size_t a = 0; a < D; ++a) v[a] = at(slot, a);
    return v;
  }

  AMORPHA_HD void store(Index slot, const Vector<D>& v) const {
    for (std::size_t a = 0; a < D; ++a) at(slot, a) = v[a];
  }
};

/// See far_bonds_impl.hpp.
struct FarBond {
  std::int32_t other;
  std::array<std::int32_t, max_dimension> image;
};

/// A periodic image of a particle.
struct alignas(8) Neighbor {
  std::int32_t slot;
  std::uint32_t image;  ///< Image::packed
};

/// The bonds under a rule that is no cutoff; see structure/stored_bonds.hpp.
struct StoredBonds {
  Array<Index, 1> starts = {};  ///< By slot, into the next two.
  Array<Neighbor, 1> neighbors = {};
  Array<double, 1> areas = {};  ///< This and the next, for Voronoi faces.
  Array<bool, 1> is_open = {};  ///< By slot: the cell is not valid.
};

struct CellList {
  Index size = 0;
  Cell cell;  ///< Completed.
  Grid grid;
  Reach reach;
  double steps_per_length = 0.0;  ///< Of the coarse positions.

  Array<std::int32_t, 1> rows;     ///< By slot. Rising within a bin.
  Array<double, 1> positions;      ///< SlotVectors, wrapped into the grid.
  Array<std::uint32_t, 1> coarse;  ///< By slot; see screen.hpp.

  /// starts(b) is the first slot whose key >> bucket_shift is at least b. The shift is 0 unless
  /// most bins are empty; `keys` are then kept and searched, so that memory follows the particles.
  Array<std::int32_t, 1> starts;
  Array<std::uint64_t, 1> keys;
  int bucket_shift = 0;

  Array<double, 1> radii;  ///< This and the next two back `reach`.
  Array<std::uint8_t, 1> kinds;
  Array<double, 1> pair_table;

  Array<std::int32_t, 1> far_starts;  ///< By slot, into the next. Empty unless radii are capped.
  Array<FarBond, 1> far_bonds;

  StoredBonds stored;  ///< If it has starts, these are the list's bonds.
};

enum class Binning : std::uint8_t {
  usual,
  no_far_bonds,  ///< For a search by runs alone, which would not find them.
  any_crowding,  ///< For a search that gives up where particles are crowded.
};

/// Bins a checked frame, under any rule. `name` is the frame's name in messages.
[[nodiscard]] CellList build_cell_list(const Executor& exec, const Frame& frame,
                                       const NeighborOptions& options, std::string_view name,
                                       Binning kind = Binning::usual);

/// Refuses a position that is not finite, or is too many cells away.
void check_positions(const Executor& exec, const Frame& frame, std::string_view name);

/// A slot's screened candidates, in the order of a search, if the backend has listed them already.
struct Candidates {
  const std::int32_t* others = nullptr;  ///< Null if not. The slot itself is among them.
  const std::uint8_t* images = nullptr;  ///< Image::code; null if all are at home.
  int count = 0;
};

/// Searches a cell list from inside a kernel.
template <class Backend, std::size_t D>
struct Searcher {
  Grid grid;
  Reach reach;
  double steps_per_length;
  SlotVectors<Backend, D> positions;
  const std::uint32_t* coarse;
  const std::int32_t* rows;
  const std::int32_t* starts;
  const std::uint64_t* keys;
  int bucket_shift;
  const std::int32_t* far_starts;
  const FarBond* far_bonds;
  const Index* stored_starts;
  const Neighbor* stored;
  const bool* open_cells;

  explicit Searcher(const CellList& list)
      : grid(list.grid),
        reach(list.reach),
        steps_per_length(list.steps_per_length),
        positions{list.positions.data(), list.size},
        coarse(list.coarse.data()),
        rows(list.rows.data()),
        starts(list.starts.data()),
        keys(list.keys.data()),
        bucket_shift(list.bucket_shift),
        far_starts(list.far_starts.data()),
        far_bonds(list.far_bonds.data()),
        stored_starts(list.stored.starts.data()),
        stored(list.stored.neighbors.data()),
        open_cells(list.stored.is_open.data()) {}

  [[nodiscard]] AMORPHA_HD bool has_stored_bonds() const { return stored_starts != nullptr; }

  /// Whether its Voronoi cell is open, so that its bonds may run far along a surface.
  [[nodiscard]] AMORPHA_HD bool is_open(int slot) const {
    return open_cells != nullptr && open_cells[slot];
  }

  [[nodiscard]] AMORPHA_HD int first_slot(std::uint64_t key) const {
    if (bucket_shift == 0) return starts[key];
    const std::uint64_t bucket = key >> bucket_shift;
    return lower_bound(keys, starts[bucket], starts[bucket + 1], key);
  }

  [[nodiscard]] AMORPHA_HD Vector<D> shift_of(const Image<D>& image) const {
    Vector<D> shift{};
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t b = 0; b < D; ++b) {
        shift[b] = std::fma(image.counts[a], grid.axes[a].edge[b], shift[b]);
      }
    }
    return shift;
  }

  [[nodiscard]] AMORPHA_HD Vector<D> bond_to(int slot, Neighbor neighbor) const {
    const Vector<D> bond = positions[neighbor.slot] - positions[slot];
    return neighbor.image == 0 ? bond : bond + shift_of(Image<D>::of_packed(neighbor.image));
  }

  /// The distance to search around a slot, rounding allowed for.
  [[nodiscard]] AMORPHA_HD double radius_of(int slot) const {
    return reach.from(slot) + grid.slack;
  }

  [[nodiscard]] AMORPHA_HD std::array<Window, D> windows_around(const Vector<D>& x,
                                                                double radius) const {
    std::array<Window, D> windows{};
    for (std::size_t a = 0; a < D; ++a) windows[a] = grid.axes[a].window(x, radius);
    return windows;
  }

  /// Calls `visit(begin, end, image)` for each run of slots in the windows. No particle comes
  /// twice in one image.
  template <class Visit>
  AMORPHA_HD void for_each_run(const std::array<Window, D>& windows, Visit&& visit) const {
    Image<D> image;
    walk<D - 1>(windows, 0, image, visit);
  }

  /// Calls `visit(first, passed)` with each result of screen() for a run, without one slot.
  template <class Visit>
  AMORPHA_HD void screen_run(int begin, int end, std::uint32_t probe, int limit, int left_out,
                             Visit&& visit) const {
    std::uint32_t wanted = 0xFFFFFFFFU >> (begin & 3);
    for (int first = begin & ~3; first < end; first += screen_length, wanted = 0xFFFFFFFFU) {
      const int count = end - first < screen_length ? end - first : screen_length;
      const auto own = static_cast<std::uint32_t>(left_out - first);
      if (own < 32) wanted &= ~(0x80000000U >> own);
      visit(first, screen(coarse + first, count, probe, limit) & wanted);
    }
  }

  /// Calls `visit(first, passed, image)` with each result of screen() for a slot's candidates.
  template <class Visit>
  AMORPHA_HD void for_each_screened(int slot, Visit&& visit) const {
    const Vector<D> x = positions[slot];
    const double radius = radius_of(slot);
    const int limit = screen_limit<D>(radius * steps_per_length);
    const std::uint32_t home_probe = coarse[slot];
    for_each_run(windows_around(x, radius), [&](int begin, int end, const Image<D>& image) {
      const bool is_home = image.is_home();
      const std::uint32_t probe =
          is_home ? home_probe : coarse_position(x - shift_of(image), steps_per_length);
      screen_run(begin, end, probe, limit, is_home ? slot : -1,
                 [&](int first, std::uint32_t passed) { visit(first, passed, image); });
    });
  }

  /// Calls `visit(j, bond, image)` for each neighbour that the grid finds, or that is stored.
  template <class Visit>
  AMORPHA_HD void for_each_near(int slot, Visit&& visit, const Candidates& listed = {}) const {
    if (has_stored_bonds()) {
      for (Index k = stored_starts[slot]; k < stored_starts[slot + 1]; ++k)
        visit(stored[k].slot, bond_to(slot, stored[k]), Image<D>::of_packed(stored[k].image));
      return;
    }
    const Vector<D> x = positions[slot];
    for (int k = 0; k < listed.count; ++k) {
      const int j = listed.others[k];
      const std::uint32_t code = listed.images == nullptr ? 0 : listed.images[k];
      const Image<D> image = code == 0 ? Image<D>{} : Image<D>::of_code(code);
      const Vector<D> bond = (positions[j] - x) + (code == 0 ? Vector<D>{} : shift_of(image));
      if (dot(bond, bond) < reach.squared(slot, j) && (j != slot || code != 0))
        visit(j, bond, image);
    }
    if (listed.others != nullptr) return;
    for_each_screened(slot, [&](int first, std::uint32_t passed, const Image<D>& image) {
      const Vector<D> shift = image.is_home() ? Vector<D>{} : shift_of(image);
      while (passed != 0) {
        const int j = first + take_next(passed);
        const Vector<D> bond = (positions[j] - x) + shift;
        if (dot(bond, bond) < reach.squared(slot, j)) visit(j, bond, image);
      }
    });
  }

  [[nodiscard]] AMORPHA_HD bool has_far_bonds(int slot) const {
    return far_starts != nullptr && far_starts[slot] != far_starts[slot + 1];
  }

  /// The same for the others.
  template <class Visit>
  AMORPHA_HD void for_each_far(int slot, Visit&& visit) const {
    if (far_starts == nullptr) return;
    for (int k = far_starts[slot]; k < far_starts[slot + 1]; ++k) {
      Image<D> image;
      for (std::size_t a = 0; a < D; ++a) image.counts[a] = far_bonds[k].image[a];
      const int j = far_bonds[k].other;
      visit(j, (positions[j] - positions[slot]) + shift_of(image), image);
    }
  }

  /// The same for all. The bond from j is exactly the negative.
  template <class Visit>
  AMORPHA_HD void for_each_bond(int slot, Visit&& visit, const Candidates& listed = {}) const {
    for_each_near(slot, visit, listed);
    for_each_far(slot, visit);
  }

  /// Calls `visit(j, bond)` for each of those.
  template <class Visit>
  AMORPHA_HD void for_each_neighbor(int slot, Visit&& visit) const {
    for_each_bond(slot, [&](int j, const Vector<D>& bond, const Image<D>&) { visit(j, bond); });
  }

 private:
  template <std::size_t Axis, class Visit>
  AMORPHA_HD void walk(const std::array<Window, D>& windows, std::uint64_t outer_key,
                       Image<D>& image, Visit& visit) const {
    const int bins = grid.axes[Axis].bins;
    const std::uint64_t base = outer_key * static_cast<std::uint64_t>(bins);
    int bin = windows[Axis].bin;
    image.counts[Axis] = windows[Axis].image;
    for (int left = windows[Axis].count; left > 0;) {
      const std::uint64_t key = base + static_cast<std::uint64_t>(bin);
      int taken = 1;
      if constexpr (Axis == 0) {
        taken = left < bins - bin ? left : bins - bin;
        visit(first_slot(key), first_slot(key + static_cast<std::uint64_t>(taken)), image);
      } else {
        walk<Axis - 1>(windows, key, image, visit);
      }
      left -= taken;
      bin += taken;
      if (bin == bins) {
        bin = 0;
        ++image.counts[Axis];
      }
    }
  }
};

}  // namespace amorpha::particles
