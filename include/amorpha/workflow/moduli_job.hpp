#pragma once

#include <amorpha/glass/elasticity.hpp>
#include <amorpha/workflow/glass_jobs.hpp>
#include <map>

namespace amorpha::workflow {

/// The options of `amorpha moduli`, which docs/elasticity.md describes. Outputs without a name are
/// not written.
struct ModuliJob {
  FrameInput input;
  std::filesystem::path potential = {};
  glass::ElasticOptions options = {};  ///< Its force tolerance is also the goal of `relax`.
  bool relax = false;
  Index modes = 0;
  /// The ids of a pair, or of one particle, whose partner is then the nearest that it touches.
  std::vector<std::int64_t> dipole = {};
  /// For the modes: a column, or a mass for each type. By default all are 1.
  std::variant<std::monostate, std::string, std::map<std::string, double>> masses = {};

  int digits = 8;                     ///< In tables. JSON and positions have all that they need.
  std::filesystem::path output = {};  ///< JSON, or as `summary` if it ends in .csv or .txt.
  std::filesystem::path summary = {};
  std::filesystem::path fields = {};
  /// Takes a report for people, in whole lines, on the first rank's calling thread.
  std::function<void(const std::string&)> print = {};
  bool resume = false;  ///< These three are as in StrainJob.
  std::optional<double> checkpoint_every = std::nullopt;
  bool overwrite = false;
};

/// Some frames of a trajectory lack results, and their status says why. The outputs are written.
class IncompleteFrames : public Error {
 public:
  using Error::Error;
};

/// Empty on all ranks but the first.
struct ModuliJobResult {
  Index frames = 0;
  std::vector<std::filesystem::path> files = {};
};

/// Finds the elastic response of each frame. Frames are shared among threads and ranks as in
/// run_strain, and on one kind of device the bytes written do not depend on either.
///
/// @throws IncompleteFrames; or, with no file written, UsageError, FormatError, FileError,
/// Interrupted, or an Error if the only frame fails or no frame has moduli. The frames done until
/// then are kept for `resume`.
ModuliJobResult run_moduli(const Executor& exec, const ModuliJob& job,
                           const Reporter& reporter = {}, const Ranks& ranks = {});

}  // namespace amorpha::workflow
