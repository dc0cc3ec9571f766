#pragma once

#include <amorpha/io/trajectory.hpp>
#include <amorpha/particles/statistics.hpp>
#include <amorpha/particles/strain.hpp>
#include <amorpha/workflow/frame_slice.hpp>
#include <amorpha/workflow/ranks.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace amorpha::workflow {

/// Each frame is compared with the one this many before it.
struct Lag {
  Index frames = 1;
};

/// The cutoff between two types, each given by number or name.
struct TypeCutoff {
  std::string first;
  std::string second;
  double cutoff = 0.0;
};

/// The options of `amorpha strain`, which docs/strain.md describes.
struct StrainJob {
  std::vector<std::filesystem::path> inputs;
  FrameSlice frames = {};
  /// A frame of the input, the first frame of another file, or a lag.
  std::variant<Index, std::filesystem::path, Lag> reference = Index{0};
  int dimension = 0;  ///< 0 takes it from the first frame read.
  std::optional<io::Box> box = std::nullopt;
  double reference_shear = 0.0;  ///< Replaces the box's shear for a reference file.
  std::optional<std::array<bool, 3>> periodic = std::nullopt;
  bool undo_flips = true;
  io::FlipEvidence flip_evidence = io::FlipEvidence::automatic;
  std::vector<std::string> types = {};  ///< The particles to read; empty for all.

  /// The job sets its `pair_cutoffs`, `displacements` and `check_cells`, from the other options.
  particles::StrainOptions strain = {};
  std::vector<TypeCutoff> type_cutoffs = {};
  std::optional<double> cluster_threshold = std::nullopt;
  std::optional<particles::ProfileOptions> profile = std::nullopt;

  /// The particles to write and summarise; empty for all.
  std::vector<std::string> report_types = {};
  std::vector<std::string> columns = {};  ///< Empty for the default.
  int digits = 8;
  std::filesystem::path output = {};  ///< At least one of the three outputs is needed.
  std::filesystem::path summary = {};
  std::filesystem::path profile_output = {};  ///< By default, beside `output` or `summary`.
  bool resume = false;
  /// Seconds between checkpoints. By default it follows the speed of the disk.
  std::optional<double> checkpoint_every = std::nullopt;
  /// Allows replacing an unfinished run, and data that are not a result of amorpha.
  bool overwrite = false;
};

/// Empty on all ranks but the first.
struct StrainJobResult {
  Index frames = 0;  ///< Written, those of a resumed run included.
  std::vector<std::filesystem::path> files = {};
};

/// Reads, computes and writes a whole trajectory. With more than one thread the three overlap.
/// The bytes written do not depend on threads, ranks, device or interruptions.
///
/// Every rank calls it with the same job. A rank other than the first that catches an exception
/// passes it to Ranks::report_failure.
///
/// @throws UsageError, FormatError, FileError or Interrupted. The frames written until then are
/// kept for `resume`.
StrainJobResult run_strain(const Executor& exec, const StrainJob& job,
                           const Reporter& reporter = {}, const Ranks& ranks = {});

}  // namespace amorpha::workflow
