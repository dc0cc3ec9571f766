#pragma once

#include <amorpha/glass/relax.hpp>
#include <atomic>

#include "workflow/potential_input.hpp"

namespace amorpha::workflow {

/// The option "relax", which replaces each frame by its inherent structure before any analysis.
struct Relaxer {
  bool is_on = false;
  bool follows_selection = false;  ///< It gets only the particles of the selected types.
  PotentialInput potential;
  glass::RelaxOptions options;
  std::function<void(const std::string&)> warn = Reporter{}.warn;

  void declare(Options& declared);

  /// The frame stays on its device. Several threads may call it at once.
  void relax(const Executor& exec, io::Snapshot& frame) const;

 private:
  mutable std::atomic<bool> has_warned_ = false;
};

}  // namespace amorpha::workflow
