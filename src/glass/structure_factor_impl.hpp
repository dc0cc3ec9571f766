#pragma once

#include <amorpha/glass/structure_factor.hpp>

#include "core/histogram.hpp"
#include "glass/spectrum.hpp"

namespace amorpha::glass {

/// Shells (k, k + 1] · step, or pixels.
struct WavevectorBins {
  bool is_plane;
  Pixels pixels;  ///< For shells, `half` is their number.

  [[nodiscard]] AMORPHA_HD Index count() const {
    return is_plane ? pixels.side() * pixels.side() : pixels.half;
  }

  /// count() for a wavevector off the plane.
  [[nodiscard]] AMORPHA_HD Index of(const Vector<3>& q) const {
    if (!is_plane) {
      // The modes of a cubic cell often lie on an edge, and must not be split by rounding.
      const auto shell = static_cast<Index>(norm(q) / pixels.step * (1.0 - 1e-10));
      return shell < pixels.half ? shell : pixels.half - 1;
    }
    std::array<Index, 3> pixel{};
    for (int a = 0; a < 3; ++a) {
      pixel[a] = static_cast<Index>(std::rint(q[axes_of(pixels.plane)[a]] / pixels.step));
    }
    if (pixel[2] != 0) return count();
    return (pixel[0] + pixels.half) * pixels.side() + pixel[1] + pixels.half;
  }
};

template <class Backend>
struct StructureFactorKernels {
  using Amplitudes = View<const Amplitude, 1>;

  static Bins sort_modes(Backend backend, const Spectrum& spectrum, WavevectorBins bins);
  /// For each bin: the number of modes, and the sum of |q|.
  static std::vector<double> count_modes(Backend backend, const Spectrum& spectrum,
                                         const Bins& bins);
  /// For each bin: the sum of Re(a conj b).
  static std::vector<double> sum_overlaps(Backend backend, const Bins& bins, Amplitudes a,
                                          Amplitudes b);
  static Index find_bad_type(Backend backend, View<const std::int32_t, 1> types, int count);
};

template <class Backend>
Bins StructureFactorKernels<Backend>::sort_modes(Backend backend, const Spectrum& spectrum,
                                                 WavevectorBins bins) {
  const Mesh mesh = spectrum.mesh();
  const View<const Mode, 1> modes = spectrum.modes();
  return sort_into_bins(backend, modes.size(), bins.count(), [=] AMORPHA_HD(Index k) -> Index {
    return bins.of(mesh.wavevector(modes(k)));
  });
}

template <class Backend>
std::vector<double> StructureFactorKernels<Backend>::count_modes(Backend backend,
                                                                 const Spectrum& spectrum,
                                                                 const Bins& bins) {
  const Mesh mesh = spectrum.mesh();
  const View<const Mode, 1> modes = spectrum.modes();
  return sum_by_bin_to_host<2>(backend, bins,
                               [=] AMORPHA_HD(Index k, Index, std::array<double, 2> & sums) {
                                 sums[0] += 1.0;
                                 sums[1] += norm(mesh.wavevector(modes(k)));
                               });
}

template <class Backend>
std::vector<double> StructureFactorKernels<Backend>::sum_overlaps(Backend backend, const Bins& bins,
                                                                  Amplitudes a, Amplitudes b) {
  return sum_by_bin_to_host<1>(backend, bins,
                               [=] AMORPHA_HD(Index k, Index, std::array<double, 1> & sums) {
                                 sums[0] += overlap(a(k), b(k));
                               });
}

template <class Backend>
Index StructureFactorKernels<Backend>::find_bad_type(Backend backend,
                                                     View<const std::int32_t, 1> types, int count) {
  return find_first(backend, types.size(), [=] AMORPHA_HD(Index row) -> bool {
    return types(row) < 0 || types(row) >= count;
  });
}

}  // namespace amorpha::glass
