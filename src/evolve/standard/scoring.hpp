#pragma once

#include <amorpha/evolve/evaluate.hpp>

#include "evolve/standard/organism.hpp"
#include "evolve/standard/target.hpp"

namespace amorpha::evolve::standard {

/// From genes to the metabolic error, which depends only on the set of triangles. Keep one, to
/// reuse its room.
class Scoring {
 public:
  /// Takes the triangles of the functional genes, and gives a 64-bit digest of their set.
  std::uint64_t take(const Annotation& features);

  /// Of those last taken. With `shown`, also fills in its three curves.
  [[nodiscard]] double error(const Target& target, Evaluation* shown = nullptr);

 private:
  [[nodiscard]] double sampled_error(const Target& target, Evaluation* shown);

  std::vector<Triangle> triangles_;
  TriangleSum sum_;
};

/// evaluate(), for a completed model.
[[nodiscard]] Evaluation describe(const Genome& genome, const Model& model);

}  // namespace amorpha::evolve::standard
