#pragma once

#include "workflow/analyses/solids.hpp"

namespace amorpha::workflow {

/// The options of `amorpha moduli`, which docs/elasticity.md describes.
struct ModuliOptions {
  PotentialInput potential;
  glass::ElasticOptions elastic;  ///< Its force tolerance is also the goal of `relax`.
  bool relax = false;
  Index modes = 0;
  Masses masses;
  /// The ids of a pair, or of one particle, whose partner is then the nearest that it touches.
  std::vector<Index> dipole;

  void declare(Options& options);

  /// There is a dipole. @throws InvalidArgument if the frame lacks one of its ids.
  [[nodiscard]] glass::Dipole dipole_rows(const io::Snapshot& frame) const;
};

}  // namespace amorpha::workflow
