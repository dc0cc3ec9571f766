#include <amorpha/fft/transform.hpp>

#include "core/cpu_backend.hpp"
#include "glass/spectrum_impl.hpp"

namespace amorpha::glass {

extern template struct SpectrumKernels<Cuda>;

namespace {

fft::Output as_half_spectrum(Array<Amplitude, 3>& half) {
  const View<Amplitude, 3> view = half.view();
  return View<std::complex<double>, 3>(reinterpret_cast<std::complex<double>*>(view.data()),
                                       view.shape(), view.strides(), view.device());
}

}  // namespace

Spectrum::Spectrum(const Executor& exec, const Mesh& mesh) : exec_(exec), mesh_(mesh) {
  dispatch(exec, [&]<class Backend>(Backend backend) {
    modes_ = SpectrumKernels<Backend>::list_modes(backend, mesh);
    corrections_ = SpectrumKernels<Backend>::list_corrections(backend, mesh);
  });
}

Array<Amplitude, 1> Spectrum::amplitudes(const particles::Positions& positions,
                                         const Weights& weights) const {
  const Index layers = mesh_.points[0];
  const Index rows = mesh_.points[1];
  const Index length = mesh_.points[2];
  const fft::Transform transform(fft::Kernel::r2c, fft::Direction::forward, {layers, rows, length});
  return dispatch(exec_, [&]<class Backend>(Backend backend) {
    Array<double, 2> grid = SpectrumKernels<Backend>::spread(backend, mesh_, positions, weights);
    const Index pitch = grid.view().strides()[0];
    Array<Amplitude, 3> half(exec_, {layers, rows, length / 2 + 1});
    transform.apply(exec_,
                    View<double, 3>(grid.data(), {layers, rows, length},
                                    {rows * pitch, pitch, sizeof(double)}, grid.device()),
                    as_half_spectrum(half));
    grid = {};
    return SpectrumKernels<Backend>::pick(backend, mesh_, modes(), corrections_.view(),
                                          half.view());
  });
}

Array<double, 1> Spectrum::cosine_sums(View<const double, 1> power, double at_zero,
                                       const Pixels& pixels) const {
  return dispatch(exec_, [&]<class Backend>(Backend backend) {
    Array<Amplitude, 3> half = SpectrumKernels<Backend>::place(backend, mesh_, modes(),
                                                               corrections_.view(), power, at_zero);
    Array<double, 3> grid(exec_, {mesh_.points[0], mesh_.points[1], mesh_.points[2]});
    const fft::Output spectrum = as_half_spectrum(half);
    fft::Transform(fft::Kernel::c2r, fft::Direction::inverse, spectrum.shape,
                   {.norm = fft::Norm::forward})
        .apply(exec_, spectrum, grid.view());
    return SpectrumKernels<Backend>::interpolate(backend, mesh_, grid.view(), pixels);
  });
}

DensityModes Spectrum::unfolded(const Array<Amplitude, 1>& amplitudes) const {
  return dispatch(exec_, [&]<class Backend>(Backend backend) {
    return SpectrumKernels<Backend>::unfold(backend, mesh_, modes(), amplitudes.view());
  });
}

void check_weights(const Executor& exec, const Weights& weights, Index particles,
                   std::string_view operation, std::string_view name) {
  const auto check_view = [&](const auto& view, std::string_view what) {
    require(view.empty() || view.size() == particles, operation, ": there are ", particles,
            " particles, but ", view.size(), " ", what);
    require_on_device(exec, view, operation, concat("the ", what));
  };
  check_view(weights.values, concat(name, "s"));
  check_view(weights.selected, "selection flags");
  if (weights.values.empty()) return;
  const Index bad = dispatch(exec, [&]<class Backend>(Backend backend) {
    return SpectrumKernels<Backend>::find_bad_weight(backend, weights, particles);
  });
  require(bad == particles, operation, ": the ", name, " in row ", bad,
          " is not finite, or lies beyond 1e100");
}

}  // namespace amorpha::glass
