#include "evolve/standard/drift.hpp"

#include <amorpha/random/distributions.hpp>

#include "random/threefry.hpp"

namespace amorpha::evolve::standard {

Drift advanced(const Parameters& parameters, Drift drift) {
  const auto& [of, sigma, tau, seed] = parameters.standard.variation;
  if (of == Variation::Of::nothing) return drift;
  drift.offsets.resize(parameters.model.gaussians.size());
  std::uint64_t number = std::uint64_t{1}
                         << 63;  // No cell's stream has it, even if the seeds agree.
  for (double& offset : drift.offsets) {
    random::InlineStream stream{seed, number++, 2 * static_cast<std::uint64_t>(drift.steps)};
    offset =
        offset * (1 - 1 / tau) + (sigma / tau) * std::sqrt(2 * tau - 1) * random::normal(stream);
  }
  ++drift.steps;
  return drift;
}

Model drifted(const Parameters& parameters, const Drift& drift) {
  Model model = parameters.model;
  const bool moves_centers = parameters.standard.variation.of == Variation::Of::centers;
  for (std::size_t i = 0; i < drift.offsets.size(); ++i) {
    (moves_centers ? model.gaussians[i].center : model.gaussians[i].height) += drift.offsets[i];
  }
  return model;
}

}  // namespace amorpha::evolve::standard
