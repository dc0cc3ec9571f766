#pragma once

#include <amorpha/evolve/model.hpp>
#include <amorpha/evolve/mutation.hpp>

namespace amorpha::evolve {

/// The most cells in all replicates together.
inline constexpr Index max_organisms = 1'000'000'000;
inline constexpr Index max_indel_limit = 10'000;
inline constexpr Index max_patch_side = 1000;

/// The cells whose organisms compete for a cell: a patch around it, or all. A side of n cells
/// starts (n − 1) / 2 before it, and one longer than the grid meets some cells twice.
struct Scope {
  bool global = false;
  Index width = 3;
  Index height = 3;

  friend bool operator==(const Scope&, const Scope&) = default;
};

/// How a cell weighs its n candidates. The ranks r run from 0, the worst, to n − 1.
enum class Selection : std::uint8_t {
  fitness_proportionate,  ///< As exp(−k · error).
  linear_ranking,         ///< As 2 − k + 2 r (k − 1) / (n − 1), for k from 1 to 2.
  exponential_ranking,    ///< As k^(n − 1 − r), for k between 0 and 1.
  fittest,                ///< The highest rank alone.
};

/// How the target changes. Before each generation, an offset δ of each Gaussian becomes
/// δ (1 − 1/τ) + (σ/τ) √(2τ − 1) Z, with Z standard normal.
struct Variation {
  enum class Of : std::uint8_t { nothing, centers, heights };

  Of of = Of::nothing;
  double sigma = 0.0;
  double tau = 1.0;
  std::uint32_t seed = 0;  ///< Replicates share it, and so meet the same targets.

  friend bool operator==(const Variation&, const Variation&) = default;
};

/// What only aevol5 has.
struct StandardOptions {
  /// By MutationKind. One that is not set is Parameters::mutation_rate.
  std::array<std::optional<double>, mutation_kinds> rates{};
  Index max_indel_size = 6;
  Index min_length = 10;          ///< A removal that would leave fewer bits is dropped.
  Index max_length = 10'000'000;  ///< So is an addition that would give more.
  Selection selection = Selection::fitness_proportionate;
  bool well_mixed = false;  ///< Whether the grid is shuffled after each generation.
  Index swaps = 0;          ///< If not, so many random pairs of cells trade organisms.
  Variation variation{};
  std::uint32_t mutation_seed = 0;  ///< Joins the seed in the key of the mutations' streams.
  bool record_tree = false;         ///< Keeps the ancestry of the living, for trace_lineage().
  bool more_stats = false;          ///< Also averages Details::outside, which takes time.
  Scope scope{};

  friend bool operator==(const StandardOptions&, const StandardOptions&) = default;
};

/// All that defines a run but its seed. Cell (x, y) has the index x · height + y.
struct Parameters {
  Model model;
  Index width = 32;
  Index height = 32;
  Index genome_size = 5000;     ///< In bits; under aevol5, those of the founder.
  double mutation_rate = 1e-5;  ///< Events of each kind, for each bit and generation.
  StandardOptions standard{};

  friend bool operator==(const Parameters&, const Parameters&) = default;
};

/// The parameters with their defaults filled in, also the model's. Under ranked selection, k
/// defaults to 0.998.
/// @throws InvalidArgument if a value is out of range.
[[nodiscard]] Parameters completed(Parameters parameters, Index replicates = 1);

}  // namespace amorpha::evolve
