#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <mutex>

#include "core/gpu_files.hpp"
#include "workflow/runner/collector.hpp"
#include "workflow/runner/ordered_analyses.hpp"
#include "workflow/runner/processor.hpp"
#include "workflow/runner/recovery.hpp"
#include "workflow/runner/sharing.hpp"

namespace amorpha::workflow {
namespace {

/// In the checkpoint: the superseded frames that lie before the last one written.
constexpr const char* passed_over = "superseded";

/// Work can be taken back only from files that one process has begun itself, or follows on into.
bool can_start_again(const Job& job, const Plan& plan, const Ranks& ranks) {
  const auto can_take_back = [&](const Sink& sink) {
    const std::filesystem::path partial = io::OutputFile::partial_path(sink.path);
    std::error_code absent;
    if (partial.empty()) return sink.product == Product::table;
    return plan.reading.follows || !(plan.writing.resume && exists(partial, absent));
  };
  return can_read_again(job.source) && ranks.size() == 1 &&
         std::ranges::all_of(plan.sinks, can_take_back);
}

/// Starting again is worth the risk only if it costs little more than the scan.
Restarts restarts_of(const Job& job, const Plan& plan, const Ranks& ranks) {
  const bool takes_risk =
      can_start_again(job, plan, ranks) && !plan.is_costly() && !plan.reading.follows;
  return takes_risk || !can_read_again(job.source) ? Restarts::assume_none : Restarts::scan;
}

/// A run that was taken as 2D is a sheet that leaves its plane.
class SheetFound : public std::exception {};

/// One try at a job, from its first frame or its checkpoint.
class Attempt {
 public:
  Attempt(const Executor& exec, const Job& job, Plan& plan, const Reporter& reporter,
          const Ranks& ranks, Restarts restarts, bool may_start_again)
      : exec_(exec),
        job_(job),
        plan_(plan),
        reporter_(reporter),
        ranks_(ranks),
        may_start_again_(may_start_again),
        pairs_(exec, job.source, plan.reading, reporter, restarts),
        inputs_(fingerprint_files(pairs_.files())) {}

  JobResult run() {
    std::map<std::string, std::string> options;
    learn_needs(options);
    choose_device();
    const Schedule schedule = plan_schedule(exec_, job_.source, plan_, pairs_, ranks_.size());
    is_single_ = plan_.is_costly() && has_one_frame();
    const Processor processor(exec_, plan_, pairs_, is_single_, reporter_);
    plan_.check_has_results();  // Only now, so that a first look can end in the analyses' advice.
    options.merge(plan_.recorded_options());
    if (is_single_) options["the layout"] = "that of a single frame";
    settle_spelling(options);
    const Fingerprint fingerprint{options, inputs_};
    OrderedAnalyses ordered(job_.source, plan_, processor, schedule, reporter_);
    const auto read = [&](const Executor& reader, Index number) {
      std::optional<FramePair> pair = pairs_.read(reader, number);
      // A program is called on its own thread, and may then reuse its arrays.
      if (pair && job_.source.supply) static_cast<void>(processor.parse(reader, *pair));
      return pair;
    };
    const auto process = [&](const Executor& worker, const FramePair& pair) {
      FrameOutput frame = processor.process(worker, pair);
      ordered.hand_over(worker, pair, frame, ranks_.is_first());
      return frame;
    };
    const Part part{exec_, ranks_, schedule, read, process};
    if (!ranks_.is_first()) {
      serve_first_rank(part, fingerprint, plan_.paths());
      return {};
    }

    gather_ranks(exec_, ranks_, fingerprint);
    for (const PlannedAnalysis& planned : plan_.analyses) {
      if (!planned.layout.convention.empty()) reporter_.note(planned.layout.convention);
    }
    OutputSet& outputs = open_outputs(processor, fingerprint);
    Collector collector(
        plan_, outputs, reporter_,
        processor.has_statistics()
            ? concat("; ", worded("--summary", "the summary"), " counts their invalid particles")
            : "");
    // Waiting for a rank's next costly frame would hold up every checkpoint.
    OrderedFrames frames(part, outputs, plan_.wants("fields") && !plan_.is_costly());
    JobResult result;
    const auto slice_of = [&](Index count) { return pairs_.slice_of(count); };
    keep_work_on_failure(outputs, reporter_, can_read_again(job_.source), slice_of, [&] {
      in_order([&] { ordered.catch_up(exec_, outputs.frames()); });
      collect(collector, ordered, frames);
      in_order([&] { ordered.finish(exec_, pairs_.has_superseded()); });
      result = finish(collector);
      outputs.commit(exec_);
    });
    collector.report_failures();
    release_ranks(exec_, ranks_);
    return result;
  }

 private:
  void learn_needs(std::map<std::string, std::string>& options) {
    std::vector<std::filesystem::path> inputs = pairs_.files();
    inputs.insert(inputs.end(), plan_.inputs.begin(), plan_.inputs.end());
    const auto add_files = [&](const std::vector<std::filesystem::path>& files) {
      inputs.insert(inputs.end(), files.begin(), files.end());
      if (!files.empty())
        options["the content of " + files.back().filename().string()] = fingerprint_files(files);
    };
    for (PlannedAnalysis& planned : plan_.analyses) {
      planned.needs = planned.analysis->needs(pairs_.first().current->header());
      add_files(planned.needs.files);
    }
    if (plan_.relaxer.is_on) add_files(plan_.relaxer.potential.needs().files);
    check_outputs(plan_.paths(), inputs);
  }

  void choose_device() {
    if (job_.takes_gpu_if_faster && !exec_.is_cuda() && !job_.source.supply &&
        (!plan_.copies_frames() || plan_.relaxer.is_on) &&
        (lacks_gpu_code() || gpu_finishes_sooner(plan_, pairs_, exec_.threads(), ranks_.size()))) {
      exec_ = ranks_.executor("auto", exec_.threads()).with_stop_check([given = exec_] {
        return given.stop_requested();
      });
    }
    reporter_.start(exec_);
    if (!plan_.reading.follows) return;
    // While it waits, the job's own thread does nothing but ask whether to stop.
    exec_ = exec_.with_stop_check([this, given = exec_] {
      if (outputs_ && pairs_.awaited() == outputs_->frames()) outputs_->save_if_due();
      return given.stop_requested();
    });
  }

  /// A run goes on as it began: other programs take all frames of a file to be spelled alike.
  void settle_spelling(std::map<std::string, std::string>& options) {
    constexpr const char* key = "the parts of vectors and tensors";
    if (plan_.sinks.empty() || !plan_.wants("fields")) return;
    const std::filesystem::path first = plan_.sinks[0].path;
    if (plan_.writing.resume && !io::OutputFile::partial_path(first).empty()) {
      const std::optional<Checkpoint> begun = load_checkpoint(checkpoint_path_of(first));
      plan_.writing.joins_parts = !begun || begun->fingerprint.options.contains(key);
    }
    if (plan_.writing.joins_parts) options[key] = "joined";
  }

  [[nodiscard]] bool has_one_frame() const {
    return can_read_again(job_.source) && !plan_.reading.follows &&
           !FramePairs(exec_, job_.source, plan_.reading, {}).read(exec_, 1);
  }

  OutputSet& open_outputs(const Processor& processor, const Fingerprint& fingerprint) {
    const Writing& writing = plan_.writing;
    OutputOptions options{
        .can_read_again = can_read_again(job_.source),
        .resume = writing.resume,
        .overwrite = writing.overwrite,
        .save_every = writing.checkpoint_every,
        .writes = processor.moves_particles() ? io::Content::configuration : io::Content::result,
        .columns = plan_.sinks.empty() ? io::OwnColumns{} : processor.own_columns(),
        .input =
            input_checksums(exec_, job_.source, plan_.reading, reporter_,
                            [&](const FramePair& pair) { processor.find_digest(exec_, pair); })};
    const Index done = outputs_.emplace(plan_.paths(), fingerprint, options, reporter_).frames();
    const Index superseded = done > 0 ? pairs_.superseded_before(done - 1) : 0;
    if (superseded > 0 && outputs_->count(passed_over) != superseded) {
      reporter_.warn("a restart supersedes frames of the unfinished run, so the job starts again");
      options.resume = false;
      outputs_.emplace(plan_.paths(), fingerprint, options, reporter_);
    }
    return *outputs_;
  }

  /// Resuming saves an ordered analysis no work, so if it is alone, its refusal leaves none behind.
  template <class Run>
  void in_order(Run run) {
    try {
      run();
    } catch (const FormatError&) {
      if (plan_.analyses.size() == 1) outputs_->give_up();
      throw;
    }
  }

  void collect(Collector& collector, OrderedAnalyses& ordered, OrderedFrames& frames) {
    OutputSet& outputs = *outputs_;
    // The input may have grown since it was counted.
    const auto is_extra = [&] { return is_single_ && outputs.frames() > 0; };
    const auto append = [&](FrameOutput& frame) {
      if (is_extra()) return;
      if (const Index count = pairs_.superseded_before(outputs.frames()); count > 0)
        outputs.count(passed_over) = count;
      in_order([&] { ordered.take(exec_, frame); });
      collector.take(frame);
    };
    const auto end = [&](const FrameOutput& frame) {
      if (is_extra()) return;
      outputs.end_frame(frame.digest);
      reporter_.progress({.frames = outputs.frames(), .fraction = frame.fraction_done});
    };
    try {
      frames.take_all(append, end);
    } catch (const Interrupted&) {
      // Ctrl-C is how following ends, once every frame that has come is written.
      if (outputs.frames() == 0 || pairs_.awaited() != outputs.frames()) throw;
      exec_ = exec_.with_stop_check({});  // That request must not stop the finish too.
    } catch (const std::exception& error) {
      if (!may_start_again_) throw;
      const bool is_restart = comes_from_restart(error);
      if (!is_restart && dynamic_cast<const io::LeavesPlane*>(&error) == nullptr) throw;
      outputs.give_up();
      if (is_restart) throw RestartFound();
      throw SheetFound();
    }
  }

  /// A run that blows up is restarted, so the frame that failed may itself be superseded.
  [[nodiscard]] bool comes_from_restart(const std::exception& error) const {
    if (dynamic_cast<const RestartFound*>(&error) != nullptr ||
        dynamic_cast<const io::SeriesChanged*>(&error) != nullptr)
      return true;
    return dynamic_cast<const FormatError*>(&error) != nullptr && !pairs_.has_superseded() &&
           FramePairs(exec_, job_.source, plan_.reading, {}).has_superseded();
  }

  /// If the frames add up to no result, resuming would only fail again.
  JobResult finish(Collector& collector) {
    try {
      return collector.finish(exec_);
    } catch (const std::exception& error) {
      if (!is_passing(error)) outputs_->give_up();
      throw;
    }
  }

  Executor exec_;
  const Job& job_;
  Plan& plan_;
  const Reporter& reporter_;
  const Ranks& ranks_;
  bool may_start_again_;
  FramePairs pairs_;
  std::string inputs_;  ///< Their part of the Fingerprint.
  std::optional<OutputSet> outputs_;
  bool is_single_ = false;
};

/// Passes a job's messages on, but for those that an earlier attempt gave.
class Messages {
 public:
  [[nodiscard]] Reporter relay(Reporter to) {
    earlier_.merge(given_);
    for (auto* say : {&to.note, &to.warn}) {
      *say = [this, pass_on = *say](const std::string& message) {
        const std::scoped_lock lock(mutex_);
        given_.insert(message);
        if (!earlier_.contains(message)) pass_on(message);
      };
    }
    return to;
  }

 private:
  std::mutex mutex_;
  std::set<std::string> given_;
  std::set<std::string> earlier_;
};

}  // namespace

JobResult run(const Executor& exec, const Job& job, const Reporter& reporter, const Ranks& ranks) {
  Reporter voice = ranks.is_first() ? reporter : Reporter{};
  Messages messages;
  bool has_restart = false;
  bool is_sheet = false;
  for (;; voice.start = Reporter{}.start) {
    Plan plan(job, ranks);
    prepare_ordered_analyses(job.source, plan);
    if (is_sheet) plan.reading.dimension = 3;
    const Restarts restarts = has_restart ? Restarts::scan : restarts_of(job, plan, ranks);
    const bool may_start_again = can_start_again(job, plan, ranks) &&
                                 (restarts == Restarts::assume_none || plan.reading.follows);
    try {
      return Attempt(exec, job, plan, messages.relay(voice), ranks, restarts, may_start_again)
          .run();
    } catch (const RestartFound&) {
      if (!may_start_again) throw;
      has_restart = true;
      voice.note("starting again without the superseded frames");
    } catch (const SheetFound&) {
      is_sheet = true;
      voice.note("z varies after all; starting again in 3D");
    }
  }
}

}  // namespace amorpha::workflow
