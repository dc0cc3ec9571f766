#include "workflow/runner/ordered_analyses.hpp"

#include "io/at_place.hpp"
#include "workflow/frames/checks.hpp"
#include "workflow/runner/pipeline.hpp"

namespace amorpha::workflow {
namespace {

OrderedAnalysis* as_ordered(const PlannedAnalysis& planned) {
  return dynamic_cast<OrderedAnalysis*>(planned.analysis.get());
}

template <class Run>
auto as_format_error(Run run) {
  try {
    return run();
  } catch (const InvalidArgument& error) {
    throw FormatError(error.what());
  }
}

/// A frame is compared with all before it, so every flip must be known.
void check_flips_are_known(const FramePair& pair, const io::Snapshot& frame) {
  check_pair({pair.number, pair.current, pair.current}, frame, frame);
}

}  // namespace

void prepare_ordered_analyses(const io::Source& source, const Plan& plan) {
  for (const PlannedAnalysis& planned : plan.analyses) {
    if (OrderedAnalysis* analysis = as_ordered(planned))
      analysis->expect_passes(can_read_again(source) || (source.supply && source.size));
  }
}

OrderedAnalyses::OrderedAnalyses(const io::Source& source, const Plan& plan,
                                 const Processor& processor, const Schedule& schedule,
                                 const Reporter& reporter)
    : source_(source),
      plan_(plan),
      processor_(processor),
      schedule_(schedule),
      reporter_(reporter) {
  for (std::size_t place = 0; place < plan.analyses.size(); ++place) {
    if (OrderedAnalysis* analysis = as_ordered(plan.analyses[place]))
      members_.push_back({analysis, place});
  }
}

void OrderedAnalyses::hand_over(const Executor& exec, const FramePair& pair, FrameOutput& frame,
                                bool is_first_rank) const {
  if (members_.empty()) return;
  check_flips_are_known(pair, processor_.parse(exec, pair).current);
  if (is_first_rank) return;
  for (const auto& [analysis, place] : members_) {
    std::any& kept = frame.tallies.at(place).kept;
    kept = PackedKept{analysis->pack(exec, kept)};
  }
}

void OrderedAnalyses::catch_up(const Executor& exec, Index frames) {
  if (frames > 0 && !members_.empty()) read_again(exec, members_, {0, frames}, Restarts::scan);
}

void OrderedAnalyses::take(const Executor& exec, FrameOutput& frame) {
  for (const Member& member : members_) {
    std::any kept = std::move(frame.tallies.at(member.place).kept);
    if (const auto* packed = std::any_cast<PackedKept>(&kept))
      kept = member.analysis->unpack(exec, packed->bytes);
    as_format_error([&] { member.analysis->take(exec, std::move(kept)); });
  }
  if (!members_.empty()) digests_.push_back(frame.digest);
}

void OrderedAnalyses::finish(const Executor& exec, bool has_superseded) {
  for (const Member& member : members_) {
    const auto end_pass = [&] { return member.analysis->end_pass(exec); };
    for (int pass = 2; const std::optional<io::FrameRange> range = as_format_error(end_pass);) {
      reporter_.note(concat("pass ", pass++, " of ", plan_.analyses[member.place].declared.name,
                            " reads ", counted(range->end - range->first, "frame"), " again"));
      read_again(exec, {&member, 1}, *range,
                 has_superseded ? Restarts::scan : Restarts::assume_none);
    }
  }
}

FrameOutput OrderedAnalyses::compute(const Executor& exec, std::span<const Member> members,
                                     const FramePair& pair) const {
  const Frames parsed = processor_.parse(exec, pair);
  const io::Snapshot& current = parsed.current;
  check_flips_are_known(pair, current);
  Upload upload(exec);
  const particles::Frame on_device = upload(current);
  FrameOutput output{.digest = pair.digest()};
  for (const auto& [analysis, place] : members) {
    const PlannedAnalysis& planned = plan_.analyses[place];
    Frames frames{current, planned.declared.compares ? parsed.reference : nullptr};
    frames.on_device = on_device;
    for (const std::string& name : planned.needs.columns)
      frames.columns.push_back(&*std::ranges::find(current.columns, name, &io::Column::name));
    output.tallies.push_back({.kept = analysis->compute(exec, frames).kept});
  }
  return output;
}

void OrderedAnalyses::read_again(const Executor& exec, std::span<const Member> members,
                                 io::FrameRange range, Restarts restarts) {
  Reading without_waiting = plan_.reading;
  without_waiting.follows = false;
  FramePairs pairs(exec, source_, without_waiting, {},
                   plan_.reading.follows ? Restarts::scan : restarts);
  const auto read = [&, number = range.first](const Executor& reader) mutable {
    std::optional<FramePair> pair =
        number < range.end ? pairs.read(reader, number++) : std::nullopt;
    if (pair && source_.supply) static_cast<void>(processor_.parse(reader, *pair));
    return pair;
  };
  const auto process = [&](const Executor& worker, const FramePair& pair) {
    return io::at_place(pair.current->header(), [&] { return compute(worker, members, pair); });
  };
  Pipeline pipeline(exec, schedule_.workers, read, process, schedule_.batch,
                    schedule_.keeps_host_blocks);
  for (Index number = range.first; number < range.end; ++number) {
    std::optional<FrameOutput> frame = pipeline.next();
    if (frame && number == std::ssize(digests_)) digests_.push_back(frame->digest);
    if (!frame || frame->digest != digests_.at(static_cast<std::size_t>(number)))
      throw FormatError("the input has changed between two passes over it; run the job again");
    for (std::size_t k = 0; k < members.size(); ++k)
      as_format_error([&] { members[k].analysis->take(exec, std::move(frame->tallies[k].kept)); });
  }
}

}  // namespace amorpha::workflow
