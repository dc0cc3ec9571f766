#pragma once

#include <amorpha/evolve/population.hpp>

namespace amorpha::evolve {

struct Founder {
  Genome genome;
  std::uint64_t draws = 0;  ///< Spent from the mutation stream of cell 0.
};

/// For each seed, the first random genome that does better than having no genes. The model is
/// completed.
///
/// @throws InvalidArgument if a search gives up.
[[nodiscard]] std::vector<Founder> find_founders(const Executor& exec, const Parameters& parameters,
                                                 const std::vector<std::uint32_t>& seeds);

}  // namespace amorpha::evolve
