#include "workflow/runner/processor.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <unordered_set>

#include "io/text.hpp"
#include "particles/fields/rows.hpp"
#include "workflow/frames/checks.hpp"
#include "workflow/runner/copies.hpp"
#include "workflow/runner/field_table.hpp"
#include "workflow/runner/own_columns.hpp"
#include "workflow/runner/tables.hpp"

namespace amorpha::workflow {
namespace {

template <class T>
void extend(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// As io::at_place, but a UsageError is already complete.
template <class Refusal, class Run>
void at_frame(const io::FrameHeader& header, Run run) {
  try {
    run();
  } catch (const UsageError&) {
    throw;
  } catch (const InvalidArgument& error) {
    throw Refusal(concat(header.place, ": ", error.what()));
  }
}

bool has_positions(const Sink& sink) {
  return sink.format == io::TableFormat::extended_xyz || sink.format == io::TableFormat::gsd;
}

std::vector<std::string> named_types(const Plan& plan) {
  std::vector<std::string> types;
  for (const PlannedAnalysis& planned : plan.analyses) extend(types, planned.needs.types);
  extend(types, plan.reading.types);
  extend(types, plan.writing.report_types);
  return types;
}

/// Frames that are ready for compute(), with the arrays that they borrow.
struct ReadyFrames {
  ReadyFrames(const Executor& exec, Frames parsed, const Writing& writing, bool with_ids)
      : upload(exec), frames(std::move(parsed)) {
    frames.on_device = upload(frames.current, with_ids);
    if (!writing.report_types.empty())
      reported = frames.current.has_type(writing.report_types, exec);
    frames.reported = reported.view();
  }

  Upload upload;
  Array<bool, 1> reported;
  Frames frames;
};

/// What is left of an analysis's results for the first rank.
Results tally_of(Results found) {
  found.fields.clear();
  found.tables.clear();
  found.texts = {{"report", std::move(found.texts["report"])}};
  return found;
}

}  // namespace

Processor::Processor(const Executor& exec, Plan& plan, FramePairs& pairs, bool is_single,
                     const Reporter& reporter)
    : plan_(plan), first_(pairs.first().current->header()), catalog_(plan, first_.column_names, 3) {
  choose_parse_options();
  plan.relaxer.warn = reporter.warn;
  if (plan.relaxer.is_on) reporter.note("each frame is minimized before it is analyzed");
  const FramePair pair = pairs.first();
  const io::Snapshot& leader = parse_leader(exec, plan, pairs, reporter);
  catalog_ = Catalog(plan, first_.column_names, leader.dimension());
  choose_columns(exec, leader);
  catalog_.report_clashes(reporter);
  if (!plan.writing.log.empty()) plan.log_names = log_.emplace(exec, plan, reporter).names();
  start_analyses(exec, plan, pairs, leader, is_single, reporter);
  if (needs_reference() && plan.reading.lag == 0)
    fixed_reference_ = describe_reference(exec, leader);
  settle_classes(exec, pair, reporter);
}

const io::Snapshot& Processor::parse_leader(const Executor& exec, Plan& plan, FramePairs& pairs,
                                            const Reporter& reporter) {
  const Reading& reading = plan.reading;
  const FramePair pair = pairs.first();
  io::ParseOptions options = parse_options_;
  if (!reading.reference_file.empty()) options.columns.resize(reference_inputs_);
  LazySnapshot& first = reading.compares ? *pair.reference : *pair.current;
  if (first.parsed(exec, reading.types, options, &plan.relaxer).dimension() == 2 &&
      reading.dimension == 0 && pairs.leaves_plane(exec)) {
    reporter.note("z is constant at first, but varies later, so the run is taken as 3D");
    plan.reading.dimension = options.dimension = 3;
    first.forget();
  }
  const io::Snapshot& leader = first.parsed(exec, reading.types, options, &plan.relaxer);
  check_first_frame(exec, reading, leader, named_types(plan), reporter);
  parse_options_.dimension = leader.dimension();
  parse_options_.must_be_planar = reading.dimension == 0 && leader.dimension() == 2;
  return leader;
}

void Processor::choose_parse_options() {
  io::ParseOptions& options =
      parse_options_ = {.dimension = plan_.reading.dimension, .images = false};
  options.diameters = plan_.relaxer.is_on && plan_.relaxer.potential.needs().diameters;
  std::unordered_set<std::string> known;
  // Those of the reference come first, as a reference file need not have the others.
  for (const bool in_reference : {true, false}) {
    reference_inputs_ = options.columns.size();
    std::vector<std::string> names;
    for (const PlannedAnalysis& planned : plan_.analyses) {
      options.diameters |= planned.needs.diameters;
      options.images |= planned.needs.images;
      if (planned.takes_reference == in_reference) extend(names, planned.needs.columns);
    }
    for (const std::string& name : names) check_has_column(first_, name);
    extend(names, catalog_.named_inputs(in_reference));
    for (const std::string& name : names) {
      if (known.insert(name).second) options.columns.push_back(name);
    }
  }
  // An average over all particles needs no ids.
  uploads_ids_ =
      plan_.reading.compares || !catalog_.fields().empty() || plan_.has_output(Product::profile);
  options.number_rows = uploads_ids_ || !first_.is_supplied;
  options.on_device = plan_.all_declare(&Declaration::takes_gpu_frames);
  if (plan_.copies_frames()) read_for_copy(plan_, first_, options);
}

void Processor::choose_columns(const Executor& exec, const io::Snapshot& leader) {
  if (plan_.copies_frames()) {
    at_frame<UsageError>(leader.header, [&] { columns_ = columns_to_copy(plan_, leader, {}); });
  } else if (plan_.wants("fields")) {
    std::vector<std::string> names = plan_.writing.columns;
    // XYZ and GSD always have positions, which must be those that the results belong to.
    if (!names.empty() && moves_particles() && std::ranges::any_of(plan_.sinks, has_positions))
      names.emplace_back("position");
    columns_ = catalog_.columns(names);
  }
  reducer_.emplace(exec, plan_, catalog_, leader);
  for (const PlannedAnalysis& planned : plan_.analyses) {
    std::vector<FieldColumn>& taken = taken_.emplace_back();
    for (const std::string& name : planned.needs.taken)
      taken.push_back(catalog_.column(name, taken_.size() - 1));
  }
}

std::set<std::string> Processor::wanted_fields(std::size_t analysis) const {
  std::vector<FieldColumn> columns = reducer_->columns();
  extend(columns, columns_);
  for (const std::vector<FieldColumn>& taken : taken_) extend(columns, taken);
  std::set<std::string> names;
  for (const FieldColumn& column : columns) {
    const Catalog::Origin* origin = catalog_.origin_of(column.field);
    if (origin != nullptr && origin->part == analysis) names.insert(origin->name);
  }
  return names;
}

void Processor::start_analyses(const Executor& exec, Plan& plan, const FramePairs& pairs,
                               const io::Snapshot& leader, bool is_single,
                               const Reporter& reporter) {
  const Reading& reading = plan.reading;
  const FramePair pair = pairs.first();
  const bool has_reduced_rows = plan.wants("classes") || plan.wants("map");
  for (std::size_t k = 0; k < plan.analyses.size(); ++k) {
    PlannedAnalysis& planned = plan.analyses[k];
    const bool compares = planned.declared.compares;
    const io::Snapshot& current =
        planned.takes_reference || (compares && reading.reference_file.empty())
            ? leader
            : pair.current->parsed(exec, reading.types, parse_options_, &plan.relaxer);
    if (compares && &current != &leader) check_pair(pair, leader, current);
    Setup setup{.first = frames_for(planned, {current, &leader}),
                .reading = reading,
                .initial_cell = pairs.initial_cell(),
                .is_single = is_single,
                .wanted = wanted_fields(k),
                .reporter = reporter};
    for (const std::string& name : plan.log_names) setup.first.logged[name] = NAN;
    if (compares) setup.first.logged_at_reference = setup.first.logged;
    planned.feeds_others = !setup.wanted.empty() || (has_reduced_rows && k == 0);
    setup.wanted.insert(plan.returned.begin(), plan.returned.end());
    for (const Sink& sink : plan.sinks) setup.wanted.insert(sink.result);
    if (has_reduced_rows) setup.wanted.insert("profile");  // They need the same coordinates.
    at_frame<UsageError>(current.header, [&] { planned.analysis->start(exec, setup); });
    planned.layout = planned.analysis->layout(leader.dimension());
    if (convention_.empty()) convention_ = planned.layout.convention;
    if (planned.takes_reference) {
      reporter.note(concat(planned.declared.name, " describes the reference frame; ",
                           spelled("structure-from", "current"), " would take the later one"));
    }
  }
}

void Processor::settle_classes(const Executor& exec, const FramePair& pair,
                               const Reporter& reporter) {
  const std::span<const FieldColumn> columns = reducer_->unsettled_classes();
  if (columns.empty()) return;
  const ReadyFrames ready(exec, with_log(exec, parse(exec, pair)), plan_.writing, uploads_ids_);
  FrameResults found(exec, ready.frames, catalog_, parse_options_.columns);
  const auto is_computed = [&](const FieldColumn& column) {
    return catalog_.origin_of(column.field) != nullptr;
  };
  at_frame<UsageError>(ready.frames.current.header, [&] {
    if (std::ranges::any_of(columns, is_computed)) compute(found);
    reducer_->settle_classes(found, reporter);
  });
}

Frames Processor::frames_for(const PlannedAnalysis& planned, Frames frames) const {
  if (!planned.declared.compares) {
    frames.reference = nullptr;
    frames.logged_at_reference.clear();
  }
  const std::vector<std::string>& read = parse_options_.columns;
  for (const std::string& name : planned.needs.columns) {
    const auto place = static_cast<std::size_t>(std::ranges::find(read, name) - read.begin());
    frames.columns.push_back(&frames.current.columns.at(place));
  }
  return frames;
}

Frames Processor::parse(const Executor& exec, const FramePair& pair) const {
  // The current frame first: with a lag, another thread may be parsing the reference meanwhile.
  const io::Snapshot& current =
      pair.current->parsed(exec, plan_.reading.types, parse_options_, &plan_.relaxer);
  Frames frames{current};
  if (pair.reference) {
    frames.reference =
        &pair.reference->parsed(exec, plan_.reading.types, parse_options_, &plan_.relaxer);
    check_pair(pair, *frames.reference, current);
  }
  return frames;
}

void Processor::find_digest(const Executor& exec, const FramePair& pair) const {
  if (!plan_.relaxer.is_on) return static_cast<void>(parse(exec, pair));
  for (LazySnapshot* frame : {pair.current.get(), pair.reference.get()}) {
    if (frame != nullptr) frame->parsed(exec, {}, parse_options_);
  }
}

Frames Processor::with_log(const Executor& exec, Frames frames) const {
  if (!log_) return frames;
  frames.logged = log_->values_at(exec, frames.current.header, false);
  if (frames.reference != nullptr)
    frames.logged_at_reference = log_->values_at(exec, frames.reference->header, true);
  return frames;
}

bool Processor::needs_reference() const {
  return std::ranges::any_of(plan_.analyses, &PlannedAnalysis::takes_reference) ||
         !catalog_.reference_columns().empty();
}

ReferenceResults Processor::describe_reference(const Executor& exec,
                                               const io::Snapshot& reference) const {
  ReadyFrames ready(exec, {reference}, plan_.writing, true);
  if (log_) ready.frames.logged = log_->values_at(exec, reference.header, true);
  std::map<std::size_t, Results> parts;
  at_frame<FormatError>(reference.header, [&] {
    for (std::size_t k = 0; k < plan_.analyses.size(); ++k) {
      const PlannedAnalysis& planned = plan_.analyses[k];
      if (!planned.takes_reference) continue;
      parts[k] = planned.analysis->compute(exec, frames_for(planned, ready.frames));
      check_rows(parts[k], reference.size());
    }
    FrameResults own(exec, ready.frames, catalog_, parse_options_.columns);
    for (const auto& [name, column] : catalog_.reference_columns()) {
      parts[plan_.analyses.size()].fields[name] =
          particles::as_reals(exec, own.view(column).values);
    }
  });
  return {exec, reference, plan_.matches_rows(), std::move(parts)};
}

void Processor::compute(FrameResults& found) const {
  const Executor& exec = found.exec;
  const Frames& frames = found.frames;
  found.parts.resize(plan_.analyses.size() + 1);
  for (std::size_t k = 0; k < plan_.analyses.size(); ++k) {
    const PlannedAnalysis& planned = plan_.analyses[k];
    if (planned.takes_reference) continue;
    found.parts[k] = planned.analysis->compute(exec, frames_for(planned, frames));
    check_rows(found.parts[k], frames.current.size());
  }
  if (fixed_reference_) {
    fixed_reference_->join(exec, frames, found.parts);
  } else if (needs_reference()) {
    describe_reference(exec, *frames.reference).join(exec, frames, found.parts);
  }
  for (std::size_t k = 0; k < plan_.analyses.size(); ++k) {
    const PlannedAnalysis& planned = plan_.analyses[k];
    std::vector<ColumnView> taken;
    for (const FieldColumn& column : taken_[k]) taken.push_back(found.view(column));
    planned.analysis->derive(exec, frames_for(planned, frames), taken, found.parts[k]);
    check_rows(found.parts[k], frames.current.size());
  }
}

std::vector<Table> Processor::tables_of(FrameResults& found) const {
  std::vector<Table> tables = reducer_->tables(found);
  for (std::size_t k = 0; k < plan_.analyses.size(); ++k) {
    for (const Output& output : plan_.analyses[k].declared.outputs) {
      if (output.product != Product::rows || !plan_.wants(output.result)) continue;
      std::vector<Table>& own = found.parts[k].tables;
      const auto table = std::ranges::find(own, output.result, &Table::name);
      if (table == own.end() || table->columns.empty())
        throw Error(concat(plan_.analyses[k].declared.name, " has given no table ", output.result));
      table->shape = Shape::rows;
      tables.push_back(found.placed(std::move(*table)));
    }
  }
  return tables;
}

FrameOutput Processor::process(const Executor& exec, const FramePair& pair) const {
  const ReadyFrames ready(exec, with_log(exec, parse(exec, pair)), plan_.writing, uploads_ids_);
  const io::FrameHeader& header = ready.frames.current.header;
  FrameOutput output{header.index, header.step, pair.fraction_done, pair.digest()};
  FrameResults found(exec, ready.frames, catalog_, parse_options_.columns);
  at_frame<FormatError>(header, [&] {
    compute(found);
    output.tables = tables_of(found);
  });

  for (const Sink& sink : plan_.sinks) {
    std::vector<io::Chunk>& chunks = output.files.emplace_back();
    io::WriteOptions options = write_options(sink, plan_.writing);
    options.is_first = pair.number == 0;
    if (const auto table = std::ranges::find(output.tables, sink.result, &Table::name);
        table != output.tables.end()) {
      chunks = format_rows(exec, *table, options);
    } else if (sink.product == Product::json) {
      const Framing& framing = plan_.analyses[sink.analysis].layout.texts.at(sink.result);
      const std::string& lead = options.is_first ? framing.start : framing.separator;
      const std::string& text = found.parts[sink.analysis].texts.at(sink.result);
      chunks.push_back(io::make_chunk(lead + text, options.compression));
    }
  }
  std::erase_if(output.tables, [&](const Table& table) { return !plan_.returns(table.name); });
  std::map<std::string, FieldValues> fields = found.take_fields();
  bool has_fields = false;
  for (std::size_t k = 0; k < plan_.analyses.size(); ++k) {
    const PlannedAnalysis& planned = plan_.analyses[k];
    Results& tally = output.tallies.emplace_back(tally_of(std::move(found.parts[k])));
    if (planned.takes_reference && fixed_reference_ && pair.number > 0) tally.warning.clear();
    has_fields |= !planned.layout.fields.empty() && tally.left_out.empty();
  }
  if (plan_.copies_frames()) {
    at_frame<FormatError>(header, [&] { write_fields(exec, ready.frames, fields, output); });
  } else if (has_fields && !columns_.empty()) {
    write_fields(exec, ready.frames, fields, output);
  }
  return output;
}

void Processor::write_fields(const Executor& exec, const Frames& frames,
                             std::map<std::string, FieldValues>& values,
                             FrameOutput& output) const {
  const io::Snapshot& frame = frames.current;
  const bool copies = plan_.copies_frames();
  const std::vector<FieldColumn> columns =
      copies ? columns_to_copy(plan_, frame, columns_) : columns_;
  if (columns.empty()) return;
  FieldTable fields(exec, frame, values, columns,
                    copies ? names_of(frame.columns) : parse_options_.columns);
  fields.table.is_data = copies;
  fields.table.selected = frames.reported;
  fields.table.convention = convention_;
  for (std::size_t k = 0; k < plan_.sinks.size(); ++k) {
    const Sink& sink = plan_.sinks[k];
    if (sink.product != Product::fields) continue;
    output.files[k] = io::format_table(exec, fields.table, write_options(sink, plan_.writing));
  }
  if (plan_.returns("fields")) output.fields = fields.copy(exec);
}

io::OwnColumns Processor::own_columns() const {
  return own_columns_of(plan_, catalog_, first_.column_names);
}

bool Processor::moves_particles() const { return catalog_.origin_of("position") != nullptr; }

bool Processor::has_statistics() const {
  const std::vector<Field>& fields = catalog_.fields();
  return std::ranges::count(fields, Statistics::none, &Field::statistics) < std::ssize(fields);
}

}  // namespace amorpha::workflow
