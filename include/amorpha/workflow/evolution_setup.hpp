#pragma once

// How an evolution starts: from what the user chose to a population.

#include <amorpha/evolve/population.hpp>
#include <amorpha/io/evolution_checkpoint.hpp>
#include <amorpha/io/evolution_fasta.hpp>
#include <amorpha/io/evolution_input.hpp>
#include <map>

namespace amorpha::workflow {

/// What the user chose. Each choice that is set overrides `params`, and `settings` override those.
struct EvolutionChoices {
  std::optional<evolve::Rules> rules{};
  std::filesystem::path params{};  ///< A `param.in` file.
  std::optional<Index> width{};
  std::optional<Index> height{};
  std::optional<Index> genome_size{};
  std::optional<double> mutation_rate{};  ///< Of every kind that is not switched off.
  std::optional<double> w_max{};
  std::optional<double> k{};
  std::optional<std::vector<evolve::Gaussian>> gaussians{};
  std::optional<std::uint32_t> seed{};
  std::optional<Index> backup_step{};
  std::optional<Index> stats_step{};  ///< Of both the best and the mean.
  std::optional<bool> true_area{};
  std::optional<bool> record_tree{};
  std::vector<std::string> settings{};  ///< Further lines of such a file.
};

/// The settings of a new run, and any populations that it starts from.
struct EvolutionSetup {
  io::EvolutionSettings settings{};
  /// In place of a random founder, the population that the replicates continue. It has the
  /// parameters that it is to run with, but still its own grid.
  std::optional<evolve::State> origin{};
  std::vector<evolve::State> further_origins{};  ///< The replicates take all of them in turn.
  std::vector<std::string> origin_names{};       ///< For people: one for each, or one for all.
};

/// The settings with the choices applied. This and the next three throw FileError or FormatError
/// for a file, and InvalidArgument for a bad choice.
[[nodiscard]] io::EvolutionSettings with_choices(io::EvolutionSettings settings,
                                                 const EvolutionChoices& choices);

/// A new run from a random founder, or from clones of a wild type.
[[nodiscard]] EvolutionSetup new_setup(const EvolutionChoices& choices,
                                       std::optional<evolve::Genome> wild_type = {});

/// A new run that continues the organisms of some checkpoints. What is not chosen stays as in each
/// source, but for the seed: by default, that is drawn from the first source's seed and generation.
[[nodiscard]] EvolutionSetup branch_setup(const EvolutionChoices& choices,
                                          std::vector<io::EvolutionCheckpoint> sources);

/// A new run of these organisms. Its grid is by default theirs.
[[nodiscard]] EvolutionSetup population_setup(const EvolutionChoices& choices,
                                              std::vector<io::Organisms> populations);

/// The number of replicates: that asked for, or else one for each origin.
/// @throws InvalidArgument unless each origin gets as many.
[[nodiscard]] Index replicates_for(const EvolutionSetup& setup, std::optional<Index> asked);

/// The replicates from `first` on. Replicate r has the seed + r and, of n origins, number r mod n,
/// which it resamples with that seed if the grid has another size.
[[nodiscard]] evolve::Population make_population(const Executor& exec, const EvolutionSetup& setup,
                                                 Index first, Index count);

/// A checkpoint file itself or, in a job's folder, one replicate's checkpoint of a generation. The
/// defaults are the first replicate and its last generation.
///
/// @throws FileError or InvalidArgument if there is none.
[[nodiscard]] std::filesystem::path find_checkpoint(const std::filesystem::path& source,
                                                    std::optional<Index> replicate = {},
                                                    std::optional<Index> generation = {});

/// The folder of each replicate in a run's folder, by its number; or else `source` itself, as 0.
[[nodiscard]] std::map<Index, std::filesystem::path> replicate_sources(
    const std::filesystem::path& source);

/// A genome file as a population of one organism, with the defaults of `rules`.
[[nodiscard]] evolve::State read_organism(const std::filesystem::path& path,
                                          std::optional<evolve::Rules> rules = {});

}  // namespace amorpha::workflow
