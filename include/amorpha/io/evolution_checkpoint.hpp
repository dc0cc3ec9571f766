#pragma once

#include <amorpha/core/executor.hpp>
#include <amorpha/evolve/state.hpp>
#include <filesystem>

namespace amorpha::io {

/// Generations between the rows of a job's statistics; 0 for no such files.
struct StatisticsSteps {
  Index best = 1;
  Index mean = 1;

  friend bool operator==(const StatisticsSteps&, const StatisticsSteps&) = default;
};

/// All that one replicate of a job needs to go on.
struct EvolutionCheckpoint {
  evolve::State state;
  Index backup_step = 1000;  ///< Generations between a job's checkpoints; 0 for none.
  StatisticsSteps statistics{};
  std::string warning{};  ///< From reading: why the tree has a gap, if it has one.
};

/// The file in which the checkpoints of a folder share the mutations that are fixed.
inline constexpr std::string_view trunk_file_name = "lineage.trunk";

/// Where a checkpoint keeps the mutations that all the living share.
enum class Trunk : std::uint8_t {
  inside,  ///< The checkpoint is whole.
  beside,  ///< Most of a long trunk is in that file. One writer at a time may use a folder so.
};

/// Writes the format of docs/lineages.md. The file appears only when whole.
/// @throws FileError; InvalidArgument if the state is not valid.
void write_checkpoint(const Executor& exec, const std::filesystem::path& path,
                      const EvolutionCheckpoint& checkpoint, Trunk trunk = Trunk::inside);

/// Whether a file is a checkpoint, by its name or its first bytes.
/// @throws FileError if it cannot be read.
[[nodiscard]] bool is_checkpoint(const std::filesystem::path& path);

/// Reads what write_checkpoint() writes or, if the name ends in `.zae`, a checkpoint of the
/// original mini2021 program.
/// @throws FileError; FormatError, with the file's name, if it is damaged.
[[nodiscard]] EvolutionCheckpoint read_checkpoint(const std::filesystem::path& path);

/// What a whole checkpoint's file holds. @throws InvalidArgument if the state is not valid.
[[nodiscard]] std::string checkpoint_bytes(const Executor& exec,
                                           const EvolutionCheckpoint& checkpoint);

/// The inverse of checkpoint_bytes().
/// @throws FormatError, which starts with `name`, if they are damaged.
[[nodiscard]] EvolutionCheckpoint checkpoint_from_bytes(std::string_view bytes,
                                                        const std::string& name);

}  // namespace amorpha::io
