#pragma once

#include <amorpha/evolve/model.hpp>

namespace amorpha::evolve {

/// Every place where the rule sets differ.
struct RuleSet {
  double default_w_max;
  double default_k;
  int max_codons;           ///< Later codons of a gene are not read.
  int transcript_origin;    ///< A transcript's length wraps as if it began this many bits earlier.
  bool clamps_corners;      ///< A triangle that overhangs the axis is squeezed, and not cut.
  bool sums_trapezoids;     ///< The error is a trapezoid sum, and not the mean over the samples.
  int draws_per_flip;       ///< The last is the position, and any other is unused.
  bool freezes_first_cell;  ///< Cell 0 makes its draws, but keeps the founder.
};

[[nodiscard]] RuleSet rule_set(Rules rules);

}  // namespace amorpha::evolve
