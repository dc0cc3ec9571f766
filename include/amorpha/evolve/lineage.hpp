#pragma once

#include <amorpha/evolve/state.hpp>
#include <amorpha/evolve/statistics.hpp>

namespace amorpha::evolve {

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
  std::vector<Traits> traits;            ///< Of its ancestor in each generation, from 0.
  std::vector<Details> details;
};

/// Replays the ancestry of a cell's organism. Its earlier mutations are shared by all the living.
/// @throws InvalidArgument if the run did not record its tree.
[[nodiscard]] Lineage trace_lineage(const Executor& exec, const State& state, Index cell);

}  // namespace amorpha::evolve
