#include "workflow/strain/processor.hpp"

#include <algorithm>

#include "core/small_factorizations.hpp"
#include "io/text.hpp"
#include "io/trajectory/history.hpp"
#include "particles/lattice.hpp"
#include "workflow/frames/checks.hpp"
#include "workflow/strain/tables.hpp"

namespace amorpha::workflow {
namespace {

[[noreturn]] void ask_for_cutoff(const Executor& exec, const io::Snapshot& frame) {
  const std::optional<double> cutoff =
      at_place(frame.header, [&] { return particles::suggest_cutoff(exec, frame.view()); });
  if (!cutoff) {
    throw UsageError(
        "--cutoff is required; the first minimum of g(r) is the usual choice, but this frame shows "
        "none");
  }
  throw UsageError(concat("--cutoff is required; try --cutoff ", io::format_real(*cutoff, 3),
                          ", the first minimum of g(r) in the reference frame"));
}

void check_diameters(const StrainJob& job, const io::Snapshot& reference) {
  if (job.strain.diameter_rule == particles::DiameterRule::none ||
      job.strain.neighbors_from == particles::NeighborsFrom::current ||
      reference.diameters.size() == reference.size()) {
    return;
  }
  throw FormatError(concat(reference.header.place,
                           ": --diameter-rule needs a column named 'diameter' or 'radius'"));
}

/// Rows without ids are numbered from 1, which is a guess if the other file has its own order.
void check_ids(const io::Snapshot& reference, const io::Snapshot& current,
               const Reporter& reporter) {
  if (reference.has_ids == current.has_ids) return;
  const io::Snapshot& with = reference.has_ids ? reference : current;
  const io::Snapshot& without = reference.has_ids ? current : reference;
  if (std::equal(with.ids.data(), with.ids.data() + with.size(), without.ids.data(),
                 without.ids.data() + without.size()))
    return;
  reporter.warn(concat(without.header.place,
                       ": the file has no ids, so its rows are taken as the ids 1, 2, 3, ... of ",
                       with.header.place, ", whose rows are in another order"));
}

void check_counts(const JobFrame& reference, const JobFrame& current) {
  if (current.snapshot.has_ids && reference.snapshot.has_ids) return;
  if (current.rows_in_file == reference.rows_in_file) return;
  throw FormatError(concat(current.snapshot.header.place, ": the frame has ", current.rows_in_file,
                           " particles and its reference ", reference.rows_in_file,
                           "; without ids in both, they cannot be matched"));
}

/// The total strain counts every flip since the first frame.
void check_flips_are_known(const io::FrameHeader& header) {
  if (!header.last_unknown_flip) return;
  throw UsageError(io::describe_unknown_flip(header.place, *header.last_unknown_flip));
}

[[noreturn]] void refuse_unseen_flip(const io::FrameHeader& header) {
  throw UsageError(concat(
      header.place, ": the particles of frame ", header.index,
      " have sheared by a whole period of the cell more than the cells show, as when the box flips "
      "within each step; pass --flips particles to follow the flips by the particles of every "
      "frame, or --flips none to take the cells as stored"));
}

}  // namespace

StrainProcessor::StrainProcessor(const Executor& exec, const StrainJob& job, const FramePair& first,
                                 const particles::Cell& initial_cell, const Reporter& reporter)
    : job_(job),
      outputs_(outputs_of(job)),
      initial_cell_(initial_cell),
      options_(kernel_options(job)) {
  const auto choose = [&](int dimension) {
    if (job.output.empty()) return StrainColumns{};
    return choose_columns(job.columns, dimension, job.cluster_threshold.has_value(),
                          first.current->header().column_names);
  };
  parse_options_ = {.dimension = job.dimension,
                    .diameters = job.strain.diameter_rule != particles::DiameterRule::none,
                    .images = job.strain.images == particles::Images::recorded,
                    .columns = choose(3).inputs};
  io::ParseOptions reference_options = parse_options_;
  const bool has_reference_file = std::holds_alternative<std::filesystem::path>(job.reference);
  if (has_reference_file) reference_options.columns.clear();
  const JobFrame& reference = first.reference->parsed(exec, job, reference_options);
  const io::Snapshot& snapshot = reference.snapshot;

  check_dimension(job, snapshot, reporter);
  check_named_types(job, snapshot, reporter);
  check_diameters(job, snapshot);
  if (!has_cutoff(job)) ask_for_cutoff(exec, snapshot);
  parse_options_.dimension = snapshot.dimension();
  parse_options_.must_be_planar = job.dimension == 0 && snapshot.dimension() == 2;
  columns_ = choose(snapshot.dimension());
  const auto axes = std::span(snapshot.header.cell.periodic).first(snapshot.dimension());
  // Along an open axis, the summary's F comes from the same fit as the displacements.
  options_.displacements = columns_.need(Quantity::nonaffine_displacement) ||
                           (!job.summary.empty() && std::ranges::count(axes, false) > 0);
  if (has_reference_file) {
    const JobFrame& current = first.current->parsed(exec, job, parse_options_);
    if (job.strain.match != particles::Match::row) check_ids(snapshot, current.snapshot, reporter);
    join_reference_file(exec, reference, current);
  } else if (!std::holds_alternative<Lag>(job.reference)) {
    fixed_reference_ = prepare(exec, reference);
  }
}

const io::FrameHeader& StrainProcessor::header_of(const JobFrame& reference) const {
  return file_reference_ ? *file_reference_ : reference.snapshot.header;
}

particles::StrainReference StrainProcessor::prepare(const Executor& exec,
                                                    const JobFrame& reference) const {
  const io::FrameHeader& header = header_of(reference);
  const PlacedFrame placed(exec, reference);
  particles::Frame frame = placed.view();
  frame.unflipped = header.unflipped;
  frame.history = header.history;
  return at_place(header, [&] { return particles::StrainReference(exec, frame, options_); });
}

void StrainProcessor::join_reference_file(const Executor& exec, const JobFrame& reference,
                                          const JobFrame& current) {
  const io::FrameHeader& later = current.snapshot.header;
  io::FrameHeader& header = file_reference_.emplace(reference.snapshot.header);
  header.history = later.history;
  const particles::StrainReference& prepared = fixed_reference_.emplace(prepare(exec, reference));
  if (!job_.undo_flips || job_.flip_evidence == io::FlipEvidence::cells) return;
  check_counts(reference, current);
  const PlacedFrame placed(exec, current);
  particles::Frame frame = placed.view();
  if (later.index == 0) frame.history = 0;  // Nothing was followed up to here.
  const std::optional<particles::Cell> shown =
      at_place(later, [&] { return particles::cell_shown_by_particles(exec, prepared, frame); });
  if (!shown) return;
  const particles::CellMatrix flip = particles::rounded(
      times(particles::completed(later.unflipped).vectors, invert(shown->vectors).matrix));
  const bool is_centered = shown->origin != later.unflipped.origin;
  header.unflipped = particles::with_vectors(
      header.cell, times(flip, particles::completed(header.cell).vectors), is_centered);
  initial_cell_ = header.unflipped;
  fixed_reference_ = prepare(exec, reference);
}

FrameOutput StrainProcessor::process(const Executor& exec, const FramePair& pair) const {
  // The current frame first: with a lag, another thread may be parsing the reference meanwhile.
  const JobFrame& current = pair.current->parsed(exec, job_, parse_options_);
  const JobFrame& reference = pair.reference->parsed(exec, job_, parse_options_);
  const io::FrameHeader& header = current.snapshot.header;
  check_counts(reference, current);
  check_flips_are_known(header);
  check_flips_are_known(reference.snapshot.header);
  const particles::StrainReference prepared =
      fixed_reference_ ? *fixed_reference_ : prepare(exec, reference);
  const FrameResults results = at_place(
      header, [&] { return compute_frame(exec, job_, columns_, prepared, reference, current); });
  // The pair has been put right, but the total strain would need every flip before it.
  if (results.strain.corrected_cell && (!job_.summary.empty() || job_.profile))
    refuse_unseen_flip(header);

  const FrameReport report{job_, header_of(reference), current.snapshot, initial_cell_, results};
  FrameOutput output{.files = {}, .warning = results.warning, .fraction_done = pair.fraction_done};
  for (const OutputSpec& spec : outputs_) {
    const io::WriteOptions options{.format = spec.format,
                                   .compression = io::compression_of(spec.path),
                                   .digits = job_.digits,
                                   .is_first = pair.number == 0};
    if (spec.product == Product::particles) {
      output.files.push_back(format_particles(exec, report, columns_, options));
    } else {
      const auto format = spec.product == Product::summary ? format_summary : format_profile;
      output.files.push_back(format(exec, report, options));
    }
  }
  return output;
}

}  // namespace amorpha::workflow
