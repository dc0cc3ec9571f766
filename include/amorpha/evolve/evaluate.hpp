#pragma once

#include <amorpha/core/executor.hpp>
#include <amorpha/evolve/genome.hpp>
#include <amorpha/evolve/model.hpp>

namespace amorpha::evolve {

/// A transcript of a genome. Positions and lengths are in bits.
struct Rna {
  int strand = 0;           ///< Strand 1, the reverse complement, is read towards lower positions.
  int promoter = 0;         ///< Its position; the transcript starts 22 bits further on.
  int length = 0;           ///< Of the transcript, with its terminator; −1 if the strand has none.
  double expression = 0.0;  ///< 1 − mismatches / 5.
  bool coding = false;      ///< Whether it carries a gene, functional or not.
};

/// A gene's triangle has its apex at m, half-base w and signed height h · concentration.
struct Protein {
  int strand = 0;
  int position = 0;  ///< Of the Shine-Dalgarno motif.
  int codons = 0;    ///< Those read, which the rule set may cap.
  double m = 0.0;
  double w = 0.0;
  double h = 0.0;
  double concentration = 0.0;  ///< The summed expression of the RNAs that carry the gene.
  bool functional = false;
};

/// What one genome expresses, and how close that comes to the target.
struct Evaluation {
  std::vector<Rna> rnas;          ///< By strand, and along it.
  std::vector<Protein> proteins;  ///< In order of discovery.
  std::vector<double> x;          ///< Where the next two are given.
  std::vector<double> phenotype;
  std::vector<double> target;
  double metabolic_error = 0.0;
  double fitness = 0.0;
};

/// Transcribes, translates and scores one genome, on the executor's device.
///
/// @throws InvalidArgument if the model is invalid, or does not suit the genome or the device.
[[nodiscard]] Evaluation evaluate(const Executor& exec, const Genome& genome, const Model& model);

}  // namespace amorpha::evolve
