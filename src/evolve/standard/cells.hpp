#pragma once

#include <amorpha/evolve/state.hpp>

#include "evolve/standard/nursery.hpp"
#include "evolve/standard/world.hpp"

namespace amorpha::evolve::standard {

/// Owns the arrays of a World and its organisms, on one device.
class Cells {
 public:
  /// `kinds` are completed parameters with one grid, which are all that its replicates will have.
  Cells(const Executor& exec, std::span<const Parameters> kinds, Index replicates);

  /// Where the conditions go, at most one for each replicate.
  [[nodiscard]] Condition* conditions() { return conditions_.data(); }

  /// Takes the genomes, the cells and the draw counts.
  void load(const Executor& stoppable, int replicate, int condition, const State& state);
  /// Gives them back. Several threads may call this at once.
  void save(int replicate, Index generation, State& state) const;

  /// Replaces the living by their children. If it throws, they stay. `births` may be null.
  void advance(const Executor& stoppable, Index generation, Tally* tallies, Birth* births);
  void tally_living(Tally* tallies);

  [[nodiscard]] const double* errors() const { return world_.living.errors; }
  [[nodiscard]] std::vector<std::uint64_t> mutation_draws() const;

 private:
  template <class T>
  [[nodiscard]] T* by_cell(bool is_needed = true);

  Executor exec_;
  int count_;  ///< Of all replicates' cells.
  bool has_moving_target_ = false;
  bool ranks_globally_ = false;
  bool has_stale_heirs_ = false;
  Nursery nursery_{exec_};
  std::vector<Buffer> buffers_;
  Array<Condition, 1> conditions_;
  Array<Replicate, 1> about_;
  Array<TileSum, 1> tile_sums_;
  Array<std::uint64_t, 1> memo_;
  std::uint64_t* selection_draws_ = nullptr;
  World world_{};
  Brood brood_;
};

}  // namespace amorpha::evolve::standard
