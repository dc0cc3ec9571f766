#pragma once

#include <amorpha/evolve/state.hpp>
#include <memory>

namespace amorpha::evolve::standard {

/// A link in the family tree. Only descendants hold it, so a line that dies out frees itself.
struct Descent {
  std::shared_ptr<const Descent> parent;
  Index generation = 0;
  std::vector<Mutation> mutations;
  std::unique_ptr<Genome> founder;

  ~Descent();
};

/// The links of a valid ancestry's clones.
[[nodiscard]] std::vector<std::shared_ptr<const Descent>> linked(const Ancestry& ancestry);

/// The reverse. The order of the ancestors follows from that of the clones.
[[nodiscard]] Ancestry listed(std::span<const Descent* const> clones, Drift drift);

}  // namespace amorpha::evolve::standard
