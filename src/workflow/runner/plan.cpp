#include "workflow/runner/plan.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <amorpha/workflow/ordered_analysis.hpp>

#include "io/compression.hpp"
#include "io/text.hpp"
#include "workflow/frames/reading_options.hpp"
#include "workflow/side_table.hpp"

namespace amorpha::workflow {
namespace {

Sink sink_for(const Output& output, std::size_t analysis) {
  Sink sink{output.product, output.result, output.path, io::TableFormat::csv, analysis};
  static_cast<void>(io::compression_of(sink.path));  // Refuses one that amorpha only reads.
  const std::string extension = io::plain_extension(sink.path);
  if (sink.product == Product::json && (extension == ".csv" || extension == ".txt")) {
    sink.product = Product::summary;
    sink.result = "summary";
  }
  if (sink.product == Product::json) {
    require(extension == ".json" || io::OutputFile::partial_path(sink.path).empty(),
            "cannot tell the format of '", sink.path.string(),
            "'; end the name with .json, .csv or .txt. Particles are written by ",
            spelled("fields"));
  } else {
    sink.format = sink.product == Product::fields ? io::table_format_of(sink.path)
                                                  : side_table_format(sink.path);
  }
  return sink;
}

}  // namespace

Plan::Plan(const std::vector<Request>& requests) {
  for (const Request& request : requests) {
    PlannedAnalysis& planned = analyses.emplace_back();
    planned.analysis = request.make();
    planned.analysis->declare(planned.declared);
    reading.compares |= planned.declared.compares;
    reading.measures_cell_strain |= planned.declared.measures_cell_strain;
    reading.follows_flips |= dynamic_cast<OrderedAnalysis*>(planned.analysis.get()) != nullptr;
  }
  declare_options(options, reading);
  // An analysis may relax each frame itself, to report on that.
  if (analyses_with("relax") < std::ssize(analyses)) relaxer.declare(options);
  // A copy follows the flips too, as they decide whether HOOMD-blue's images hold.
  if (!reading.tracks_particles() && !copies_frames()) {
    reading.flips.reset();
    // The frames may be unrelated samples, whose particles show nothing.
    if (reading.measures_cell_strain) reading.flips = io::FlipEvidence::cells;
  }
  reading.needs_cell = !copies_frames();
  declare_writing();
  if (has_output(Product::profile)) reducing.declare(options);
}

Plan::Plan(const Job& job, const Ranks& ranks) : Plan(job.analyses) {
  source = job.source;
  as_usage([&] {
    require(!analyses.empty(), "no analysis is given");
    require(!job.source.paths.empty() || job.source.supply, "no input file is given");
    std::set<std::string> names;
    for (const PlannedAnalysis& planned : analyses) {
      require(names.insert(planned.declared.name).second, planned.declared.name, " is given twice");
      require(analyses.size() == 1 || !planned.declared.copies_frames, planned.declared.name,
              " cannot share a job with another analysis");
    }
    // A program may reuse the arrays of the frame before.
    if (copies_frames() && job.source.supply) reading.flips = io::FlipEvidence::cells;
    read_settings(job);
    if (matches_rows()) reading.match = particles::Match::row;
    choose_returned(job);
    check_relations(options, "");
    for (const PlannedAnalysis& planned : analyses)
      check_relations(planned.declared.options, planned.declared.name);
    const std::size_t lengths = reading.box.lengths.size();
    require(lengths != 1 && lengths <= 3, spelled("box"), " must be Lx,Ly or Lx,Ly,Lz");
    require(reading.reference_shear == 0.0 || !reading.reference_file.empty(),
            spelled("reference-shear"), " needs a ", spelled("reference"), " file");
    const bool has_files = can_read_again(job.source);
    require(!writing.resume || has_files, spelled("resume"), " needs files as input");
    reading.follows &= !job.source.is_pipe();  // A pipe is read until it ends.
    require(!reading.follows || has_files, spelled("follow"), " needs files as input");
    require(ranks.size() == 1 || !(reading.follows || job.source.is_pipe()),
            "only one process can read a pipe or follow a file; start it without MPI's launcher");
    for (const auto& [output, analysis] : outputs()) {
      require(output->product == Product::table || !returns(output->result) ||
                  (!writing.resume && ranks.size() == 1),
              "a job that resumes, or has several ranks, can return only averages; write its ",
              output->result, " to a file instead");
    }
    choose_structure();
    if (!writing.log.empty()) inputs.push_back(writing.log);
    choose_sinks();
    prepare_relaxer();
    for (const PlannedAnalysis& planned : analyses) planned.analysis->prepare();
  });
}

void Plan::declare_writing() {
  options.group("Output");
  if (has_output(Product::fields)) {
    std::string extras;
    for (const PlannedAnalysis& planned : analyses) {
      for (const Field& field : planned.analysis->layout(3).fields)
        extras += field.is_default ? "" : field.name + ", ";
    }
    options.add("columns", &writing.columns, "LIST",
                "Any of default, " + extras + "single or input columns");
  }
  if (has_output(Product::profile)) {
    options.add("report-types", &writing.report_types, "LIST",
                "Write and summarize only these types; all stay neighbors");
  }
  if (has_output(Product::summary)) {
    options.add("log", &writing.log, "FILE",
                "Join the thermo output in a LAMMPS log, or a table, to the summary by step");
  }
  if (reading.compares && has_output(Product::fields)) {
    options.choice("structure-from", writing.takes_structure_from_reference,
                   {{"reference", true}, {"current", false}},
                   "The frame of a pair whose local structure other analyses describe");
  }
  if (copies_frames()) writing.digits = 0;
  options
      .add("digits", &writing.digits, "N",
           copies_frames() ? "Round to so many significant digits" : "Significant digits in tables")
      .within(1, 17);
  options
      .add("overwrite", &writing.overwrite, "",
           "Replace an unfinished run, or a file that is not a result of amorpha")
      .recorded_as();
  options.add("resume", &writing.resume, "", "Continue an unfinished run, if there is one")
      .recorded_as();
  options
      .add("checkpoint-every", &writing.checkpoint_every, "SECONDS",
           "How often to save for resuming (default 0.25 to 60, by the disk's speed)")
      .at_least(0)
      .recorded_as();
}

std::vector<std::pair<Output*, std::size_t>> Plan::outputs() {
  std::vector<std::pair<Output*, std::size_t>> all;
  for (std::size_t k = 0; k < analyses.size(); ++k) {
    for (Output& output : analyses[k].declared.outputs) all.emplace_back(&output, k);
  }
  for (Output& output : reducing.outputs) all.emplace_back(&output, 0);
  return all;
}

void Plan::choose_returned(const Job& job) {
  std::set<std::string> written;
  std::set<std::size_t> writers;
  for (const auto& [output, analysis] : outputs()) {
    if (!output->path.empty()) written.insert(output->result);
  }
  for (const auto& [output, analysis] : outputs()) {
    if (written.contains(output->result)) writers.insert(analysis);
  }
  // A result whose file needs an option, as the profile's does, exists only with that option.
  const auto exists = [&](const Output& output, std::size_t analysis) {
    if (output.product != Product::profile && output.product != Product::rows)
      return output.product != Product::json;
    const auto find = [&](const std::string& name) {
      const Option* own = analyses[analysis].declared.options.find(name);
      return own != nullptr ? own : options.find(name);
    };
    const Option* needed = find(find(output.option)->needed);
    return needed == nullptr || needed->is_given;
  };
  std::set<std::string> available;
  for (const auto& [output, analysis] : outputs()) {
    if (!exists(*output, analysis)) continue;
    available.insert(output->result);
    if (!job.returns && !writers.contains(analysis)) returned.insert(output->result);
  }
  for (const std::string& result : job.returns.value_or(std::vector<std::string>{})) {
    require(available.contains(result), "there is no result ", io::excerpt(result), "; there are ",
            io::joined({available.begin(), available.end()}, ", "));
    returned.insert(result);
  }
}

Index Plan::analyses_with(const std::string& option) {
  return std::ranges::count_if(analyses, [&](PlannedAnalysis& planned) {
    return planned.declared.options.find(option) != nullptr;
  });
}

void Plan::prepare_relaxer() {
  if (relaxer.is_on) {
    relaxer.follows_selection = all_declare(&Declaration::needs_minimum);
    for (const PlannedAnalysis& planned : analyses) {
      require(reading.types.empty() || relaxer.follows_selection || !planned.declared.needs_minimum,
              "with ", spelled("types"), " and ", switched_on("relax"), ", ", planned.declared.name,
              " needs the minimum of those types alone, but another analysis needs that of all "
              "particles; run them one at a time");
    }
    return relaxer.potential.read();
  }
  for (const char* name : {"potential", "force-tolerance"}) {
    const Option* option = options.find(name);
    require(option == nullptr || !option->is_given || analyses_with(name) > 0, spelled(name),
            " needs ", switched_on("relax"));
  }
}

void Plan::choose_structure() {
  bool has_structure = false;
  for (PlannedAnalysis& planned : analyses) {
    has_structure |= planned.declared.describes_structure;
    planned.takes_reference = planned.declared.describes_structure && reading.compares &&
                              writing.takes_structure_from_reference;
  }
  const Option* option = options.find("structure-from");
  require(has_structure || option == nullptr || !option->is_given, spelled("structure-from"),
          " needs an analysis of local structure in the job, such as voronoi or order");
}

void Plan::choose_sinks() {
  std::filesystem::path first;
  bool has_profile = returns("profile");
  for (const auto& [output, analysis] : outputs()) {
    if (first.empty()) first = output->path;
    has_profile |= output->product == Product::profile && !output->path.empty();
  }
  for (const auto& [output, analysis] : outputs()) {
    if (output->product == Product::profile && reducing.profile && !first.empty() &&
        !std::exchange(has_profile, true)) {
      require(!io::OutputFile::partial_path(first).empty(), spelled("profile"), " needs ",
              spelled(output->option), ", as there is no output file to name it after");
      output->path = io::uncompressed(first).replace_extension(".profile.csv");
    }
    if (!output->path.empty()) sinks.push_back(sink_for(*output, analysis));
  }
}

bool Plan::wants(const std::string& result) const {
  return returns(result) || std::ranges::count(sinks, result, &Sink::result) > 0;
}

bool Plan::wants(const Declaration& analysis) const {
  return std::ranges::any_of(analysis.outputs,
                             [&](const Output& output) { return wants(output.result); });
}

void Plan::check_has_results() const {
  for (const PlannedAnalysis& planned : analyses) {
    const Declaration& declared = planned.declared;
    if (wants(declared) || planned.feeds_others || declared.has_report) continue;
    const bool has_summary = std::ranges::count(declared.outputs, "summary", &Output::option) > 0;
    const std::string advice =
        &planned == &analyses.front()
            ? concat("; give -o", has_summary ? " or --summary" : "")
            : concat(" for ", declared.name, "; give --", declared.name, "-output");
    throw UsageError(worded("there is nothing to write" + advice,
                            "no result of " + declared.name + " is written or returned"));
  }
  const auto shows_log = [&](const PlannedAnalysis& planned) {
    return std::ranges::any_of(planned.declared.outputs, [&](const Output& output) {
      return output.product == Product::rows && wants(output.result);
    });
  };
  if (!writing.log.empty() && !wants("summary") && std::ranges::none_of(analyses, shows_log))
    throw UsageError(concat(spelled("log"), " needs ", spelled("summary")));
  reducing.check_has_results([this](const std::string& result) { return wants(result); });
}

bool Plan::has_output(Product product) const {
  return std::ranges::any_of(analyses, [&](const PlannedAnalysis& planned) {
    return std::ranges::count(planned.declared.outputs, product, &Output::product) > 0;
  });
}

bool Plan::matches_rows() const {
  return std::ranges::any_of(analyses, [](const PlannedAnalysis& planned) {
    return std::ranges::any_of(planned.declared.options.all(), [](const Option& option) {
      return option.name == "match" && option.record() == "row";
    });
  });
}

bool Plan::is_costly() const {
  return relaxer.is_on || std::ranges::any_of(analyses, [](const PlannedAnalysis& planned) {
           return planned.declared.is_costly;
         });
}

bool Plan::all_declare(bool Declaration::* trait) const {
  return std::ranges::all_of(
      analyses, [&](const PlannedAnalysis& planned) { return planned.declared.*trait; });
}

std::vector<std::filesystem::path> Plan::paths() const {
  std::vector<std::filesystem::path> all(sinks.size());
  std::ranges::transform(sinks, all.begin(), &Sink::path);
  return all;
}

std::map<std::string, std::string> Plan::recorded_options() const {
  std::map<std::string, std::string> recorded;
  const auto record = [&](const Options& group, const std::string& prefix) {
    for (const Option& option : group.all()) {
      const std::optional<std::string> text = option.record();
      if (text && text != option.initial) recorded[prefix + "--" + option.name] = *text;
    }
  };
  record(options, "");
  std::vector<std::string> names;
  for (const PlannedAnalysis& planned : analyses) {
    record(planned.declared.options, names.empty() ? "" : planned.declared.name + " ");
    names.push_back(planned.declared.name);
  }
  if (!log_names.empty()) recorded["the log's columns"] = io::joined(log_names, " ");
  recorded["the analysis"] = io::joined(names, ",");
  return recorded;
}

io::WriteOptions write_options(const Sink& sink, const Writing& writing) {
  return {.format = sink.format,
          .compression = io::compression_of(sink.path),
          .digits = writing.digits > 0 ? writing.digits : io::WriteOptions{}.digits,
          .joins_parts = writing.joins_parts};
}

}  // namespace amorpha::workflow
