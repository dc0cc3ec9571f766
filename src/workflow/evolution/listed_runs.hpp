#pragma once

// The runs that a table gathers, and the settings that tell them apart.

#include <amorpha/evolve/parameters.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <amorpha/workflow/results.hpp>

#include "workflow/evolution/conditions_file.hpp"
#include "workflow/evolution/run_folder.hpp"

namespace amorpha::workflow {

struct ListedRun {
  RunFolder folder;
  Index replicate = 0;
  std::filesystem::path sweep{};  ///< Empty if it belongs to none.
  KeywordValues varied{};         ///< By that sweep, as typed.
  KeywordValues settings{};       ///< From its checkpoint. list_runs() leaves them empty.
  Index seed = 0;                 ///< Also from there.
};

/// Each run once, in the order of the sources, their conditions and their replicates.
/// @throws FileError if a source holds no run.
[[nodiscard]] std::vector<ListedRun> list_runs(const std::vector<std::filesystem::path>& sources,
                                               const Reporter& reporter);

/// For each run, the place of the first that has its settings, its seed and its start, and so its
/// whole history. The runs have their `settings`.
[[nodiscard]] std::vector<std::size_t> first_twins(const std::vector<ListedRun>& runs,
                                                   const Reporter& reporter);

/// False if the run is known not to have this value of a varied keyword.
[[nodiscard]] bool can_have_value(const RunFolder& folder, const io::EvolutionCheckpoint& run,
                                  const std::string& keyword, const std::string& value);

/// The settings that shape the evolution, each keyword once. Every kind of mutation has its rate,
/// and there is a MUTATION_RATE if those that are on share one.
[[nodiscard]] KeywordValues settings_that_matter(const evolve::Parameters& parameters);

/// With a row for each run: the varied keywords, and the other settings that differ, unless they
/// only repeat those. A column holds numbers if all its values are.
[[nodiscard]] std::vector<Table::Column> distinguishing_columns(const std::vector<ListedRun>& runs);

}  // namespace amorpha::workflow
