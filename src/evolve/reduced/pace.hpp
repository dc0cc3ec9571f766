#pragma once

#include <amorpha/evolve/population.hpp>

namespace amorpha::evolve {

/// Roughly the seconds that a generation of all replicates takes. No result depends on these.
[[nodiscard]] double cpu_generation_seconds(const Parameters& parameters, Index replicates,
                                            int threads);
[[nodiscard]] double gpu_generation_seconds(const Parameters& parameters, Index replicates);

}  // namespace amorpha::evolve
