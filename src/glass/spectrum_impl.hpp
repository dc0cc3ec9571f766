#pragma once

#include "glass/spread_impl.hpp"

namespace amorpha::glass {

template <class Backend>
struct SpectrumKernels {
  using Modes = View<const Mode, 1>;
  using Corrections = View<const double, 2>;

  static Array<Mode, 1> list_modes(Backend backend, const Mesh& mesh);
  static Array<double, 2> list_corrections(Backend backend, const Mesh& mesh);
  static Array<double, 2> spread(Backend backend, const Mesh& mesh,
                                 const particles::Positions& positions, const Weights& weights);
  /// From the grid's half spectrum to the modes.
  static Array<Amplitude, 1> pick(Backend backend, const Mesh& mesh, Modes modes,
                                  Corrections corrections, View<const Amplitude, 3> half);
  /// From the modes to a half spectrum.
  static Array<Amplitude, 3> place(Backend backend, const Mesh& mesh, Modes modes,
                                   Corrections corrections, View<const double, 1> power,
                                   double at_zero);
  static Array<double, 1> interpolate(Backend backend, const Mesh& mesh, View<const double, 3> grid,
                                      Pixels pixels);
  static DensityModes unfold(Backend backend, const Mesh& mesh, Modes modes,
                             View<const Amplitude, 1> amplitudes);
  static Index find_bad_weight(Backend backend, Weights weights, Index particles);
};

/// The modes that share their first two indices.
struct ModeRun {
  Mode first;
  Index count;
};

/// Runs count from (0, 0, ·). Only exact operations decide, so every device finds the same.
AMORPHA_HD inline ModeRun mode_run(const Mesh& mesh, Index run) {
  const Index across = 2 * Index{mesh.reach[1]} + 1;
  Mode h{static_cast<std::int32_t>((run + mesh.reach[1]) / across),
         static_cast<std::int32_t>((run + mesh.reach[1]) % across - mesh.reach[1]), 0};
  const Vector<3> base = mesh.wavevector(h);
  const Vector<3> step = mesh.wavevector({0, 0, 1});
  const double middle = -dot(base, step) / dot(step, step);
  const Vector<3> nearest = base + middle * step;
  const double room = mesh.qmax * mesh.qmax - dot(nearest, nearest);
  if (room < 0.0) return {h, 0};
  const double half = std::sqrt(room / dot(step, step));
  const double low = std::fmax(std::ceil(middle - half), run == 0 ? 1 : -mesh.reach[2]);
  const double high = std::fmin(std::floor(middle + half), mesh.reach[2]);
  if (high < low) return {h, 0};
  h[2] = static_cast<std::int32_t>(low);
  return {h, static_cast<Index>(high - low) + 1};
}

AMORPHA_HD inline double correction_of(const View<const double, 2>& corrections, const Mode& h) {
  double product = 1.0;
  for (int a = 0; a < 3; ++a) product *= corrections(a, h[a] < 0 ? -h[a] : h[a]);
  return product;
}

/// The bin of sign · h, whose last index is not negative.
template <class T>
AMORPHA_HD T& bin_of(const View<T, 3>& half, const Mesh& mesh, const Mode& h, int sign) {
  return half(mesh.wrapped(sign * h[0], 0), mesh.wrapped(sign * h[1], 1), sign * h[2]);
}

template <class Backend>
Array<Mode, 1> SpectrumKernels<Backend>::list_modes(Backend backend, const Mesh& mesh) {
  const Index runs = mesh.reach[0] * (2 * Index{mesh.reach[1]} + 1) + mesh.reach[1] + 1;
  Array<Index, 1> offsets(backend.exec, {runs + 1});
  Index* offset = offsets.data();
  for_each(backend, runs + 1,
           [=] AMORPHA_HD(Index run) { offset[run] = run < runs ? mode_run(mesh, run).count : 0; });
  exclusive_scan(backend, offsets.view());
  Array<Mode, 1> modes(backend.exec, {fetch(backend.exec, offset + runs)});
  Mode* listed = modes.data();
  const auto list_run = [=] AMORPHA_HD(Index run) {
    Mode h = mode_run(mesh, run).first;
    for (Index k = offset[run]; k < offset[run + 1]; ++k, ++h[2]) listed[k] = h;
  };
  for_each(backend, runs, list_run, 256);
  return modes;
}

template <class Backend>
Array<double, 2> SpectrumKernels<Backend>::list_corrections(Backend backend, const Mesh& mesh) {
  const Index count = std::ranges::max(mesh.reach) + 1;
  Array<double, 2> corrections(backend.exec, {3, count});
  double* factors = corrections.data();
  const auto correct = [=] AMORPHA_HD(Index k) {
    const Index a = k / count;
    const auto h = static_cast<double>(k % count);
    const bool is_used = a >= mesh.first_axis() && h <= mesh.reach[a];
    factors[k] = is_used ? 1.0 / mesh.window.transform(h / mesh.points[a]) : 1.0;
  };
  for_each(backend, corrections.size(), correct, 256);
  return corrections;
}

template <class Backend>
Array<double, 2> SpectrumKernels<Backend>::spread(Backend backend, const Mesh& mesh,
                                                  const particles::Positions& positions,
                                                  const Weights& weights) {
  return spread_particles(backend, mesh, positions, weights);
}

template <class Backend>
Array<Amplitude, 1> SpectrumKernels<Backend>::pick(Backend backend, const Mesh& mesh, Modes modes,
                                                   Corrections corrections,
                                                   View<const Amplitude, 3> half) {
  Array<Amplitude, 1> amplitudes(backend.exec, {modes.size()});
  Amplitude* picked = amplitudes.data();
  for_each(backend, modes.size(), [=] AMORPHA_HD(Index k) {
    const Mode h = modes(k);
    const int sign = h[2] < 0 ? -1 : 1;
    const Amplitude bin = bin_of(half, mesh, h, sign);
    const double correction = correction_of(corrections, h);
    picked[k] = {correction * bin.re, sign * correction * bin.im};
  });
  return amplitudes;
}

template <class Backend>
Array<Amplitude, 3> SpectrumKernels<Backend>::place(Backend backend, const Mesh& mesh, Modes modes,
                                                    Corrections corrections,
                                                    View<const double, 1> power, double at_zero) {
  Array<Amplitude, 3> spectrum(backend.exec,
                               {mesh.points[0], mesh.points[1], mesh.points[2] / 2 + 1});
  fill(backend, spectrum, Amplitude{0.0, 0.0});
  const View<Amplitude, 3> half = spectrum.view();
  for_each(backend, modes.size() + 1, [=] AMORPHA_HD(Index k) {
    const Mode h = k < modes.size() ? modes(k) : Mode{};
    const double value = (k < modes.size() ? power(k) : at_zero) * correction_of(corrections, h);
    if (h[2] >= 0) bin_of(half, mesh, h, 1).re = value;
    if (h[2] <= 0) bin_of(half, mesh, h, -1).re = value;
  });
  return spectrum;
}

template <class Backend>
Array<double, 1> SpectrumKernels<Backend>::interpolate(Backend backend, const Mesh& mesh,
                                                       View<const double, 3> grid, Pixels pixels) {
  Array<double, 1> values(backend.exec, {pixels.side() * pixels.side()});
  double* value = values.data();
  // The sums are even in r, so half of the pixels serve the rest.
  const Index last = values.size() - 1;
  const auto at_pixel = [=] AMORPHA_HD(Index k) {
    const Index line = k / pixels.side();
    Vector<3> r{};
    r[axes_of(pixels.plane)[0]] = static_cast<double>(line - pixels.half) * pixels.step;
    r[axes_of(pixels.plane)[1]] =
        static_cast<double>(k % pixels.side() - pixels.half) * pixels.step;
    const int width = mesh.window.width;
    std::array<std::array<double, max_window_width>, 3> window{{{1.0}}};
    std::array<int, 3> first{};
    for (int a = mesh.first_axis(); a < 3; ++a) {
      const double u = mesh.coordinate(r, a);
      first[a] = mesh.window.first_point(u);
      for (int t = 0; t < width; ++t) window[a][t] = mesh.window(first[a] + t - u);
    }
    double sum = 0.0;
    for (int s = 0; s < (mesh.dimension == 3 ? width : 1); ++s) {
      for (int t = 0; t < width; ++t) {
        const double* row = &grid(mesh.wrapped(first[0] + s, 0), mesh.wrapped(first[1] + t, 1), 0);
        double along = 0.0;
        for (int v = 0; v < width; ++v) along += window[2][v] * row[mesh.wrapped(first[2] + v, 2)];
        sum += window[0][s] * window[1][t] * along;
      }
    }
    value[k] = value[last - k] = sum;
  };
  for_each(backend, last / 2 + 1, at_pixel, 256);
  return values;
}

template <class Backend>
DensityModes SpectrumKernels<Backend>::unfold(Backend backend, const Mesh& mesh, Modes modes,
                                              View<const Amplitude, 1> amplitudes) {
  const Index count = modes.size();
  DensityModes result{Array<double, 2>(backend.exec, {2 * count, mesh.dimension}),
                      Array<std::complex<double>, 1>(backend.exec, {2 * count})};
  const View<double, 2> q = result.q.view();
  auto* parts = reinterpret_cast<double*>(result.amplitude.data());
  for_each(backend, 2 * count, [=] AMORPHA_HD(Index row) {
    const Index k = row < count ? count - 1 - row : row - count;
    const double sign = row < count ? -1.0 : 1.0;
    const Vector<3> wavevector = mesh.wavevector(modes(k));
    for (int a = 0; a < mesh.dimension; ++a) q(row, a) = sign * wavevector[a] + 0.0;
    parts[2 * row] = amplitudes(k).re;
    parts[2 * row + 1] = sign * amplitudes(k).im;
  });
  return result;
}

template <class Backend>
Index SpectrumKernels<Backend>::find_bad_weight(Backend backend, Weights weights, Index particles) {
  return find_first(backend, particles, [=] AMORPHA_HD(Index row) -> bool {
    return !(std::abs(weights(row)) < 1e100);
  });
}

}  // namespace amorpha::glass
