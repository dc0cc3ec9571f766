#pragma once

// The text files that an evolution starts from. docs/aevol.md describes them.

#include <amorpha/io/evolution_checkpoint.hpp>
#include <filesystem>

namespace amorpha::io {

/// What a parameter file can set.
struct EvolutionSettings {
  evolve::Parameters parameters{};
  std::uint32_t seed = evolve::default_seed;
  Index backup_step = 1000;  ///< With 0, only the start and the end are saved.
  /// For the user: each line that was accepted, but has no effect or not all of it.
  std::vector<std::string> warnings{};
  StatisticsSteps statistics{};
  bool states_grid = false;  ///< Whether a line has given the size of the population.
};

/// What Aevol 5 takes for the keywords that a file leaves out. There is no Gaussian.
[[nodiscard]] EvolutionSettings aevol_defaults();

/// Applies a `param.in` file to `base`, whose Gaussians give way to any that it has. Without
/// `base`, what it leaves out has the default of the version that it is written for.
///
/// @throws FileError; FormatError, with every line whose keyword or value is not supported.
[[nodiscard]] EvolutionSettings read_parameters(const std::filesystem::path& path,
                                                std::optional<EvolutionSettings> base = {});

/// Applies further lines, which messages call `name`. Their Gaussians join those of `settings`.
[[nodiscard]] EvolutionSettings parse_parameters(std::string_view text, std::string_view name,
                                                 EvolutionSettings settings = aevol_defaults());

/// Sets the rate of each kind of mutation that is on. Where all are off, those that have no rate of
/// their own come on. @throws InvalidArgument if that sets none.
void set_mutation_rate(evolve::Parameters& parameters, double rate);

/// Every setting, as the keywords (in capitals) and values of a parameter file. Only
/// ENV_ADD_GAUSSIAN repeats. A kind of mutation that has no pair has the MUTATION_RATE.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> parameter_values(
    const EvolutionSettings& settings);

/// The parameter_values() as a file, which read_parameters() reads back to the same settings, once
/// completed.
[[nodiscard]] std::string parameter_text(const EvolutionSettings& settings);

/// Reads one genome as the digits 0 and 1, on one line or wrapped; plain or compressed.
/// @throws FileError, FormatError
[[nodiscard]] evolve::Genome read_genome(const std::filesystem::path& path);

}  // namespace amorpha::io
