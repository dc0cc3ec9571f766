#pragma once

#include <amorpha/evolve/parameters.hpp>

namespace amorpha::evolve {

inline constexpr Index max_generation = 1'000'000'000'000'000;

/// The original reduced programs' seed.
inline constexpr std::uint32_t default_seed = 566545665;

/// Where a changing target stands.
struct Drift {
  std::vector<double> offsets{};  ///< One for each Gaussian; empty before the first step.
  Index steps = 0;

  friend bool operator==(const Drift&, const Drift&) = default;
};

/// A founding genome, an organism at which surviving lines part, or a living one.
struct Ancestor {
  Index parent = -1;  ///< Its latest such ancestor, which is listed earlier; −1 for a founder.
  /// The generation of its birth. A founder is what organisms of generation 0 are copies of.
  Index generation = -1;
  std::string mutations{};  ///< Those since `parent`, packed. trace_lineage() lists them.

  friend bool operator==(const Ancestor&, const Ancestor&) = default;
};

/// The first of the packed mutations that all the living share, if a checkpoint was read without
/// the file that holds them. Only a lineage needs them.
struct TrunkGap {
  std::uint64_t bytes = 0;
  std::uint32_t checksum = 0;

  friend bool operator==(const TrunkGap&, const TrunkGap&) = default;
};

/// The part of the family tree that leads to the living.
struct Ancestry {
  std::vector<Genome> founders{};
  /// First one for each founder, and last one for each cell.
  std::vector<Ancestor> ancestors{};
  Drift drift{};  ///< At generation 0.
  /// Lines that meet before this generation may in truth part later than their ancestor says. It
  /// is 0, unless the run comes from a checkpoint of version 1.
  Index exact_from = 0;
  TrunkGap gap{};

  friend bool operator==(const Ancestry&, const Ancestry&) = default;
};

/// One replicate between two generations, on the host. It continues alike on any device.
struct State {
  Parameters parameters;
  std::uint32_t seed = default_seed;
  Index generation = 0;
  std::vector<Genome> genomes;             ///< One for each clone.
  std::vector<std::int32_t> cells;         ///< Each cell's index into `genomes`.
  std::vector<std::uint64_t> draw_counts;  ///< Each cell's for selection, then for mutation.
  Drift drift{};
  Ancestry ancestry{};  ///< Empty without StandardOptions::record_tree.

  friend bool operator==(const State&, const State&) = default;
};

/// Checks a state, such as one that was read or edited.
/// @throws InvalidArgument if its parts do not fit together.
void validate(const State& state);

/// The model that scores this generation: its Gaussians have their offsets.
[[nodiscard]] Model current_model(const State& state);

/// Generation 0, with a wild type in every cell. Its size replaces `genome_size`.
/// @throws InvalidArgument for bad parameters, or a genome outside their limits of length.
[[nodiscard]] State clones_of(Genome wild_type, Parameters parameters, std::uint32_t seed);

/// Generation 0 of a new run, whose founders are the organisms of `origin`. A changing target
/// goes on from where it stands, unless its Gaussians or what varies in them have changed. A grid
/// of another size gets each organism equally often, give or take one, as drawn from the seed.
///
/// @throws InvalidArgument, also if the rules differ.
[[nodiscard]] State branched(State origin, Parameters parameters, std::uint32_t seed);

}  // namespace amorpha::evolve
