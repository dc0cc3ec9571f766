#pragma once

// All that runs on a device. Pointers are to that device's memory.

#include "core/backend.hpp"
#include "evolve/reduced/tally.hpp"

namespace amorpha::evolve {

/// A random genome: the next draws of this stream.
using Candidate = InlineStream;

template <class Backend>
struct Kernels {
  /// Fills the first `count` slots with the genomes of the candidates.
  static void draw_genomes(Backend backend, const Candidate* candidates, Slots slots, Index count);

  /// Scores the slots from `first` on. If `phenotype` is not null, `count` is 1 and it gets that
  /// genome's.
  static void score_genomes(Backend backend, const Scorer& scorer, Slots slots, Index first,
                            Index count, double* phenotype);

  /// Lists as many RNAs and proteins as the strand's score has counted.
  static void list_features(Backend backend, const Scorer& scorer, Strand strand, Rna* rnas,
                            Protein* proteins);

  /// Copies the listed slots' genomes into a row.
  static void gather_genomes(Backend backend, Slots slots, const std::int32_t* listed, Index count,
                             Word* words);
  static void gather_errors(Backend backend, const World& world, double* errors);

  /// Runs some generations and writes their (generations, replicates) statistics.
  static void advance(Backend backend, World& world, int generations, Statistics* statistics);
};

extern template struct Kernels<Cpu>;
extern template struct Kernels<Cuda>;

/// Calls `run(kernels, backend)` for the executor's device.
template <class Run>
void with_kernels(const Executor& exec, Run run) {
  dispatch(exec, [&]<class Backend>(Backend backend) { run(Kernels<Backend>{}, backend); });
}

}  // namespace amorpha::evolve
