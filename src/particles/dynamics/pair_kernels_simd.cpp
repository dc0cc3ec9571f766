// A tile's terms are found once, in loops that the compiler vectorises, and then summed by type.

#include <cstring>

#include "core/cpu_bin_counts.hpp"
#include "core/widest.hpp"
#include "particles/dynamics/pair_kernels_impl.hpp"

namespace amorpha::particles {
namespace {

constexpr int tile_ways = warp_size;
constexpr int way_lanes = 4;
using WayLanes [[gnu::vector_size(way_lanes * sizeof(double))]] = double;

/// Each array is padded to whole rows of `tile_ways`.
struct TileTerms {
  alignas(64) std::array<double, tile_size> squares;
  alignas(64) std::array<double, tile_size> waves;  ///< At first their arguments.
  alignas(64) std::array<double, tile_size> types;  ///< −1 for what does not count.
  int length;
  bool all_count;  ///< And are of one type, so that `types` is not filled in.
};

/// The next motion's origin, which is fetched meanwhile, as that of a long lag is in no cache.
struct NextOrigin {
  const double* planes;
  Index size;
  int length;

  template <std::size_t D>
  void fetch_row(int first) const {
    constexpr int line = 8;
    for (Index a = 0; a < Index{D} && first + tile_ways <= length; ++a) {
      for (int k = 0; k < tile_ways; k += line)
        __builtin_prefetch(planes + a * size + first + k, 0, 2);
    }
  }
};

/// In 3D the divider is the limit, so it takes the next row's roots during a row's polynomials.
template <std::size_t D, class SquareAt>
void find_terms(double scale, SquareAt square_at, NextOrigin next, TileTerms& terms) {
  double* __restrict__ squares = terms.squares.data();
  double* __restrict__ values = terms.waves.data();
  const int length = terms.length;
  const auto start = [&](int k) {
    const double t_squared = half_turns_squared(squares[k] = square_at(k), scale);
    values[k] = D == 3 ? std::sqrt(t_squared) : t_squared;
  };
  const auto is_far = [](double t_squared) { return t_squared >= waves::series_end; };
  int first = 0;
  if constexpr (D == 3) {
    for (int k = 0; k < std::min(tile_ways, length); ++k) start(k);
    for (; first + 2 * tile_ways <= length; first += tile_ways) {
      next.fetch_row<D>(first);
#pragma omp simd
      for (int k = first; k < first + tile_ways; ++k) {
        start(k + tile_ways);
        values[k] = waves::half_turn_sinc(values[k]);
      }
    }
    for (int k = first + tile_ways; k < length; ++k) start(k);
    for (int k = first; k < length; ++k) values[k] = waves::half_turn_sinc(values[k]);
  } else {
    for (int k = 0; k < length; ++k) start(k);
    for (; first < length; first += tile_ways) {
      next.fetch_row<D>(first);
      const int end = std::min(first + tile_ways, length);
      if (std::count_if(values + first, values + end, is_far) == 0) {
        for (int k = first; k < end; ++k) values[k] = waves::near_bessel(values[k]);
      } else {
        for (int k = first; k < end; ++k) values[k] = mean_plane_wave<2>(values[k]);
      }
    }
  }
}

template <std::size_t D>
void fill_tile(const Motion motion, const Motion& following, const Probe& probe, Index tile,
               TileTerms& terms) {
  const Index begin = tile * tile_size;
  const int length = terms.length = summing::length_of_tile(tile, motion.size);
  NextOrigin next{nullptr, following.size, summing::length_of_tile(tile, following.size)};
  if (following.squares != nullptr) next.length = 0;
  if (next.length > 0) next.planes = following.from + begin;
  const auto find = [&](auto square_at) {
    find_terms<D>(probe.wave_scale, square_at, next, terms);
  };
  if (motion.squares != nullptr) {
    find([&](int k) { return std::abs(motion.squares[begin + k]); });
  } else if (motion.is_mapped) {
    find([&](int k) { return motion.square_of(motion.change_at<D>(begin + k), true); });
  } else {
    find([&](int k) { return motion.square_of(motion.change_at<D>(begin + k), false); });
  }
  terms.all_count = probe.types == 1 && motion.squares == nullptr && length % tile_ways == 0;
  if (terms.all_count) return;
  double* __restrict__ types = terms.types.data();
  if (motion.types == nullptr) {
    std::fill_n(types, length, 0.0);
  } else {
    for (int k = 0; k < length; ++k) types[k] = motion.types[begin + k];
  }
  if (motion.squares != nullptr) {
    for (int k = 0; k < length; ++k)
      types[k] = waves::if_negative(motion.squares[begin + k], -1.0, types[k]);
  }
  for (; terms.length % tile_ways != 0; ++terms.length) {
    terms.squares[terms.length] = terms.waves[terms.length] = 0.0;
    types[terms.length] = -1.0;
  }
}

/// MotionSums for some neighbouring ways of Team::fold.
struct WaySums {
  WayLanes count, squares, fourth_powers, waves, overlapping, largest_square;

  void merge(const WaySums& other) {
    count += other.count;
    squares += other.squares;
    fourth_powers += other.fourth_powers;
    waves += other.waves;
    overlapping += other.overlapping;
    largest_square = other.largest_square > largest_square ? other.largest_square : largest_square;
  }

  [[nodiscard]] MotionSums lane(int k) const {
    return {count[k], squares[k], fourth_powers[k], waves[k], overlapping[k], largest_square[k]};
  }
};

template <bool AllCount>
MotionSums sum_type(const TileTerms& terms, double type, double overlap_square) {
  constexpr WayLanes zero{};
  std::array<WaySums, tile_ways / way_lanes> ways;
  for (std::size_t group = 0; group < ways.size(); ++group) {
    WaySums sums{};
    for (int k = static_cast<int>(group) * way_lanes; k < terms.length; k += tile_ways) {
      WayLanes square;
      WayLanes wave;
      WayLanes one = zero + 1.0;
      std::memcpy(&square, &terms.squares[k], sizeof square);
      std::memcpy(&wave, &terms.waves[k], sizeof wave);
      if constexpr (!AllCount) {
        WayLanes types;
        std::memcpy(&types, &terms.types[k], sizeof types);
        one = types == type ? one : zero;
        square = types == type ? square : zero;
        wave = types == type ? wave : zero;
      }
      sums.merge(
          {one, square, square * square, wave, square < overlap_square ? one : zero, square});
    }
    ways[group] = sums;
  }
  for (std::size_t half = ways.size() / 2; half > 0; half /= 2) {
    for (std::size_t group = 0; group < half; ++group) ways[group].merge(ways[group + half]);
  }
  std::array lanes{ways[0].lane(0), ways[0].lane(1)};
  lanes[0].merge(ways[0].lane(2));
  lanes[1].merge(ways[0].lane(3));
  lanes[0].merge(lanes[1]);
  return lanes[0];
}

template <std::size_t D>
void sum_items(const Probe& probe, View<const Motion, 1> motions, View<MotionSums, 3> sums,
               Index begin, Index end) {
  TileTerms terms;
  for (Index item = begin; item < end; ++item) {
    const Index tile = item / motions.size();
    const Index which = item % motions.size();
    const Motion& following = motions(std::min(which + 1, motions.size() - 1));
    fill_tile<D>(motions(which), following, probe, tile, terms);
    for (int type = 0; type < probe.types; ++type) {
      sums(tile, which, type) = terms.all_count
                                    ? sum_type<true>(terms, type, probe.overlap_square)
                                    : sum_type<false>(terms, type, probe.overlap_square);
    }
  }
}

}  // namespace

void sum_tiles(Cpu backend, const Probe& probe, View<const Motion, 1> motions,
               View<MotionSums, 3> sums) {
  constexpr Index chunk = 256;  // Long enough for short lags to find their frames in the cache.
  for_each_chunk(backend, sums.extent(0) * motions.size(), chunk, [&](Index begin, Index end) {
    in_plane_or_space(probe.dimension, [&](auto dimension) {
      with_widest_vectors(
          [&] { sum_items<decltype(dimension)::value>(probe, motions, sums, begin, end); });
    });
  });
}

}  // namespace amorpha::particles
