#pragma once

// Transforms between particles and the modes of a Mesh. The field is real, so only one of q and −q
// is kept: the one whose first nonzero index is positive.

#include "core/backend.hpp"
#include "glass/mesh.hpp"

namespace amorpha::glass {

/// Lies in memory as std::complex<double> does.
struct alignas(16) Amplitude {
  double re, im;
};

/// Re(a conj b).
AMORPHA_HD inline double overlap(const Amplitude& a, const Amplitude& b) {
  return a.re * b.re + a.im * b.im;
}

/// A particle's weight: its value less an offset, or 1 without values; 0 unless it is selected and
/// has the type. Each view may be empty.
struct Weights {
  View<const double, 1> values = {};
  double offset = 0.0;
  View<const bool, 1> selected = {};
  View<const std::int32_t, 1> types = {};
  std::int32_t type = 0;

  AMORPHA_HD double operator()(Index row) const {
    if ((!selected.empty() && !selected(row)) || (!types.empty() && types(row) != type)) return 0.0;
    return values.empty() ? 1.0 : values(row) - offset;
  }
};

/// The points (i, j) · step of a plane, for i and j from −half to half.
struct Pixels {
  Plane plane;
  int half;
  double step;

  [[nodiscard]] AMORPHA_HD Index side() const { return 2 * Index{half} + 1; }
};

class Spectrum {
 public:
  Spectrum(const Executor& exec, const Mesh& mesh);

  [[nodiscard]] const Mesh& mesh() const { return mesh_; }
  /// In lexicographic order.
  [[nodiscard]] View<const Mode, 1> modes() const { return modes_.view(); }

  /// Σⱼ fⱼ exp(−i q·xⱼ) for each mode.
  [[nodiscard]] Array<Amplitude, 1> amplitudes(const particles::Positions& positions,
                                               const Weights& weights) const;

  /// at_zero + Σ 2 power(q) cos(q·r) at each pixel.
  [[nodiscard]] Array<double, 1> cosine_sums(View<const double, 1> power, double at_zero,
                                             const Pixels& pixels) const;

  /// With both signs of q.
  [[nodiscard]] DensityModes unfolded(const Array<Amplitude, 1>& amplitudes) const;

 private:
  const Executor& exec_;
  Mesh mesh_;
  Array<Mode, 1> modes_;
  Array<double, 2> corrections_;  ///< (axis, |h|): one over the window's transform.
};

/// Refuses a weight that is not finite. `name` is what the values are called.
void check_weights(const Executor& exec, const Weights& weights, Index particles,
                   std::string_view operation, std::string_view name);

}  // namespace amorpha::glass
