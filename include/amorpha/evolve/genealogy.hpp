#pragma once

#include <amorpha/evolve/state.hpp>

namespace amorpha::evolve {

/// How the organisms of some cells are related. Its nodes are those organisms, in their order, and
/// then the ancestors at which their lines meet, from the latest back.
struct Genealogy {
  Index generation = 0;  ///< That of the organisms.
  /// How many generations back their lines are known: `generation`, unless the run comes from a
  /// checkpoint of version 1. Lines that have not met by then end in separate roots.
  Index horizon = 0;
  std::vector<Index> cells;
  std::vector<Index> parents;  ///< Of each node, and later in the list; −1 for a root.
  std::vector<Index> ages;     ///< Generations since each node's birth.
};

/// Follows the organisms of these cells back through the run's family tree.
/// @throws InvalidArgument if the run did not record its tree, or a cell is repeated or absent.
[[nodiscard]] Genealogy trace_genealogy(const State& state, std::span<const Index> cells);

/// Draws so many different cells in ascending order, with every such set equally likely.
/// @throws InvalidArgument unless there are 1 to all of them.
[[nodiscard]] std::vector<Index> sample_cells(const State& state, Index count,
                                              std::uint32_t seed = default_seed);

/// An ancestor at which lines meet.
struct Coalescence {
  Index generation = 0;
  Index generations_ago = 0;
  Index lines = 0;       ///< That meet here.
  Index cells = 0;       ///< Of the genealogy's, those that descend from it.
  Index lines_left = 0;  ///< After this coalescence and those listed before it.
};

/// The ancestors at which lines meet, from the latest back. If the last leaves one line, it is the
/// most recent common ancestor.
[[nodiscard]] std::vector<Coalescence> coalescences(const Genealogy& genealogy);

/// The tree in Newick format, with a line for each root. Tips are named as `cell12`, and lengths
/// are in generations. If there are several roots, each has a branch back to the horizon.
[[nodiscard]] std::string newick(const Genealogy& genealogy);

}  // namespace amorpha::evolve
