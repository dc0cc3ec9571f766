#pragma once

#include <amorpha/evolve/model.hpp>

namespace amorpha::evolve {

/// Every place where the reduced rule sets differ. aevol5 has the defaults, and for its sampled
/// flavour the two that concern the phenotype.
struct RuleSet {
  double default_w_max;
  double default_k;
  int max_codons = 0;  ///< Later codons of a gene are not read.
  int transcript_origin =
      0;  ///< A transcript's length wraps as if it began this many bits earlier.
  bool clamps_corners = false;  ///< A triangle that overhangs the axis is squeezed, and not cut.
  bool sums_trapezoids =
      false;               ///< The error is a trapezoid sum, and not the mean over the samples.
  int draws_per_flip = 0;  ///< The last is the position, and any other is unused.
  bool freezes_first_cell = false;  ///< Cell 0 makes its draws, but keeps the founder.
};

[[nodiscard]] RuleSet rule_set(Rules rules);

/// @throws InvalidArgument unless the rules are defined for it.
void require_genome_size(Rules rules, Index size);

[[nodiscard]] double gaussian_sum(const std::vector<Gaussian>& gaussians, double x);

}  // namespace amorpha::evolve
