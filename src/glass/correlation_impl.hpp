#pragma once

// A smoothed pair sum is V⁻¹ Σ |f(q)|² exp(−σ²q²/2) exp(i q·r). Averaged over a sphere, exp(i q·r)
// becomes sin(qr)/qr; over a circle, J₀(qr); and with cos 4θ, J₄(qr) cos 4θ_q. These are smooth in
// q. So a frame only adds to Chebyshev moments on panels of q, and the Bessel functions are
// evaluated once, at the panels' nodes, for all frames.

#include "core/histogram.hpp"
#include "glass/spectrum.hpp"

namespace amorpha::glass {

inline constexpr std::size_t panel_order = 16;

struct WavenumberPanels {
  Index count;
  double width;
};

/// What one mode adds to the pair sums of the field, and to those of the density.
struct PairPowers {
  double field, density;
};

/// The weights of a Chebyshev node: for a sphere or circle, then for the circle in the plane.
struct PanelNode {
  double q;
  PairPowers all;
  PairPowers in_plane;  ///< The field's is with cos 4θ.
};

/// The distances first + k · step, for k < count.
struct Radii {
  Index count;
  double first, step;

  AMORPHA_HD double operator()(Index k) const { return first + static_cast<double>(k) * step; }
};

template <class Backend>
struct CorrelationKernels {
  using Powers = View<const double, 1>;

  /// |f(q)|² exp(−σ²q²/2) / V; or with Re f(q), for the amplitudes of pairs' separations.
  static Array<double, 1> smoothed_power(Backend backend, const Spectrum& spectrum,
                                         View<const Amplitude, 1> amplitudes, double smoothing,
                                         bool of_pairs);
  /// For each panel, the field's moments and then the density's, over both signs of q.
  static std::vector<double> moments(Backend backend, const Spectrum& spectrum, Powers field,
                                     Powers density, WavenumberPanels panels, Plane plane,
                                     bool in_plane);
  /// For each radius, the four sums in the order of PanelNode.
  static std::vector<double> ring_sums(Backend backend, View<const PanelNode, 1> nodes, Radii radii,
                                       int dimension);
};

/// J₄ by its series, and from J₀ and J₁ where the upward recurrence is stable. CUDA's jn gives NaN
/// at 0.
AMORPHA_HD inline double bessel_4(double x, double bessel_0) {
  if (x < 4.0) {
    const double quarter = 0.25 * x * x;
    double sum = 1.0;
    for (int k = 14; k > 0; --k) sum = 1.0 - sum * quarter / (k * (k + 4));
    return sum * quarter * quarter / 24.0;
  }
  const double inverse = 1.0 / (x * x);
  return (1.0 - 24.0 * inverse) * bessel_0 + (48.0 * inverse - 8.0) / x * j1(x);
}

template <class Backend>
Array<double, 1> CorrelationKernels<Backend>::smoothed_power(Backend backend,
                                                             const Spectrum& spectrum,
                                                             View<const Amplitude, 1> amplitudes,
                                                             double smoothing, bool of_pairs) {
  const Mesh mesh = spectrum.mesh();
  const View<const Mode, 1> modes = spectrum.modes();
  Array<double, 1> powers(backend.exec, {modes.size()});
  double* power = powers.data();
  for_each(backend, modes.size(), [=] AMORPHA_HD(Index k) {
    const Vector<3> q = smoothing * mesh.wavevector(modes(k));
    const double bare = of_pairs ? amplitudes(k).re : overlap(amplitudes(k), amplitudes(k));
    power[k] = bare * std::exp(-0.5 * dot(q, q)) / mesh.volume;
  });
  return powers;
}

/// A mode's place on the panels, in units of their width, and its cos 4θ or 1.
struct PanelPlace {
  Mesh mesh;
  View<const Mode, 1> modes;
  WavenumberPanels panels;
  Plane plane;
  bool in_plane;

  AMORPHA_HD std::array<double, 2> operator()(Index k) const {
    const Vector<3> q = (1.0 / panels.width) * mesh.wavevector(modes(k));
    if (!in_plane) return {norm(q), 1.0};
    const double u = q[axes_of(plane)[0]];
    const double v = q[axes_of(plane)[1]];
    const double square = u * u + v * v;
    const double sine = square > 0.0 ? 2.0 * u * v / square : 0.0;  // Of 2θ.
    return {std::sqrt(square), 1.0 - 2.0 * sine * sine};
  }
};

template <class Backend>
std::vector<double> CorrelationKernels<Backend>::moments(Backend backend, const Spectrum& spectrum,
                                                         Powers field, Powers density,
                                                         WavenumberPanels panels, Plane plane,
                                                         bool in_plane) {
  using Sums = std::array<double, 2 * panel_order>;
  const PanelPlace place{spectrum.mesh(), spectrum.modes(), panels, plane, in_plane};
  const Bins bins =
      sort_into_bins(backend, field.size(), panels.count, [=] AMORPHA_HD(Index k) -> Index {
        return std::min(static_cast<Index>(place(k)[0]), panels.count - 1);
      });
  return sum_by_bin_to_host<2 * panel_order>(
      backend, bins, [=] AMORPHA_HD(Index k, Index panel, Sums & sums) {
        const std::array<double, 2> at = place(k);
        const double x = 2.0 * (at[0] - static_cast<double>(panel)) - 1.0;
        const PairPowers power{2.0 * field(k) * at[1], 2.0 * density(k)};
        double before = x;
        double chebyshev = 1.0;
        for (std::size_t m = 0; m < panel_order; ++m) {
          sums[m] += power.field * chebyshev;
          sums[panel_order + m] += power.density * chebyshev;
          const double next = 2.0 * x * chebyshev - before;
          before = chebyshev;
          chebyshev = next;
        }
      });
}

template <class Backend>
std::vector<double> CorrelationKernels<Backend>::ring_sums(Backend backend,
                                                           View<const PanelNode, 1> nodes,
                                                           Radii radii, int dimension) {
  constexpr Index parts = 64;
  Array<std::array<double, 4>, 2> partial(backend.exec, {radii.count, parts});
  std::array<double, 4>* result = partial.data();
  const auto sum_part = [=] AMORPHA_HD(Index k) {
    const double r = radii(k / parts);
    std::array<double, 4> sums{};
    for (Index i = k % parts; i < nodes.size(); i += parts) {
      const PanelNode node = nodes(i);
      const double x = node.q * r;
      const double circle = j0(x);
      const double all = dimension == 2 || x == 0.0 ? circle : std::sin(x) / x;
      sums[0] += node.all.field * all;
      sums[1] += node.all.density * all;
      sums[2] += node.in_plane.field * bessel_4(x, circle);
      sums[3] += node.in_plane.density * circle;
    }
    result[k] = sums;
  };
  for_each(backend, partial.size(), sum_part, parts);
  const Array<double, 1> totals = join_parts(backend, partial);
  return downloaded(backend.exec, totals.data(), totals.size());
}

}  // namespace amorpha::glass
