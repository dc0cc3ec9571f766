#pragma once

// The state that `--resume` continues from. docs/long-runs.md describes the file.

#include <amorpha/core/config.hpp>
#include <amorpha/io/output_file.hpp>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace amorpha::workflow {

/// All that a job's output depends on.
struct Fingerprint {
  /// By flag. Options at their default are left out, so that a later version may add some.
  std::map<std::string, std::string> options;
  std::string inputs;

  /// A short text that differs if anything does.
  [[nodiscard]] std::string digest() const;
};

/// Sums up the files' sizes, modification times and samples of their content, but not their paths.
[[nodiscard]] std::string fingerprint_files(const std::vector<std::filesystem::path>& files);

/// A checksum of samples of a file's first `size` bytes, their start and end among them. The first
/// `skipped` do not count.
[[nodiscard]] std::uint32_t sample_checksum(const std::filesystem::path& path, std::uint64_t size,
                                            std::uint64_t skipped = 0);

struct SavedOutput {
  io::OutputMark mark;
  /// A checksum of the partial file up to the mark, as another job may write to the same name
  /// meanwhile.
  std::uint32_t sample_checksum = 0;
};

struct Checkpoint {
  Fingerprint fingerprint;
  Index frames = 0;                                      ///< Whole frames written.
  std::vector<SavedOutput> outputs;                      ///< After those frames.
  std::map<std::string, Index> counts = {};              ///< What the job has counted in them.
  std::map<std::string, std::vector<double>> sums = {};  ///< Of each analysis, over them.
  /// A checksum of all that those frames were computed from; see chained().
  std::optional<std::uint64_t> digest = 0;
  /// A file without a digest may have this other checksum instead, if a broken frame stopped it.
  std::optional<std::uint32_t> sources = std::nullopt;
};

/// Checkpoint::digest after one more frame, whose FramePair::digest is given.
[[nodiscard]] std::uint64_t chained(std::uint64_t digest, std::uint64_t of_frame);

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint,
                     std::shared_ptr<const io::WriteLock> lock);

/// Nothing if there is no such file.
/// @throws FormatError if it is damaged.
[[nodiscard]] std::optional<Checkpoint> load_checkpoint(const std::filesystem::path& path);

/// Each reads this many of the job's frames, and gives nothing if it has fewer.
struct InputChecksums {
  std::function<std::optional<std::uint64_t>(Index frames)> digest;
  std::function<std::optional<std::uint32_t>(Index frames)> sources;
};

/// A checkpoint also suits another input and other `--frames`, if the frames that it has are
/// unaffected.
/// @throws FormatError if the one from `path` belongs to another job than `expected`.
void check_same_job(const std::filesystem::path& path, const Checkpoint& checkpoint,
                    Fingerprint expected, const InputChecksums& input);

}  // namespace amorpha::workflow
