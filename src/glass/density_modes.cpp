#include "glass/workload.hpp"

namespace amorpha::glass {

DensityModes density_modes(const Executor& exec, const particles::Frame& frame,
                           View<const double, 1> weights, const ModeOptions& options) {
  constexpr std::string_view operation = "density_modes";
  check_mode_options(operation, options);
  check_sample(exec, frame, operation);
  check_periodic(operation, frame.cell);
  const Index n = frame.positions.size();
  check_weights(exec, {.values = weights}, n, operation, "weight");
  const double result_bytes = 2.0 * (sizeof(Amplitude) + 8.0 * frame.cell.dimension);
  const Workload workload{frame.cell, n, options, {.after_grid = sizeof(Amplitude) + result_bytes}};
  DensityModes modes;
  with_spectrum(
      exec, operation, workload, lower_qmax(exec, workload), [&](const Spectrum& spectrum) {
        modes = spectrum.unfolded(spectrum.amplitudes(frame.positions, {.values = weights}));
      });
  return modes;
}

}  // namespace amorpha::glass
