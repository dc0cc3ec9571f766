#pragma once

#include "evolve/standard/scoring.hpp"
#include "evolve/standard/splice.hpp"

namespace amorpha::evolve::standard {

struct Scored {
  Organism organism;
  std::uint64_t digest = 0;  ///< Of its triangles. Equal digests are taken for equal phenotypes.
  double error = 0.0;
};

/// Makes and scores organisms. Each thread keeps one, to reuse its room.
class Breeder {
 public:
  [[nodiscard]] static Breeder& of_this_thread();

  [[nodiscard]] Scored create(Bits bits, double w_max, const Target& target);

  /// `is_current` says whether the parent's error is against this target.
  [[nodiscard]] Scored breed(const Scored& parent, std::span<const Mutation> events, double w_max,
                             const Target& target, bool is_current = true);

  [[nodiscard]] double rescore(const Organism& organism, const Target& target);

 private:
  Splice splice_;
  Annotation found_;  ///< Organisms get copies, which have no spare room.
  Scoring scoring_;
};

}  // namespace amorpha::evolve::standard
