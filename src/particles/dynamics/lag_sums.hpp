#pragma once

#include "particles/dynamics/pair_kernels.hpp"
#include "particles/dynamics/timeline.hpp"

namespace amorpha::particles {

struct LagPair {
  const TracedFrame* origin;
  const TracedFrame* target;
  std::size_t lag;  ///< Its place in Timeline::lags.
};

/// Sets the centroids, which LagSums needs.
void find_centroids(const Executor& exec, TracedFrames frames);

/// What the pairs of frames add up to, for each lag.
class LagSums {
 public:
  LagSums(const Cell& first, std::size_t lags, const DynamicsOptions& options);

  /// Each lag's pairs must come in the order of their origins. It waits for the device.
  void add(const Executor& exec, std::span<const LagPair> pairs);

  /// @throws InvalidArgument if no pair has had particles in common.
  [[nodiscard]] Dynamics result(const Timeline& timeline) const;

 private:
  /// Over the origins of one lag, for all particles or those of a type.
  struct Moments {
    Index origins = 0;
    MotionSums sums;
    double mean_overlap = 0.0;
    double overlap_spread = 0.0;  ///< Σ (Q − ⟨Q⟩)², by Welford's recurrence.

    void add(const MotionSums& origin);
  };

  struct Histogram {
    double width = 0.0;
    std::vector<Index> counts;

    /// Doubles the width, which joins bins exactly, until a length fits.
    void widen_for(double length);
  };

  template <class Backend>
  void add_batch(Backend backend, std::span<const LagPair> pairs);
  [[nodiscard]] bool is_written_out(const LagPair& pair) const;

  Probe probe_;
  int types_;
  std::optional<CellMatrix> fitted_normals_;  ///< Of the open axes, for AffineSpan::fit.
  bool has_cages_;
  bool adapts_bins_ = false;
  std::vector<std::vector<Moments>> moments_;  ///< By lag: of all particles, and of each type.
  std::vector<Histogram> histograms_;          ///< By lag, or none.
};

}  // namespace amorpha::particles
