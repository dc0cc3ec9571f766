#pragma once

// One frame's partial sums of a correlation: smoothed sums over pairs, for the field and the
// density.

#include <amorpha/glass/correlation.hpp>

#include "glass/correlation_impl.hpp"
#include "glass/partial_sums.hpp"
#include "glass/sample.hpp"

namespace amorpha::glass {

extern template struct CorrelationKernels<Cuda>;

inline constexpr std::string_view correlate_name = "correlate";

/// The standard deviations past which a Gaussian is left out, in real and in reciprocal space.
inline double gaussian_reach(const CorrelationOptions& options) {
  return std::sqrt(2.0 * std::log(20.0 / options.tolerance));
}

inline double longest_wavevector(const CorrelationOptions& options) {
  return gaussian_reach(options) / options.smoothing;
}

/// The corners of the map lie beyond rmax.
inline double farthest_point(const CorrelationOptions& options) {
  return (options.map ? std::numbers::sqrt2 : 1.0) * options.rmax;
}

/// On a panel, a wave of frequency r is a polynomial to within 2 (r · width / 4)ⁿ / n!.
inline WavenumberPanels panels_for(const CorrelationOptions& options, double range) {
  constexpr double order = panel_order;
  const double widest = 4.0 *
                        std::pow(options.tolerance / 20.0 * std::tgamma(order + 1.0), 1.0 / order) /
                        std::min(options.rmax, range);
  const double count = std::ceil(longest_wavevector(options) / widest);
  return {static_cast<Index>(count), longest_wavevector(options) / count};
}

/// The blocks of a frame's partial sums, or of their total.
template <class Number>
struct CorrelationSums {
  Number& at_zero;                           ///< The density's power at q = 0.
  std::span<Number> moments, plane_moments;  ///< As CorrelationKernels::moments gives them.
  std::span<Number> field_map, density_map;  ///< The pair sums at each pixel.
};

struct CorrelationLayout {
  WavenumberPanels panels;
  Pixels pixels;
  std::size_t moments, map_points;

  CorrelationLayout(const CorrelationOptions& options, double range)
      : panels(panels_for(options, range)),
        pixels{options.plane, options.pixels, options.rmax / options.pixels},
        moments(2 * panel_order * panels.count),
        map_points(options.map ? pixels.side() * pixels.side() : 0) {}

  [[nodiscard]] std::size_t size() const { return 1 + 2 * moments + 2 * map_points; }

  template <class Number>
  [[nodiscard]] CorrelationSums<Number> blocks(std::span<Number> all) const {
    return {take_block(all, 1)[0], take_block(all, moments), take_block(all, moments),
            take_block(all, map_points), take_block(all, map_points)};
  }
};

/// The partial sums in CorrelationLayout, valid up to the distance `range`. `field` is the sample's
/// own.
[[nodiscard]] std::vector<double> measure_pair_sums(const Executor& exec, const Sample& sample,
                                                    Weights field,
                                                    const CorrelationOptions& options,
                                                    double range);

}  // namespace amorpha::glass
