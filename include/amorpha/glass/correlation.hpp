#pragma once

// The spatial correlation of a per-particle field,
//
//   C(r) = Σᵢⱼ δfᵢ δfⱼ G(r − rᵢⱼ) / Σᵢⱼ G(r − rᵢⱼ),
//
// where δf is the field less its mean over the frame, and G a Gaussian. Both sums run over all
// frames and all pairs, with i = j and periodic images, but never across an open axis.

#include <amorpha/glass/density_modes.hpp>
#include <span>
#include <string>
#include <vector>

namespace amorpha::glass {

/// rmax may be this many times the smoothing.
inline constexpr double max_range_over_smoothing = 1e5;

/// Uncorrelated values have a length of about 1.45 times the smoothing. Below this many times, a
/// length says more about the smoothing than about the field.
inline constexpr double least_length_over_smoothing = 2.0;

/// The range and resolution of a correlation, in the frame's unit of length. Each 0 is replaced by
/// a choice that suits the first frame.
struct CorrelationOptions {
  double rmax = 0.0;       ///< By default, half the sample's least width.
  double smoothing = 0.0;  ///< G's standard deviation; by default half a particle spacing.
  int bins = 0;            ///< Steps from r = 0 to rmax; by default half the smoothing, up to 1000.
  bool map = true;
  int pixels = 0;           ///< The same for the map; by default the smoothing, up to 100.
  Plane plane = Plane::xy;  ///< Of the map and of θ.
  double tolerance = default_tolerance;  ///< Of each sum, relative to its value at r = 0.
};

/// C(r), on the host. Values are NaN at distances that no pair has and, if all axes are open,
/// beyond the diagonal of the first frame.
struct Correlation {
  Array<double, 1> r;       ///< (bins + 1), from 0 to rmax.
  Array<double, 1> radial;  ///< With both sums averaged over a circle or sphere.
  /// With both averaged over a circle in the plane, and the first times cos 4θ. A quadrupolar
  /// C(r, θ) is radial + 2 cos4 · cos 4θ.
  Array<double, 1> cos4;
  Array<double, 1> axis;  ///< (2 pixels + 1), from −rmax to rmax; empty without a map.
  Array<double, 2> map;   ///< C at (axis(i), axis(j)) in the plane.
  double length = 0.0;    ///< Where `radial` first falls to 1/e of its start; NaN if it does not.
  std::string warning = {};  ///< Set if the length is below least_length_over_smoothing.
};

/// Averages C(r) over frames, whose cells may differ. Empty `selected` stands for all particles;
/// the values of the others are not read.
class CorrelationAverage {
 public:
  /// Fills in the options from the first frame, which is not yet added. If none of its particles is
  /// selected, the choices suit all of them.
  /// @throws InvalidArgument for an option out of its range, or one that the frame cannot decide.
  CorrelationAverage(const Executor& exec, const particles::Frame& first,
                     View<const bool, 1> selected, const CorrelationOptions& options);

  /// The options, with every 0 replaced.
  [[nodiscard]] const CorrelationOptions& options() const { return options_; }

  /// One frame's partial sums, for add(). They are empty if no particle is selected, or if the
  /// field does not vary, as in a reference frame. Several threads may call it at once.
  /// @throws InvalidArgument if a position or selected value is not finite; OutOfMemory, before
  ///   any work, if the device cannot hold the grid.
  [[nodiscard]] std::vector<double> measure(const Executor& exec, const particles::Frame& frame,
                                            View<const double, 1> values,
                                            View<const bool, 1> selected) const;
  /// Adds what measure() gave for a frame.
  /// @throws InvalidArgument if the sums have another length than those of this average.
  void add(std::span<const double> partial_sums);

  /// The correlation over the frames that were added.
  /// @throws InvalidArgument if no frame had partial sums, or the smoothing leaves nothing of the
  ///   field.
  [[nodiscard]] Correlation result(const Executor& exec) const;

 private:
  CorrelationOptions options_;
  int dimension_;
  double range_;  ///< The longest distance at which the sums are valid.
  std::vector<double> sums_;
};

/// The correlation in one frame.
/// @throws InvalidArgument or OutOfMemory, as CorrelationAverage does.
[[nodiscard]] Correlation correlate(const Executor& exec, const particles::Frame& frame,
                                    View<const double, 1> values, View<const bool, 1> selected,
                                    const CorrelationOptions& options = {});

}  // namespace amorpha::glass
