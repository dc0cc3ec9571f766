#pragma once

// Jobs that average over the frames of a trajectory. docs/glass.md describes their options.
//
// Frames are shared among threads and ranks as in run_strain, and on one kind of device the bytes
// written do not depend on either. Every rank calls with the same job.

#include <amorpha/glass/correlation.hpp>
#include <amorpha/glass/structure_factor.hpp>
#include <amorpha/io/trajectory.hpp>
#include <amorpha/workflow/frame_slice.hpp>
#include <amorpha/workflow/ranks.hpp>
#include <amorpha/workflow/reporter.hpp>

namespace amorpha::workflow {

/// The frames to read. The members mean what they do in StrainJob.
struct FrameInput {
  std::vector<std::filesystem::path> paths;
  FrameSlice frames = {};
  int dimension = 0;
  std::optional<io::Box> box = std::nullopt;
  std::optional<std::array<bool, 3>> periodic = std::nullopt;
  std::vector<std::string> types = {};
};

struct StructureFactorJob {
  FrameInput input;
  glass::StructureFactorOptions options = {};  ///< Its `types` is set by the job.
  bool partial = false;                        ///< Adds a column for each pair of types.
  int digits = 8;
  std::filesystem::path output = {};
  bool overwrite = false;  ///< As in StrainJob.
};

struct CorrelationJob {
  FrameInput input;
  std::string field = {};  ///< A column. If the file has `valid` too, only valid particles count.
  glass::CorrelationOptions options = {};  ///< Its `map` is set by the job.
  int digits = 8;
  std::filesystem::path output = {};  ///< At least one of the two outputs is needed.
  std::filesystem::path map = {};
  bool overwrite = false;  ///< As in StrainJob.
};

/// Empty on all ranks but the first.
struct AverageJobResult {
  Index frames = 0;  ///< In the average.
  std::vector<std::filesystem::path> files = {};
};

/// @throws UsageError, FormatError, FileError or Interrupted.
AverageJobResult run_structure_factor(const Executor& exec, const StructureFactorJob& job,
                                      const Reporter& reporter = {}, const Ranks& ranks = {});

/// @throws UsageError, FormatError, FileError or Interrupted.
AverageJobResult run_correlation(const Executor& exec, const CorrelationJob& job,
                                 const Reporter& reporter = {}, const Ranks& ranks = {});

}  // namespace amorpha::workflow
