#pragma once

#include <amorpha/evolve/robustness.hpp>
#include <amorpha/evolve/statistics.hpp>

namespace amorpha::evolve {

/// A mutation on the line of descent of an organism.
struct FixedMutation {
  Index generation = 0;
  Mutation mutation;
  Index genome_size = 0;      ///< Just before it.
  double error_change = 0.0;  ///< Its own, against the target of its generation.
};

/// The line of descent of one organism.
struct Lineage {
  Genome founder;
  std::vector<FixedMutation> mutations;  ///< In order, they turn the founder into the organism.
  std::vector<Traits> traits;            ///< Of its ancestor in each of `generations`.
  std::vector<Details> details;
  std::vector<Index> generations;  ///< The multiples of `every` from 0, and the last.
};

/// Replays the ancestry of a cell's organism. Its earlier mutations are shared by all the living.
/// @throws InvalidArgument if the run did not record its tree, or that has a gap.
[[nodiscard]] Lineage trace_lineage(const Executor& exec, const State& state, Index cell,
                                    Index every = 1);

/// Which ancestors are measured, and with how many offspring each.
struct LineageRobustnessOptions {
  std::optional<Index> every{};  ///< By default the least power of 10 that makes at most 100 steps.
  Index offspring = 1000;
  std::uint32_t seed = default_seed;  ///< Generation t has (seed + t) mod 2³².
};

/// The robustness of one ancestor in each of `generations`.
struct LineageRobustness {
  std::vector<Index> generations;  ///< The multiples of `every` from 0, and the last.
  std::vector<Robustness> ancestors;
};

/// measure_robustness() of a cell's ancestors, each against the target of its own generation.
/// @throws InvalidArgument, as trace_lineage() does.
[[nodiscard]] LineageRobustness measure_lineage_robustness(const Executor& exec, const State& state,
                                                           Index cell,
                                                           const LineageRobustnessOptions& options);

}  // namespace amorpha::evolve
