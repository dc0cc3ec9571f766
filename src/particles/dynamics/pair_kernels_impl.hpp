#pragma once

#include <algorithm>

#include "core/algorithms.hpp"
#include "core/bin_counts.hpp"
#include "core/team.hpp"
#include "particles/dynamics/open_flow.hpp"
#include "particles/dynamics/pair_kernels.hpp"
#include "particles/dynamics/plane_wave.hpp"

namespace amorpha::particles {
namespace summing {

/// Tiles that a CPU thread takes at a time.
inline constexpr Index tile_chunk = 32;

template <class Item>
Index longest_of(const std::vector<Item>& items) {
  Index longest = 0;
  for (const Item& item : items) longest = std::max(longest, item.size);
  return longest;
}

/// How many of `size` particles are in a tile.
AMORPHA_HD inline int length_of_tile(Index tile, Index size) {
  const Index left = size - tile * tile_size;
  return static_cast<int>(left < 0 ? 0 : (left < tile_size ? left : tile_size));
}

/// Merges the tiles' values, which are by tile and then by item, in the tiles' order.
template <class T>
std::vector<T> merged_tiles(const Executor& exec, const T* tiles, Index count, Index items) {
  const std::vector<T> parts = downloaded(exec, tiles, count * items);
  std::vector<T> totals(static_cast<std::size_t>(items));
  for (Index tile = 0; tile < count; ++tile) {
    for (Index item = 0; item < items; ++item) totals[item].merge(parts[tile * items + item]);
  }
  return totals;
}

struct VectorSum {
  Vector<3> sum{};
  double count = 0.0;

  AMORPHA_HD void merge(const VectorSum& other) {
    sum = sum + other.sum;
    count += other.count;
  }
};

template <std::size_t D, class Backend>
std::vector<Vector<3>> means(Backend backend, const std::vector<Planes>& listed) {
  const Index count = std::ssize(listed);
  const Index tiles = tiles_of(longest_of(listed));
  const Array<Planes, 1> on_device = uploaded(backend.exec, listed);
  Array<VectorSum, 1> by_tile(backend.exec, {tiles * count});
  const Planes* arrays = on_device.data();
  VectorSum* sums = by_tile.data();
  const auto sum_tile = [=] AMORPHA_HD(Index thread) {
    const Index item = thread / WarpTeam::size;
    const Planes planes = arrays[item / tiles];
    const Index tile = item % tiles;
    const auto total = WarpTeam::fold<VectorSum>(length_of_tile(tile, planes.size), [&](int k) {
      const Vector<D> v = planar_at<D>(planes.data, planes.size, tile * tile_size + k);
      VectorSum term;
      if (std::isnan(v[0])) return term;
      for (std::size_t a = 0; a < D; ++a) term.sum[a] = v[a];
      term.count = 1.0;
      return term;
    });
    if (WarpTeam::rank() == 0) sums[tile * count + item / tiles] = total;
  };
  for_each(backend, tiles * count * team_size<Backend>, sum_tile, tile_chunk);
  std::vector<Vector<3>> result;
  for (const VectorSum& total : merged_tiles(backend.exec, sums, tiles, count))
    result.push_back((1.0 / std::max(total.count, 1.0)) * total.sum);
  return result;
}

/// A FramePairing for the device.
struct Join {
  Index size;
  Index target_size;
  const std::uint64_t* ids;
  const std::uint64_t* target_ids;  ///< Null if they are the same.
  const std::int32_t* rows;         ///< This and the next two are null without cages.
  const Index* offsets;
  const std::int32_t* neighbors;
  double* changes;  ///< Planes.
  double* squares;
  Motion motion;
};

/// The change of each particle's coordinates. A thread searches once, and then merges the ids.
template <std::size_t D, class Backend>
void find_changes(Backend backend, const Join* joins, Index count, Index longest) {
  const Index run = std::is_same_v<Backend, Cuda> ? 4 : 256;
  const Index runs = (longest + run - 1) / run;
  const auto join_run = [=] AMORPHA_HD(Index item) {
    const Join join = joins[item / runs];
    const Index begin = item % runs * run;
    const std::uint64_t* others = join.target_ids;
    Index other = 0;
    for (Index place = begin; place < begin + run && place < join.size; ++place, ++other) {
      if (others == nullptr) {
        other = place;
      } else if (other < join.target_size && others[other] < join.ids[place]) {
        other = lower_bound(others, other, join.target_size, join.ids[place]);
      }
      Vector<D> change{};
      if (other < join.target_size && (others == nullptr || others[other] == join.ids[place])) {
        change = planar_at<D>(join.motion.to, join.target_size, other) -
                 planar_at<D>(join.motion.from, join.size, place);
      } else {
        change[0] = std::numeric_limits<double>::quiet_NaN();
        --other;
      }
      store_planar(join.changes, join.size, place, change);
    }
  };
  for_each(backend, count * runs, join_run, tile_chunk);
}

template <std::size_t D, class Backend>
void take_off_flows(Backend backend, std::vector<OpenFlow<D>> listed) {
  const Index count = std::ssize(listed);
  const Index tiles = tiles_of(longest_of(listed));
  const Array<OpenFlow<D>, 1> unfitted = uploaded(backend.exec, listed);
  Array<AffineSums<D>, 1> by_tile(backend.exec, {tiles * count});
  const OpenFlow<D>* flows = unfitted.data();
  AffineSums<D>* sums = by_tile.data();
  const auto sum_tile = [=] AMORPHA_HD(Index thread) {
    const Index item = thread / WarpTeam::size;
    const OpenFlow<D> flow = flows[item / tiles];
    const Index tile = item % tiles;
    const auto total = WarpTeam::fold<AffineSums<D>>(
        length_of_tile(tile, flow.size), [&](int k) { return flow.moments(tile * tile_size + k); });
    if (WarpTeam::rank() == 0) sums[tile * count + item / tiles] = total;
  };
  for_each(backend, tiles * count * team_size<Backend>, sum_tile, 4);
  const std::vector<AffineSums<D>> totals = merged_tiles(backend.exec, sums, tiles, count);
  for (Index k = 0; k < count; ++k) listed[k].gradient = flow_gradient(totals[k]);

  const Array<OpenFlow<D>, 1> on_device = uploaded(backend.exec, listed);
  const OpenFlow<D>* fitted = on_device.data();
  const auto correct_tile = [=] AMORPHA_HD(Index thread) {
    const Index item = thread / WarpTeam::size;
    const OpenFlow<D> flow = fitted[item / tiles];
    const Index tile = item % tiles;
    for (int k = WarpTeam::rank(); k < length_of_tile(tile, flow.size); k += WarpTeam::size)
      flow.take_off(tile * tile_size + k);
  };
  for_each(backend, tiles * count * team_size<Backend>, correct_tile, 4);
}

template <std::size_t D, class Backend>
void find_squares(Backend backend, const Join* joins, Index count, Index longest) {
  const Index tiles = tiles_of(longest);
  const auto square_tile = [=] AMORPHA_HD(Index thread) {
    const Index item = thread / WarpTeam::size;
    const Join join = joins[item / tiles];
    const Index tile = item % tiles;
    for (int k = WarpTeam::rank(); k < length_of_tile(tile, join.size); k += WarpTeam::size) {
      const Index place = tile * tile_size + k;
      const Vector<D> change = planar_at<D>(join.changes, join.size, place);
      Vector<D> cage{};
      double members = 0.0;
      const Index* bonds = join.rows == nullptr ? nullptr : join.offsets + join.rows[place];
      for (Index bond = bonds == nullptr ? 0 : bonds[0]; bonds != nullptr && bond < bonds[1];
           ++bond) {
        const Vector<D> other = planar_at<D>(join.changes, join.size, join.neighbors[bond]);
        if (std::isnan(other[0])) continue;
        cage = cage + other;
        members += 1.0;
      }
      // The cage has the same drift.
      const Vector<D> u =
          members > 0.0 ? change - (1.0 / members) * cage : join.motion.less_drift(change);
      join.squares[place] =
          std::isnan(change[0]) ? -1.0 : join.motion.square_of(u, join.motion.is_mapped);
    }
  };
  for_each(backend, count * tiles * team_size<Backend>, square_tile, 4);
}

template <std::size_t D, class Backend>
Array<double, 1> write_out(Backend backend, const std::optional<CellMatrix>& normals,
                           const std::vector<FramePairing>& pairs) {
  constexpr auto width = static_cast<Index>(D) + 1;
  Index total = 0;
  for (const FramePairing& pair : pairs) total += pair.origin->size();
  Array<double, 1> scratch(backend.exec, {width * total});
  double* free = scratch.data();
  std::vector<Join> joins;
  std::vector<Planes> changes;
  std::vector<OpenFlow<D>> flows;
  for (const auto& [origin, target, motion] : pairs) {
    const Index n = origin->size();
    const bool is_same = origin->header.roster == target->header.roster && n == target->size();
    joins.push_back({n, target->size(), origin->ids->data(),
                     is_same ? nullptr : target->ids->data(), origin->rows.data(),
                     origin->offsets.data(), origin->neighbors.data(), free + n, free, *motion});
    changes.push_back({free + n, n});
    if (normals) {
      Vector<D> centroid{};
      std::copy_n(origin->centroid.begin(), D, centroid.begin());
      flows.push_back({n, motion->from, free + n, centroid, transposed(head<D>(*normals))});
    }
    motion->squares = free;
    free += width * n;
  }
  const Index longest = longest_of(joins);
  find_changes<D>(backend, uploaded(backend.exec, joins).data(), std::ssize(joins), longest);
  if (!flows.empty()) take_off_flows(backend, std::move(flows));
  const std::vector<Vector<3>> drifts = means<D>(backend, changes);
  for (std::size_t k = 0; k < joins.size(); ++k) joins[k].motion.drift = drifts[k];
  find_squares<D>(backend, uploaded(backend.exec, joins).data(), std::ssize(joins), longest);
  return scratch;
}

template <std::size_t D, class Backend>
void sum_tiles_in(Backend backend, Probe probe, View<const Motion, 1> motions,
                  View<MotionSums, 3> sums) {
  const Index count = motions.size();
  const auto sum_tile = [=] AMORPHA_HD(Index thread) {
    const Index item = thread / WarpTeam::size;
    const Index type = item % probe.types;
    const Index which = item / probe.types % count;
    const Index tile = item / probe.types / count;
    const Motion motion = motions(which);
    const auto total = WarpTeam::fold<MotionSums>(length_of_tile(tile, motion.size), [&](int k) {
      const Index place = tile * tile_size + k;
      if ((motion.types == nullptr ? 0 : motion.types[place]) != type) return MotionSums{};
      const double square = motion.square_at<D>(place);
      if (square < 0.0) return MotionSums{};
      return MotionSums{1.0,
                        square,
                        square * square,
                        mean_plane_wave<D>(half_turns_squared(square, probe.wave_scale)),
                        square < probe.overlap_square ? 1.0 : 0.0,
                        square};
    });
    if (WarpTeam::rank() == 0) sums(tile, which, type) = total;
  };
  for_each(backend, sums.size() * team_size<Backend>, sum_tile, tile_chunk);
}

template <class Backend>
void sum_tiles(Backend backend, const Probe& probe, View<const Motion, 1> motions,
               View<MotionSums, 3> sums) {
  in_plane_or_space(probe.dimension, [&](auto dimension) {
    sum_tiles_in<decltype(dimension)::value>(backend, probe, motions, sums);
  });
}

template <std::size_t D, class Backend>
std::vector<Index> histogram(Backend backend, const std::vector<Motion>& listed, int bins,
                             double width) {
  const Index tiles = tiles_of(longest_of(listed));
  const Array<Motion, 1> on_device = uploaded(backend.exec, listed);
  const Motion* motions = on_device.data();
  const double per_width = 1.0 / width;
  const auto count_tile = [=] AMORPHA_HD(Index thread, const BinCounts& counts) {
    const Index item = thread / WarpTeam::size;
    const Motion motion = motions[item / tiles];
    const Index tile = item % tiles;
    for (int k = WarpTeam::rank(); k < length_of_tile(tile, motion.size); k += WarpTeam::size) {
      const double square = motion.square_at<D>(tile * tile_size + k);
      if (square < 0.0) continue;
      const double bin = std::sqrt(square) * per_width;
      if (bin < bins) counts.add(static_cast<int>(bin));
    }
  };
  return count_by_bin(backend, on_device.size() * tiles * team_size<Backend>, bins, count_tile,
                      tile_chunk);
}

}  // namespace summing

template <class Backend>
std::vector<Vector<3>> PairKernels<Backend>::means(Backend backend, int dimension,
                                                   const std::vector<Planes>& arrays) {
  return dimension == 2 ? summing::means<2>(backend, arrays) : summing::means<3>(backend, arrays);
}

template <class Backend>
Array<double, 1> PairKernels<Backend>::write_out(Backend backend, int dimension,
                                                 const std::optional<CellMatrix>& normals,
                                                 const std::vector<FramePairing>& pairs) {
  if (pairs.empty()) return {};
  return dimension == 2 ? summing::write_out<2>(backend, normals, pairs)
                        : summing::write_out<3>(backend, normals, pairs);
}

template <class Backend>
std::vector<MotionSums> PairKernels<Backend>::sums(Backend backend, const Probe& probe,
                                                   const std::vector<Motion>& motions) {
  const Index count = std::ssize(motions);
  const Index tiles = tiles_of(summing::longest_of(motions));
  const Array<Motion, 1> on_device = uploaded(backend.exec, motions);
  Array<MotionSums, 3> by_tile(backend.exec, {tiles, count, probe.types});
  if constexpr (std::is_same_v<Backend, Cpu>) {
    sum_tiles(backend, probe, on_device.view(), by_tile.view());
  } else {
    summing::sum_tiles(backend, probe, on_device.view(), by_tile.view());
  }
  return summing::merged_tiles(backend.exec, by_tile.data(), tiles, count * probe.types);
}

template <class Backend>
std::vector<Index> PairKernels<Backend>::histogram(Backend backend, int dimension,
                                                   const std::vector<Motion>& motions, int bins,
                                                   double width) {
  return dimension == 2 ? summing::histogram<2>(backend, motions, bins, width)
                        : summing::histogram<3>(backend, motions, bins, width);
}

}  // namespace amorpha::particles
