#pragma once

#include <amorpha/io/source.hpp>
#include <amorpha/workflow/analysis.hpp>
#include <amorpha/workflow/ranks.hpp>

namespace amorpha::workflow {

/// The analyses that amorpha has, each of which is a subcommand.
[[nodiscard]] std::vector<MakeAnalysis> registered_analyses();

/// The registered analysis with this subcommand's name.
/// @throws UsageError if none is registered under this name.
[[nodiscard]] MakeAnalysis analysis_named(std::string_view name);

/// What a job with this analysis takes: its own options, those of any `others` in the job, and the
/// runner's. They are for showing, and cannot be set. With others, each analysis's options come
/// once more, without a group, under names such as "rdf-output".
[[nodiscard]] Declaration describe(const MakeAnalysis& make,
                                   const std::vector<MakeAnalysis>& others = {});

/// An analysis, with the settings that are for it alone.
struct Request {
  MakeAnalysis make;
  Settings settings = {};
};

/// One pass over a source, in which every analysis sees the same frames.
struct Job {
  io::Source source;
  std::vector<Request> analyses;
  /// Each goes to all that have such an option; the name of an output goes to the first. With an
  /// analysis's name in front, as in "rdf-output", a setting is for that analysis alone.
  Settings settings = {};
  /// The names of the results to return. By default, those of each analysis that writes no file.
  /// Fields take memory for every frame.
  std::optional<std::vector<std::string>> returns = std::nullopt;
  /// Given the CPU and files, the job moves to a usable GPU if it expects to finish sooner there.
  bool takes_gpu_if_faster = false;
};

/// What a job returns. It is empty on all ranks but the first.
struct JobResult {
  /// Such as "4 frames" or "the average of 3 frames", with those of a resumed run.
  std::string description;
  std::vector<std::filesystem::path> files = {};
  std::vector<Table> tables = {};
  /// The result "fields": each frame's cell, positions, ids and types, with the chosen columns.
  std::vector<io::Snapshot> fields = {};
};

/// Some frames lack results, and their status says why. The outputs are written.
class IncompleteFrames : public Error {
 public:
  using Error::Error;
};

/// Reads, computes and writes a whole trajectory. With files and more than one thread, the three
/// overlap. The bytes written do not depend on threads, ranks or interruptions.
///
/// Every rank calls it with the same job. A rank other than the first that catches an exception
/// passes it to Ranks::report_failure.
///
/// @throws IncompleteFrames, unless the job returns results; or UsageError, FormatError, FileError
/// or Interrupted, in which case the frames done until then are kept for the option "resume".
JobResult run(const Executor& exec, const Job& job, const Reporter& reporter = {},
              const Ranks& ranks = {});

}  // namespace amorpha::workflow
