#pragma once

// The neighbour search as an analysis sees it: particles by their rows in the frame, and bonds.
// A kernel takes one particle's Neighborhood, and serves both backends and every dimension:
//
//   struct SumLengths {
//     double* sums;
//
//     template <class Backend, std::size_t D>
//     AMORPHA_HD void operator()(const Neighborhood<Backend, D>& around) const {
//       double sum = 0.0;
//       around.for_each([&](std::int32_t other_row, const Vector<D>& bond) { sum += norm(bond); });
//       sums[around.row()] = sum;
//     }
//   };
//
//   for_each_neighborhood(backend, build_cell_list(exec, frame, options, name), SumLengths{sums});
//
// nvcc takes no generic lambda as a kernel, hence the struct. Code that is already a template over
// the dimension passes a plain lambda to for_each_neighborhood<D>.

#include <algorithm>
#include <vector>

#include "core/bin_counts.hpp"
#include "particles/cell_list.hpp"

namespace amorpha::particles {

/// As Searcher::for_each_run, for the candidates whose bonds belong to a slot. A bond belongs to
/// its lower slot. Of the two between a particle and opposite images of itself, one is taken.
template <class Backend, std::size_t D, class Visit>
AMORPHA_HD void for_each_forward_run(const Searcher<Backend, D>& searcher, int slot,
                                     Visit&& visit) {
  const auto windows = searcher.windows_around(searcher.positions[slot], searcher.radius_of(slot));
  searcher.for_each_run(windows, [&](int begin, int end, const Image<D>& image) {
    if (end <= slot) return;
    if (begin <= slot) begin = image.is_forward() ? slot : slot + 1;
    if (begin < end) visit(begin, end, image);
  });
}

/// One particle and the periodic images within its reach, which may include its own.
template <class Backend, std::size_t D>
class Neighborhood {
 public:
  AMORPHA_HD Neighborhood(const Searcher<Backend, D>& searcher, int slot)
      : searcher_(searcher), slot_(slot) {}

  [[nodiscard]] AMORPHA_HD std::int32_t row() const { return searcher_.rows[slot_]; }

  /// Numbers the particles from 0 so that those near in space are mostly near in number.
  [[nodiscard]] AMORPHA_HD int spatial_index() const { return slot_; }

  /// Calls `visit(other_row, bond)` for each neighbour, in the same order on every device. The bond
  /// points to the neighbour, and the one back is exactly its negative.
  template <class Visit>
  AMORPHA_HD void for_each(Visit&& visit) const {
    searcher_.for_each_neighbor(
        slot_, [&](int other, const Vector<D>& bond) { visit(searcher_.rows[other], bond); });
  }

  /// The same for half of the bonds: all neighbourhoods together visit each from one of its ends.
  /// Stored bonds need not be mutual, so all of those are visited.
  template <class Visit>
  AMORPHA_HD void for_each_once(Visit&& visit) const {
    if (searcher_.has_stored_bonds()) return for_each(visit);
    const Vector<D> x = searcher_.positions[slot_];
    const int limit = screen_limit<D>(searcher_.radius_of(slot_) * searcher_.steps_per_length);
    for_each_forward_run(searcher_, slot_, [&](int begin, int end, const Image<D>& image) {
      const Vector<D> shift = image.is_home() ? Vector<D>{} : searcher_.shift_of(image);
      const std::uint32_t probe = coarse_position(x - shift, searcher_.steps_per_length);
      std::uint32_t wanted = 0xFFFFFFFFU >> (begin & 3);
      for (int first = begin & ~3; first < end; first += screen_length, wanted = 0xFFFFFFFFU) {
        const int count = end - first < screen_length ? end - first : screen_length;
        std::uint32_t passed = screen(searcher_.coarse + first, count, probe, limit) & wanted;
        while (passed != 0) {
          const int other = first + take_next(passed);
          const Vector<D> bond = (searcher_.positions[other] - x) + shift;
          if (dot(bond, bond) < searcher_.reach.squared(slot_, other)) {
            visit(searcher_.rows[other], bond);
          }
        }
      }
    });
    searcher_.for_each_far(slot_, [&](int other, const Vector<D>& bond, const Image<D>& image) {
      if (other != slot_ ? other > slot_ : image.is_forward()) visit(searcher_.rows[other], bond);
    });
  }

 private:
  const Searcher<Backend, D>& searcher_;
  int slot_;
};

/// Calls `kernel(neighborhood)` for each particle of a list in D dimensions, in any order.
template <std::size_t D, class Backend, class Kernel>
void for_each_neighborhood(Backend backend, const CellList& list, Kernel kernel) {
  const Searcher<Backend, D> searcher(list);
  const auto at_slot = [=] AMORPHA_HD(Index slot) {
    kernel(Neighborhood<Backend, D>(searcher, static_cast<int>(slot)));
  };
  for_each(backend, list.size, at_slot, search_chunk);
}

/// The same in any dimension.
template <class Backend, class Kernel>
void for_each_neighborhood(Backend backend, const CellList& list, const Kernel& kernel) {
  with_dimension(list.cell.dimension, [&](auto dimension) {
    for_each_neighborhood<decltype(dimension)::value>(backend, list, kernel);
  });
}

namespace searching {

template <std::size_t D, class Backend, class Kernel>
std::vector<Index> count_over_samples(Backend backend, const CellList& list, int bins,
                                      Kernel kernel, Index samples) {
  const Searcher<Backend, D> searcher(list);
  const Index n = list.size;
  const auto at_sample = [=] AMORPHA_HD(Index sample, const BinCounts& counts) {
    const Index slot = samples == n ? sample : sample * n / samples;
    kernel(Neighborhood<Backend, D>(searcher, static_cast<int>(slot)), counts);
  };
  return count_by_bin(backend, samples, bins, at_sample, search_chunk);
}

}  // namespace searching

/// The histogram that `kernel(neighborhood, counts)` fills; see bin_counts.hpp. Of more particles
/// than `most_samples`, it takes that many, spread evenly over the frame.
template <class Backend, class Kernel>
[[nodiscard]] std::vector<Index> count_over_neighborhoods(Backend backend, const CellList& list,
                                                          int bins, const Kernel& kernel,
                                                          Index most_samples = max_particles) {
  return with_dimension(list.cell.dimension, [&](auto dimension) {
    return searching::count_over_samples<decltype(dimension)::value>(
        backend, list, bins, kernel, std::min(list.size, most_samples));
  });
}

}  // namespace amorpha::particles
