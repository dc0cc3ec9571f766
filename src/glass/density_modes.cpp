#include "glass/spectrum.hpp"

namespace amorpha::glass {

DensityModes density_modes(const Executor& exec, const particles::Frame& frame,
                           View<const double, 1> weights, const ModeOptions& options) {
  constexpr std::string_view operation = "density_modes";
  check_mode_options(operation, options);
  check_sample(exec, frame, operation);
  check_periodic(operation, frame.cell);
  const Index n = frame.positions.size();
  check_weights(exec, {.values = weights}, n, operation, "weight");
  const Mesh mesh = choose_mesh(operation, frame.cell, n, options, lower_qmax);
  return with_spectrum(exec, operation, mesh, lower_qmax, [&](const Spectrum& spectrum) {
    return spectrum.unfolded(spectrum.amplitudes(frame.positions, {.values = weights}));
  });
}

}  // namespace amorpha::glass
