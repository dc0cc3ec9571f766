#pragma once

#include <amorpha/core/executor.hpp>
#include <amorpha/evolve/parameters.hpp>
#include <cmath>

namespace amorpha::evolve {

struct Founder {
  Genome genome;
  std::uint64_t draws = 0;  ///< Spent from the mutation stream of cell 0.
};

[[nodiscard]] inline bool beats(double error, double error_without_genes) {
  return std::round((error - error_without_genes) * 1e10) < 0;
}

/// With the standard target, a founder turns up every few million bits.
[[nodiscard]] Index most_attempts(Index length);
[[noreturn]] void give_up_search(std::uint32_t seed, Index length);

/// For each seed, the first random genome that does better than having no genes, under a reduced
/// rule set. The model is completed.
///
/// @throws InvalidArgument if a search gives up.
[[nodiscard]] std::vector<Founder> find_founders(const Executor& exec, const Parameters& parameters,
                                                 const std::vector<std::uint32_t>& seeds);

}  // namespace amorpha::evolve
