#pragma once

#include <amorpha/glass/relax.hpp>

#include "workflow/potential_input.hpp"

namespace amorpha::workflow {

/// The option "relax", which replaces each frame by its inherent structure before any analysis.
struct Relaxer {
  bool is_on = false;
  PotentialInput potential;
  glass::RelaxOptions options;

  void declare(Options& declared);

  /// The frame has all its particles, and stays on its device. Several threads may call it at once.
  void relax(const Executor& exec, io::Snapshot& frame) const;
};

}  // namespace amorpha::workflow
