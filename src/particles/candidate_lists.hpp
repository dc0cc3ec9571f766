#pragma once

// The screened candidates of a few slots, listed for a SIMD kernel that gives each slot a lane.

#include <algorithm>
#include <vector>

#include "particles/cell_list.hpp"
#include "particles/kept_bonds.hpp"
#include "particles/screen_simd.hpp"

namespace amorpha::particles {

inline constexpr int group_size = bond_group<Cpu>;

/// Candidate k of lane l is at l · lane_stride + k · step_stride. All lanes have `steps` of them,
/// as short lists are filled with the slot itself.
struct Group {
  std::array<int, group_size> slots;
  const std::int32_t* others;
  const std::uint8_t* images;  ///< Image::code; only if the group wraps.
  Index lane_stride;
  Index step_stride;
  Index steps;
  bool wraps;
  /// How often each lane lists its own slot; −1 if an image has no code.
  std::array<int, group_size> own_entries;
};

class CandidateLists {
 public:
  /// Fills in all but the slots.
  template <class Screen, std::size_t D>
  void search(const Searcher<Cpu, D>& searcher, Group& group) {
    std::array<int, group_size> lengths{};
    while (!list_all<Screen>(searcher, group, lengths)) {
      stride_ = 2 * stride_ + screen_width;
      others_.resize(group_size * stride_);
      images_.resize(others_.size());
    }
    group.steps = std::ranges::max(lengths);
    for (int lane = 0; lane < group_size; ++lane) {
      std::int32_t* list = &others_[lane * stride_];
      Index k = lengths[lane];
      do {
        std::fill_n(list + k, screen_width, group.slots[lane]);
      } while ((k += screen_width) < group.steps);
      if (group.own_entries[lane] > 0)
        group.own_entries[lane] += static_cast<int>(group.steps) - lengths[lane];
    }
    group.others = others_.data();
    group.images = images_.data();
    group.lane_stride = stride_;
    group.step_stride = 1;
  }

 private:
  /// False if a list has no room.
  template <class Screen, std::size_t D>
  bool list_all(const Searcher<Cpu, D>& searcher, Group& group,
                std::array<int, group_size>& lengths) {
    if (has_images_) std::ranges::fill(images_, 0);
    has_images_ = false;
    for (int lane = 0; lane < group_size; ++lane) {
      const int slot = group.slots[lane];
      const Vector<D> x = searcher.positions[slot];
      const double radius = searcher.radius_of(slot);
      const int limit = screen_limit<D>(radius * searcher.steps_per_length);
      const std::array<Window, D> windows = searcher.windows_around(x, radius);
      std::int32_t* const list = &others_[lane * stride_];
      std::int32_t* listed = list;
      const std::int32_t* const full = list + stride_ - screen_width;
      bool has_room = true;
      const auto append = [&](int begin, int end, std::uint32_t probe) {
        has_room &= end - begin <= full - listed;
        if (has_room)
          listed = append_run<Screen>(searcher.coarse, begin, end, probe, limit, listed);
      };
      const std::uint32_t home_probe = searcher.coarse[slot];
      group.own_entries[lane] = 1;
      if (is_interior(searcher, windows)) {
        for_each_interior_run(searcher, windows,
                              [&](int begin, int end) { append(begin, end, home_probe); });
      } else {
        searcher.for_each_run(windows, [&](int begin, int end, const Image<D>& image) {
          if (image.is_home()) return append(begin, end, home_probe);
          const std::int32_t* before = listed;
          append(begin, end,
                 coarse_position(x - searcher.shift_of(image), searcher.steps_per_length));
          if (listed == before) return;
          if (!image.has_code()) group.own_entries[lane] = -1;
          std::fill_n(&images_[before - others_.data()], listed - before, image.code());
          has_images_ = true;
        });
      }
      if (!has_room) return false;
      lengths[lane] = static_cast<int>(listed - list);
    }
    group.wraps = has_images_;
    return true;
  }

  /// No window wraps, and the bins are indexed directly.
  template <std::size_t D>
  static bool is_interior(const Searcher<Cpu, D>& searcher, const std::array<Window, D>& windows) {
    bool is_inside = searcher.bucket_shift == 0;
    for (std::size_t a = 0; a < D; ++a) {
      is_inside &= windows[a].image == 0;
      is_inside &= windows[a].bin + windows[a].count <= searcher.grid.axes[a].bins;
    }
    return is_inside;
  }

  template <std::size_t D, class Visit>
  static void for_each_interior_run(const Searcher<Cpu, D>& searcher,
                                    const std::array<Window, D>& windows, Visit visit) {
    const Window planes = D == 3 ? windows[D - 1] : Window{0, 0, 1};
    const Index row_stride = searcher.grid.axes[0].bins;
    const Index plane_stride = row_stride * searcher.grid.axes[1].bins;
    const std::int32_t* plane =
        searcher.starts + planes.bin * plane_stride + windows[1].bin * row_stride + windows[0].bin;
    for (int z = 0; z < planes.count; ++z) {
      for (int y = 0; y < windows[1].count; ++y) {
        const std::int32_t* run = plane + z * plane_stride + y * row_stride;
        visit(run[0], run[windows[0].count]);
      }
    }
  }

  Index stride_ = 80;
  std::vector<std::int32_t> others_ = std::vector<std::int32_t>(group_size * stride_);
  std::vector<std::uint8_t> images_ = std::vector<std::uint8_t>(others_.size());
  bool has_images_ = false;
};

}  // namespace amorpha::particles
