#pragma once

// What the folder of an evolution job holds. docs/evolution.md gives its layout.

#include <amorpha/io/evolution_checkpoint.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace amorpha::workflow {

/// The generation at which the job in this folder was to end, unless it got there.
/// @throws FormatError if the record of that is damaged.
[[nodiscard]] std::optional<Index> planned_end(const std::filesystem::path& folder);

/// How many replicates a job's folder holds; 1 for a single run or a file.
[[nodiscard]] Index count_replicates(const std::filesystem::path& source);

/// Keeps an output from harming a run.
/// @throws UsageError if writing `output` would replace a checkpoint, or take the place of another
///   file that some run or sweep keeps.
void protect_run_files(const std::filesystem::path& output);

/// Keeps an output from replacing a file that is not empty.
/// @throws FileError, which names --overwrite, if writing `output` would replace any content.
void require_new_file(const std::filesystem::path& output);

/// A checkpoint that could be read, and where it was found.
struct SoundCheckpoint {
  std::filesystem::path path;
  io::EvolutionCheckpoint content;
  /// One for each later checkpoint that is damaged, and one if the tree has a gap.
  std::vector<std::string> warnings;
};

/// Reads what find_checkpoint() finds. In a folder, and without a generation, a damaged checkpoint
/// gives way to the one before it.
///
/// @throws FormatError if none is sound; otherwise as find_checkpoint() does.
[[nodiscard]] SoundCheckpoint read_sound_checkpoint(const std::filesystem::path& source,
                                                    std::optional<Index> replicate = {},
                                                    std::optional<Index> generation = {});

}  // namespace amorpha::workflow
