#include "workflow/runner/collector.hpp"

#include <algorithm>

#include "workflow/runner/tables.hpp"

namespace amorpha::workflow {
namespace {

constexpr Index most_warnings = 3;

/// The names of counts, after the analysis's own.
constexpr const char* left_out_for = " left out: ";
constexpr std::array ends_of_average{" first ", " last "};

bool is_standard_output(const Sink& sink) {
  return sink.path == "-" || sink.path == "/dev/stdout" || sink.path == "/dev/fd/1";
}

bool averages(const PlannedAnalysis& planned) {
  return std::ranges::count(planned.declared.outputs, Product::table, &Output::product) > 0;
}

}  // namespace

Collector::Collector(const Plan& plan, OutputSet& outputs, const Reporter& reporter,
                     std::string warning_advice)
    : plan_(plan),
      outputs_(outputs),
      reporter_(reporter),
      warning_advice_(std::move(warning_advice)) {}

void Collector::take(FrameOutput& frame) {
  for (std::size_t k = 0; k < plan_.sinks.size(); ++k) {
    const Sink& sink = plan_.sinks[k];
    std::span<const io::Chunk> chunks = frame.files.at(k);
    // Fields always bring their row of names, as the frames before them may have had none.
    const bool has_one_header =
        sink.format == io::TableFormat::csv || sink.format == io::TableFormat::text;
    if (sink.product == Product::fields && has_one_header && !chunks.empty() &&
        !outputs_.is_empty(k)) {
      chunks = chunks.subspan(1);
    }
    const bool is_withheld = !frame.withheld.empty() && frame.withheld[k] > 0;
    outputs_.append(k, chunks.first(chunks.size() - (is_withheld ? 1 : 0)));
    frame.starts.push_back(is_withheld ? outputs_.append_ends(k, chunks.back(), frame.withheld[k])
                                       : 0);
  }
  for (std::size_t k = 0; k < frame.tables.size(); ++k) {
    if (k < result_.tables.size()) {
      append_rows(result_.tables[k], frame.tables[k]);
    } else {
      result_.tables.push_back(std::move(frame.tables[k]));
    }
  }
  if (frame.fields) result_.fields.push_back(std::move(*frame.fields));
  for (std::size_t k = 0; k < plan_.analyses.size(); ++k)
    take_messages(plan_.analyses[k], frame.tallies.at(k));
  // The sums come last, as they cannot be taken back if anything fails.
  for (std::size_t k = 0; k < plan_.analyses.size(); ++k)
    take_sums(plan_.analyses[k].declared.name, frame.tallies[k], frame);
}

void Collector::take_messages(const PlannedAnalysis& planned, const Results& tally) {
  const std::string& name = planned.declared.name;
  if (!tally.warning.empty() && ++warnings_ <= most_warnings) reporter_.warn(tally.warning);
  if (!tally.failure.empty() && ++outputs_.count("failed") <= most_warnings)
    reporter_.warn(tally.failure);
  if (!tally.left_out.empty()) ++outputs_.count(name + left_out_for + tally.left_out);
  const std::string& report = tally.texts.at("report");
  if (report.empty() || std::ranges::any_of(plan_.sinks, is_standard_output)) return;
  const bool is_only_copy =
      std::ranges::count(plan_.sinks, Product::fields, &Sink::product) == std::ssize(plan_.sinks);
  const bool is_first = has_printed_.insert(name).second;
  reporter_.print((is_first ? planned.layout.texts.at("report").start : "") + report, is_only_copy);
}

void Collector::take_sums(const std::string& name, const Results& tally, const FrameOutput& frame) {
  if (tally.sums.empty()) return;
  std::vector<double>& sums = outputs_.sums(name);
  for (const char* end : std::span(ends_of_average).last(sums.empty() ? 2 : 1)) {
    outputs_.count(name + end + "frame") = frame.index;
    if (frame.step) outputs_.count(name + end + "step") = *frame.step;
  }
  if (sums.empty()) sums.resize(tally.sums.size());
  if (sums.size() != tally.sums.size()) throw Error(name + ": the frames' sums differ in length");
  std::ranges::transform(sums, tally.sums, sums.begin(), std::plus());
}

Totals Collector::totals_of(const std::string& name) const {
  Totals totals{outputs_.sums(name), outputs_.frames(), outputs_.frames()};
  for (const auto& [key, count] : outputs_.counts()) {
    if (key.starts_with(name + left_out_for)) totals.used -= count;
  }
  return totals;
}

void Collector::describe_average(const std::string& name, const Totals& totals) const {
  const std::map<std::string, Index>& counts = outputs_.counts();
  const std::string prefix = name + left_out_for;
  for (const auto& [key, count] : counts) {
    if (!key.starts_with(prefix)) continue;
    reporter_.note(
        concat("left out ", counted(count, "frame"), " in which ", key.substr(prefix.size())));
  }
  if (totals.sums.empty()) return;
  const auto frame_at = [&](const char* end) {
    const auto step = counts.find(name + end + "step");
    return concat("frame ", counts.at(name + end + "frame"),
                  step == counts.end() ? "" : concat(" (timestep ", step->second, ")"));
  };
  reporter_.note(concat("used the input's ", frame_at(ends_of_average[0]),
                        totals.used > 1 ? " to its " + frame_at(ends_of_average[1]) : ""));
}

JobResult Collector::finish(const Executor& exec) {
  if (warnings_ > most_warnings) {
    reporter_.warn(concat(warnings_ - most_warnings, " more of the frames have such warnings",
                          warning_advice_));
  }
  result_.files = plan_.paths();
  result_.description = counted(outputs_.frames(), "frame");
  for (std::size_t a = 0; a < plan_.analyses.size(); ++a) {
    const PlannedAnalysis& planned = plan_.analyses[a];
    const Totals totals = totals_of(planned.declared.name);
    if (averages(planned)) describe_average(planned.declared.name, totals);
    if (averages(planned) && plan_.analyses.size() == 1)
      result_.description = "the average of " + counted(totals.used, "frame");
    std::vector<Table> tables = planned.analysis->finish(exec, totals, reporter_);
    for (std::size_t k = 0; k < plan_.sinks.size(); ++k) {
      const Sink& sink = plan_.sinks[k];
      const io::WriteOptions options = write_options(sink, plan_.writing);
      if (sink.analysis != a) continue;
      if (sink.product == Product::json) {
        const std::string& end = planned.layout.texts.at(sink.result).end;
        outputs_.append(k, std::array{io::make_chunk(end, options.compression)});
      }
      for (const Table& table : tables) {
        if (table.name == sink.result) outputs_.append(k, format_rows(exec, table, options));
      }
    }
    for (Table& table : tables) {
      if (plan_.returns(table.name)) result_.tables.push_back(std::move(table));
    }
  }
  return std::move(result_);
}

void Collector::report_failures() {
  const Index failed = outputs_.count("failed");
  if (failed == 0) return;
  const std::string message = concat(failed, " of ", outputs_.frames(), " frames failed");
  if (plan_.returned.empty()) throw IncompleteFrames(message + "; all other results are written");
  reporter_.warn(message);
}

}  // namespace amorpha::workflow
