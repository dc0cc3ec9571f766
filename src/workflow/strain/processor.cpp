#include "workflow/strain/processor.hpp"

#include <algorithm>

#include "io/text.hpp"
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

std::string describe_losses(const io::FrameHeader& header, const FrameResults& results) {
  const particles::LocalStrain& strain = results.strain;
  std::vector<std::string> losses;
  if (strain.missing_from_current > 0) {
    losses.push_back(concat("is missing ", strain.missing_from_current,
                            " of the reference's particles (left out as neighbors)"));
  }
  if (strain.missing_from_reference > 0) {
    losses.push_back(concat("has ", strain.missing_from_reference, " of its particles",
                            " missing from the reference (marked invalid)"));
  }
  if (!losses.empty()) {
    return concat(header.place, ": frame ", header.index, " ", io::joined(losses, " and "));
  }
  const Index invalid = results.reported_count - results.d2min.count;
  if (10 * invalid <= results.reported_count) return "";
  return concat(header.place, ": in frame ", header.index, ", ", invalid, " of ",
                results.reported_count,
                " particles have too few neighbors to fix F and are marked invalid; is the cutoff "
                "too short?");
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
  if (has_reference_file) {
    check_ids(snapshot, first.current->parsed(exec, job, parse_options_).snapshot, reporter);
  }
  columns_ = choose(snapshot.dimension());
  options_.displacements = columns_.need(Quantity::nonaffine_displacement);
  if (!std::holds_alternative<Lag>(job.reference)) fixed_reference_ = prepare(exec, reference);
}

particles::StrainReference StrainProcessor::prepare(const Executor& exec,
                                                    const JobFrame& reference) const {
  return at_place(reference.snapshot.header, [&] {
    return particles::StrainReference(exec, PlacedFrame(exec, reference).view(), options_);
  });
}

FrameOutput StrainProcessor::process(const Executor& exec, const FramePair& pair) const {
  // The current frame first: with a lag, another thread may be parsing the reference meanwhile.
  const JobFrame& current = pair.current->parsed(exec, job_, parse_options_);
  const JobFrame& reference = pair.reference->parsed(exec, job_, parse_options_);
  const io::FrameHeader& header = current.snapshot.header;
  const Index count = pair.current->header().count;
  if (!(current.snapshot.has_ids && reference.snapshot.has_ids) &&
      count != pair.reference->header().count) {
    throw FormatError(concat(header.place, ": the frame has ", count,
                             " particles and its reference ", pair.reference->header().count,
                             "; without ids in both, they cannot be matched"));
  }
  const particles::StrainReference prepared =
      fixed_reference_ ? *fixed_reference_ : prepare(exec, reference);
  const FrameResults results = at_place(
      header, [&] { return compute_frame(exec, job_, columns_, prepared, reference, current); });

  const FrameReport report{job_, reference.snapshot.header, current.snapshot, initial_cell_,
                           results};
  FrameOutput output{.files = {},
                     .warning = describe_losses(header, results),
                     .fraction_done = pair.fraction_done};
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
