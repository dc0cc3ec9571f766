#pragma once

#include <amorpha/evolve/parameters.hpp>

#include "random/threefry.hpp"

namespace amorpha::evolve::standard {

using random::InlineStream;

/// Draws the events of a birth. They depend on the genome only through its length.
class Mutator {
 public:
  explicit Mutator(const Parameters& parameters);

  /// Replaces `events` by those of one replication: rearrangements, and then local mutations.
  void replicate(int length, InlineStream& stream, std::vector<Mutation>& events) const;

  /// Draws one event. Unless it is void or breaks a limit, it joins `events` and moves `length` on.
  void draw(MutationKind kind, int& length, InlineStream& stream,
            std::vector<Mutation>& events) const;

 private:
  std::array<double, mutation_kinds> hazards_{};  ///< −ln(1 − rate).
  int max_indel_size_;
  int min_length_;
  int max_length_;
};

}  // namespace amorpha::evolve::standard
