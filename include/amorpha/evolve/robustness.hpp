#pragma once

#include <amorpha/core/executor.hpp>
#include <amorpha/evolve/state.hpp>

namespace amorpha::evolve {

inline constexpr Index max_offspring = 100'000'000;

/// Errors that differ by no more than this count as equal.
inline constexpr double neutral_margin = 1e-14;

/// Shares of the offspring, by their error against their parent's. The first three sum to 1.
struct Outcomes {
  double better = 0.0;
  double neutral = 0.0;
  double worse = 0.0;
  double unmutated = 0.0;  ///< A part of `neutral`: no event was drawn, or each was dropped.
  double mean_error_change = 0.0;
};

/// The names of the numbers in Outcomes, in order.
inline constexpr auto outcome_names = std::to_array<std::string_view>(
    {"better", "neutral", "worse", "unmutated", "mean_error_change"});

/// What mutations do to the offspring of one genome.
struct Robustness {
  Outcomes replication;                          ///< At the parameters' rates.
  std::array<Outcomes, mutation_kinds> by_kind;  ///< With one event, by MutationKind.
};

/// Scores so many offspring of a genome against their parent: once for whole replications, and once
/// for each kind of event.
///
/// @throws InvalidArgument for bad parameters, rules other than aevol5, or `offspring` outside 1 to
///   `max_offspring`.
[[nodiscard]] Robustness measure_robustness(const Executor& exec, const Genome& genome,
                                            const Parameters& parameters, Index offspring = 1000,
                                            std::uint32_t seed = default_seed);

}  // namespace amorpha::evolve
