#pragma once

#include <amorpha/io/output_file.hpp>
#include <amorpha/io/snapshot.hpp>
#include <amorpha/workflow/results.hpp>

namespace amorpha::workflow {

/// Stands for Results::kept between ranks; see OrderedAnalysis::pack.
struct PackedKept {
  std::string bytes;
};

/// What one frame adds to a job's results.
struct FrameOutput {
  Index index = 0;
  std::optional<std::int64_t> step = std::nullopt;
  double fraction_done = 0.0;                      ///< Of the job, with this frame.
  std::uint64_t digest = 0;                        ///< See FramePair::digest.
  std::vector<std::vector<io::Chunk>> files = {};  ///< For each sink.
  /// From a rank that writes for itself, for each sink: if not 0, the size of the bytes that its
  /// second chunk has only the ends of, and where they start in the file. See shared_writing.hpp.
  std::vector<std::uint64_t> withheld = {};
  std::vector<std::uint64_t> starts = {};
  /// For each analysis: its sums, its messages, its text "report" and what it keeps.
  std::vector<Results> tallies = {};
  /// What the job returns. These two never travel between ranks.
  std::vector<Table> tables = {};
  std::optional<io::Snapshot> fields = std::nullopt;
};

}  // namespace amorpha::workflow
