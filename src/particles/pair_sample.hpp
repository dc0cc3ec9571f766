#pragma once

// A few particles' motion between two frames, on the host. What is decided from a sample is
// decided there, so that it does not depend on the device.

#include <algorithm>
#include <amorpha/particles/frame.hpp>
#include <complex>
#include <span>
#include <vector>

#include "core/backend.hpp"
#include "particles/lattice.hpp"

namespace amorpha::particles {

/// Enough to judge a whole frame by, and a small part of the work on it.
[[nodiscard]] inline Index sample_size(Index n, Index most = 512) {
  return std::min(n, std::clamp<Index>(n / 16, std::min<Index>(64, most), most));
}

/// Enough to hold many particles at each face of the cell.
[[nodiscard]] inline Index face_sample_size(Index n) {
  return std::min(n, std::clamp<Index>(n / 4, 512, 8192));
}

/// A number below `count` that follows no pattern in k, by Fibonacci hashing. `count` is below 2³².
AMORPHA_HD inline Index scattered_below(Index k, Index count) {
  const std::uint64_t fraction = static_cast<std::uint64_t>(k) * 0x9E3779B97F4A7C15U >> 32U;
  return static_cast<Index>(fraction * static_cast<std::uint64_t>(count) >> 32U);
}

/// One place in each of `count` equal stretches of [0, n), scattered so as not to follow a lattice.
AMORPHA_HD inline Index sampled_place(Index k, Index count, Index n) {
  const Index first = k * n / count;
  return first + scattered_below(k, (k + 1) * n / count - first);
}

/// `value_at(place)` for `count` places of [0, n), computed on the device.
template <class T, class Backend, class ValueAt>
[[nodiscard]] std::vector<T> sampled(Backend backend, Index n, Index count, ValueAt value_at) {
  Array<T, 1> values(backend.exec, {count});
  T* data = values.data();
  for_each(backend, count,
           [=] AMORPHA_HD(Index k) { data[k] = value_at(sampled_place(k, count, n)); });
  return downloaded(backend.exec, data, count);
}

/// One particle's positions, each in any periodic image.
struct Track {
  CellVector reference{};
  CellVector current{};
};

/// Matches two frames on the host by id, or else by row, and samples the particles of both.
[[nodiscard]] std::vector<Track> sample_tracks(const Executor& exec, const Frame& reference,
                                               const Frame& current);

struct Typical {
  double value = 0.0;
  double error = 0.0;  ///< Its standard error.
};

/// The median of the densest cluster of at least eight values, which it sorts. That stands even if
/// most of them are scattered outliers.
[[nodiscard]] Typical typical_of(std::span<double> values);

using Phase = std::complex<double>;

/// exp(2πi turns)
[[nodiscard]] Phase phase_of(double turns);

/// The displacement along one periodic axis that most particles share, in periods:
/// offset + Σₖ slopes[k] · heights[k].
struct CommonMotion {
  double offset = 0.0;
  std::vector<double> slopes;
};

/// Finds it from displacements that are known only up to whole periods. `heights[k]` has each
/// particle's coordinate along the k-th open direction, from the particles' centre.
[[nodiscard]] CommonMotion common_motion(const std::vector<double>& turns,
                                         const std::vector<std::vector<double>>& heights);

}  // namespace amorpha::particles
