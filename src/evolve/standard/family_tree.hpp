#pragma once

#include <amorpha/core/view.hpp>
#include <amorpha/evolve/state.hpp>
#include <functional>

#include "evolve/standard/birth.hpp"

namespace amorpha::evolve::standard {

/// Keeps one replicate's Ancestry up to date, on the host, from its logs of births.
class FamilyTree {
 public:
  using EventsOf = std::function<std::vector<Mutation>(const Birth&)>;

  /// Starts from a valid state. If that records no tree, add() does nothing and ancestry() is
  /// empty.
  explicit FamilyTree(const State& state);

  /// Takes the next generations, as (generations, cells). `events_of` is called only for births
  /// with events on the lines that survive them all, from the oldest on. The time is linear in the
  /// cells and in the births on those lines. If it throws, the tree is unchanged.
  void add(View<const Birth, 2> births, const EventsOf& events_of);

  /// The same, however the generations were split between calls and checkpoints.
  [[nodiscard]] Ancestry ancestry() const;

 private:
  void grow(View<const Birth, 2> births, const EventsOf& events_of);

  Ancestry tree_;
  Index cells_;
};

}  // namespace amorpha::evolve::standard
