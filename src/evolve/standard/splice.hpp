#pragma once

#include <amorpha/evolve/mutation.hpp>

#include "evolve/standard/organism.hpp"

namespace amorpha::evolve::standard {

/// A stretch of one of the parent's strands. It does not cross the origin.
struct Piece {
  int strand;
  int position;
  int length;

  [[nodiscard]] Piece reversed(int parent_length) const {
    return {1 - strand, parent_length - position - length, length};
  }
};

/// The bits that an event adds to a genome of this length; negative for a removal.
[[nodiscard]] int length_change(const Mutation& mutation, int length);

/// @throws InvalidArgument unless the event fits a genome of this length.
void check_mutation(const Mutation& mutation, int length);

/// A child as a list of pieces of its parent. Events edit the list, and the bits are copied once.
class Splice {
 public:
  /// The parent must outlive the work on this child.
  void start(Strand parent);
  void apply(const Mutation& mutation);

  [[nodiscard]] int length() const { return length_; }
  [[nodiscard]] Bits bits() const;
  /// Empty if there were too many to keep track of.
  [[nodiscard]] std::span<const Piece> pieces() const;

 private:
  /// These add to `next_` a stretch of the child so far.
  void take(int begin, int end);
  void take_reversed(int begin, int end);
  void take_all_but(int begin, int end);
  void take_translocated(const Mutation& mutation);

  Strand source_{};
  Bits halfway_;  ///< The source, once the pieces were too many.
  int length_ = 0;
  std::vector<Piece> pieces_;
  std::vector<Piece> next_;
};

}  // namespace amorpha::evolve::standard
