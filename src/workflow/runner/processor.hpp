#pragma once

#include <amorpha/io/content.hpp>

#include "workflow/frames/pairs.hpp"
#include "workflow/runner/frame_output.hpp"
#include "workflow/runner/log.hpp"
#include "workflow/runner/reference_results.hpp"
#include "workflow/runner/statistics.hpp"

namespace amorpha::workflow {

/// Runs a job's analyses on a frame, and turns their results into the bytes of its outputs.
class Processor {
 public:
  /// Parses the first frames, which decide the dimension and so the columns, and starts the
  /// analyses, whose needs the plan must have.
  /// @throws UsageError if the job does not fit its input.
  Processor(const Executor& exec, Plan& plan, FramePairs& pairs, bool is_single,
            const Reporter& reporter);

  /// Does the first step of process() ahead of it.
  [[nodiscard]] Frames parse(const Executor& exec, const FramePair& pair) const;
  /// Does only as much of that as FramePair::digest needs.
  void find_digest(const Executor& exec, const FramePair& pair) const;

  /// Several threads may call it at once.
  [[nodiscard]] FrameOutput process(const Executor& exec, const FramePair& pair) const;

  /// By these, an earlier result of the job is known.
  [[nodiscard]] io::OwnColumns own_columns() const;
  /// Whether the particles that it writes are a configuration of their own.
  [[nodiscard]] bool moves_particles() const;
  [[nodiscard]] bool has_statistics() const;

 private:
  void choose_parse_options();
  /// The first reference, or else the first frame.
  const io::Snapshot& parse_leader(const Executor& exec, Plan& plan, FramePairs& pairs,
                                   const Reporter& reporter);
  void choose_columns(const Executor& exec, const io::Snapshot& leader);
  void start_analyses(const Executor& exec, Plan& plan, const FramePairs& pairs,
                      const io::Snapshot& leader, bool is_single, const Reporter& reporter);
  void settle_classes(const Executor& exec, const FramePair& pair, const Reporter& reporter);
  /// By the analysis's own names.
  [[nodiscard]] std::set<std::string> wanted_fields(std::size_t analysis) const;

  [[nodiscard]] Frames frames_for(const PlannedAnalysis& planned, Frames frames) const;
  [[nodiscard]] Frames with_log(const Executor& exec, Frames frames) const;
  [[nodiscard]] bool needs_reference() const;
  [[nodiscard]] ReferenceResults describe_reference(const Executor& exec,
                                                    const io::Snapshot& reference) const;
  void compute(FrameResults& found) const;
  [[nodiscard]] std::vector<Table> tables_of(FrameResults& found) const;
  void write_fields(const Executor& exec, const Frames& frames,
                    std::map<std::string, FieldValues>& values, FrameOutput& output) const;

  const Plan& plan_;
  io::FrameHeader first_;
  io::ParseOptions parse_options_;
  std::size_t reference_inputs_ = 0;  ///< So many of its columns are needed of the reference.
  Catalog catalog_;
  std::vector<FieldColumn> columns_;
  std::vector<std::vector<FieldColumn>> taken_;  ///< By each analysis.
  std::optional<Reducer> reducer_;
  std::optional<Log> log_;
  std::optional<ReferenceResults> fixed_reference_;
  std::string convention_;
  bool uploads_ids_ = false;
};

}  // namespace amorpha::workflow
