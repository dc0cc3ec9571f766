#pragma once

// A job with its settings read: the analyses, the runner's own options, and where results go.

#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/job.hpp>

#include "workflow/frames/relaxer.hpp"
#include "workflow/runner/reducing.hpp"

namespace amorpha::workflow {

struct PlannedAnalysis {
  std::unique_ptr<Analysis> analysis;
  Declaration declared;
  Needs needs;                   ///< Once the first header is read.
  Layout layout;                 ///< Once the analysis has started.
  bool takes_reference = false;  ///< It describes structure, and is given the reference.
  bool feeds_others = false;     ///< Some result needs its fields; known once it has started.
};

/// A file to write.
struct Sink {
  Product product;
  std::string result;
  std::filesystem::path path;
  io::TableFormat format;
  std::size_t analysis;  ///< The one that declared it, or the first for the runner's own.
};

/// The runner's options for its outputs.
struct Writing {
  std::vector<std::string> columns;       ///< Empty for the default.
  std::vector<std::string> report_types;  ///< Empty for all.
  std::filesystem::path log;
  bool takes_structure_from_reference = true;
  int digits = 8;           ///< 0 for all that a copy needs.
  bool joins_parts = true;  ///< See io::WriteOptions.
  bool overwrite = false;
  bool resume = false;
  std::optional<double> checkpoint_every;  ///< In seconds.
};

/// Its options point into it, so it stays in place.
class Plan {
 public:
  /// Declares the options, which keep their defaults.
  explicit Plan(const std::vector<Request>& requests);
  /// Also reads the settings. @throws UsageError
  Plan(const Job& job, const Ranks& ranks);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  [[nodiscard]] bool returns(const std::string& result) const { return returned.contains(result); }
  /// Whether the result is written or returned.
  [[nodiscard]] bool wants(const std::string& result) const;
  /// Whether any of its results is.
  [[nodiscard]] bool wants(const Declaration& analysis) const;
  /// Whether any analysis is, or the frames are relaxed; see Declaration::is_costly.
  [[nodiscard]] bool is_costly() const;
  /// See Declaration::joins_batches.
  [[nodiscard]] bool joins_batches() const {
    return !relaxer.is_on && all_declare(&Declaration::joins_batches);
  }
  /// See Declaration::copies_frames.
  [[nodiscard]] bool copies_frames() const { return all_declare(&Declaration::copies_frames); }
  [[nodiscard]] bool all_declare(bool Declaration::* trait) const;
  [[nodiscard]] bool has_output(Product product) const;
  /// Whether the user has said that rows, and not ids, tell who is who.
  [[nodiscard]] bool matches_rows() const;
  [[nodiscard]] std::vector<std::filesystem::path> paths() const;
  /// @throws UsageError if an analysis would work for nothing.
  void check_has_results() const;
  /// See Fingerprint::options.
  [[nodiscard]] std::map<std::string, std::string> recorded_options() const;

  std::deque<PlannedAnalysis> analyses;
  Options options;
  Reading reading;
  Relaxer relaxer;
  Writing writing;
  Reducing reducing;
  io::Source source;
  std::vector<std::filesystem::path> inputs;  ///< That the runner's own options name.
  std::vector<std::string> log_names;         ///< Once the log is read: see Log::names.
  std::vector<Sink> sinks;
  std::set<std::string> returned;

 private:
  void declare_writing();
  /// The outputs of the analyses and then of the runner, each with its Sink::analysis.
  [[nodiscard]] std::vector<std::pair<Output*, std::size_t>> outputs();
  [[nodiscard]] Index analyses_with(const std::string& option);
  void prepare_relaxer();
  void choose_structure();
  void choose_returned(const Job& job);
  void choose_sinks();

  // In settings.cpp.
  void read_settings(const Job& job);
  void check_relations(const Options& group, const std::string& owner);
};

/// Whether the source is files, and neither a pipe nor a program.
[[nodiscard]] inline bool can_read_again(const io::Source& source) {
  return !source.supply && !source.is_pipe();
}

/// What the tables with rows for each frame are written with.
[[nodiscard]] io::WriteOptions write_options(const Sink& sink, const Writing& writing);

}  // namespace amorpha::workflow
