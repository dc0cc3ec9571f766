#pragma once

// The screened candidates of a few slots, listed for a SIMD kernel that gives each slot a lane.

#include <algorithm>
#include <vector>

#include "particles/cell_list.hpp"
#include "particles/kept_bonds.hpp"
#include "particles/screen_simd.hpp"

namespace amorpha::particles {

inline constexpr int group_size = bond_group<Cpu>;

/// Candidate k of lane l is at l · lane_stride + k · step_stride. Each list is filled to the length
/// of the longest with the slot itself.
struct Group {
  std::array<int, group_size> slots;
  const std::int32_t* others;
  const std::uint8_t* images;  ///< Image::code; only if the group wraps.
  Index lane_stride;
  Index step_stride;
  std::array<int, group_size> lengths;  ///< Up to the filling.
  bool wraps;
  std::array<bool, group_size> has_codes;  ///< For all of the lane's images.

  /// After CandidateLists::search.
  [[nodiscard]] Candidates candidates(int lane) const {
    if (!has_codes[lane]) return {};
    const Index first = lane * lane_stride;
    return {others + first, wraps ? images + first : nullptr, lengths[lane]};
  }
};

class CandidateLists {
 public:
  /// Fills in all but the slots.
  template <class Screen, std::size_t D>
  void search(const Searcher<Cpu, D>& searcher, Group& group) {
    while (!list_all<Screen>(searcher, group)) {
      stride_ = 2 * stride_ + screen_width;
      others_.resize(group_size * stride_);
      images_.resize(others_.size());
    }
    const Index steps = std::ranges::max(group.lengths);
    for (int lane = 0; lane < group_size; ++lane) {
      std::int32_t* list = &others_[lane * stride_];
      Index k = group.lengths[lane];
      do {
        std::fill_n(list + k, screen_width, group.slots[lane]);
      } while ((k += screen_width) < steps);
    }
    group.others = others_.data();
    group.images = images_.data();
    group.lane_stride = stride_;
    group.step_stride = 1;
  }

 private:
  struct Screened {
    int first;
    unsigned passed;
  };

  /// The bins that a slot searches.
  struct Place {
    Index first = -1;  ///< The lowest key. −1 if a window wraps, or bins are not indexed directly.
    std::array<int, 3> counts{1, 1, 1};
  };

  /// False if a list has no room.
  template <class Screen, std::size_t D>
  bool list_all(const Searcher<Cpu, D>& searcher, Group& group) {
    if (has_images_) std::ranges::fill(images_, 0);
    has_images_ = false;
    const std::array<Place, group_size> places = places_of(searcher, group);
    for (int lane = 0; lane < group_size; ++lane) {
      const int slot = group.slots[lane];
      group.has_codes[lane] = true;
      std::int32_t* const list = &others_[lane * stride_];
      const std::int32_t* end = list_interior<Screen>(searcher, slot, places[lane], list);
      if (end == nullptr) end = list_anywhere<Screen>(searcher, slot, list, group.has_codes[lane]);
      if (end == nullptr) return false;
      group.lengths[lane] = static_cast<int>(end - list);
    }
    group.wraps = has_images_;
    return true;
  }

  /// As Searcher::windows_around, up to its slack. Written so that compilers vectorise it.
  template <std::size_t D>
  static std::array<Place, group_size> places_of(const Searcher<Cpu, D>& searcher,
                                                 const Group& group) {
    using ByLane = std::array<double, group_size>;
    std::array<ByLane, D> x{};
    ByLane radii{};
    for (int lane = 0; lane < group_size; ++lane) {
      for (std::size_t a = 0; a < D; ++a) x[a][lane] = searcher.positions.at(group.slots[lane], a);
      radii[lane] = searcher.radius_of(group.slots[lane]);
    }
    ByLane keys{};
    ByLane margins{};
    std::array<ByLane, D> counts{};
    for (std::size_t a = D; a-- > 0;) {
      const GridAxis axis = searcher.grid.axes[a];
      for (int lane = 0; lane < group_size; ++lane) {
        Vector<D> own{};
        for (std::size_t b = 0; b < D; ++b) own[b] = x[b][lane];
        const double middle = axis.coordinate(own);
        const double low = std::nearbyint(middle - radii[lane] * axis.per_length - 0.5);
        const double high = std::nearbyint(middle + radii[lane] * axis.per_length - 0.5);
        keys[lane] = keys[lane] * axis.bins + low;
        counts[a][lane] = high - low + 1.0;
        margins[lane] = Least{}(margins[lane], Least{}(low, axis.bins - 1.0 - high));
      }
    }
    std::array<Place, group_size> places;
    for (int lane = 0; lane < group_size && searcher.bucket_shift == 0; ++lane) {
      if (margins[lane] < 0.0) continue;
      places[lane].first = static_cast<Index>(keys[lane]);
      for (std::size_t a = 0; a < D; ++a)
        places[lane].counts[a] = static_cast<int>(counts[a][lane]);
    }
    return places;
  }

  /// Gives the list's end, or null if the slot is not interior or has very many candidates. All
  /// are tested before any is listed, as a load may have to wait for an earlier store's address.
  template <class Screen, std::size_t D>
  std::int32_t* list_interior(const Searcher<Cpu, D>& searcher, int slot, const Place& place,
                              std::int32_t* list) {
    if (place.first < 0) return nullptr;
    const int limit = limit_of(searcher, slot);
    const std::uint32_t* coarse = searcher.coarse;
    const std::uint32_t probe = coarse[slot];
    const Index row_stride = searcher.grid.axes[0].bins;
    const Index plane_stride = row_stride * searcher.grid.axes[1].bins;
    const auto [length, rows, planes] = place.counts;
    std::array<Screened, 64> screened;  // NOLINT(*-member-init)
    Screened* next = screened.data();
    for (int z = 0; z < planes; ++z) {
      const std::int32_t* run = searcher.starts + place.first + z * plane_stride;
      for (int y = 0; y < rows; ++y, run += row_stride) {
        if (run[length] - run[0] >= screen_width * (screened.data() + screened.size() - next))
          return nullptr;
        screen_run<Screen>(coarse, run[0], run[length], probe, limit,
                           [&](int first, unsigned passed) { *next++ = {first, passed}; });
      }
    }
    const std::int32_t* const full = list + stride_ - 2 * screen_width;
    for (const Screened* each = screened.data(); each < next; ++each) {
      if (list > full) return nullptr;
      list = Screen::append(each->first, each->passed, list);
    }
    return list;
  }

  /// The same for any slot; null if the list has no room.
  template <class Screen, std::size_t D>
  std::int32_t* list_anywhere(const Searcher<Cpu, D>& searcher, int slot, std::int32_t* list,
                              bool& has_codes) {
    const Vector<D> x = searcher.positions[slot];
    const int limit = limit_of(searcher, slot);
    const std::int32_t* const full = list + stride_ - screen_width;
    const auto append = [&](int begin, int end, const Image<D>& image) {
      if (list == nullptr || end - begin > full - list) {
        list = nullptr;
        return;
      }
      const std::uint32_t probe = image.is_home() ? searcher.coarse[slot]
                                                  : coarse_position(x - searcher.shift_of(image),
                                                                    searcher.steps_per_length);
      const std::int32_t* before = list;
      list = append_run<Screen>(searcher.coarse, begin, end, probe, limit, list);
      if (image.is_home() || list == before) return;
      has_codes &= image.has_code();
      std::fill_n(&images_[before - others_.data()], list - before, image.code());
      has_images_ = true;
    };
    searcher.for_each_run(searcher.windows_around(x, searcher.radius_of(slot)), append);
    return list;
  }

  template <std::size_t D>
  static int limit_of(const Searcher<Cpu, D>& searcher, int slot) {
    return screen_limit<D>(searcher.radius_of(slot) * searcher.steps_per_length);
  }

  Index stride_ = 80;
  std::vector<std::int32_t> others_ = std::vector<std::int32_t>(group_size * stride_);
  std::vector<std::uint8_t> images_ = std::vector<std::uint8_t>(others_.size());
  bool has_images_ = false;
};

}  // namespace amorpha::particles
