#include <algorithm>
#include <amorpha/core/spelling.hpp>

#include "core/backend.hpp"
#include "core/small_factorizations.hpp"
#include "io/at_place.hpp"
#include "io/frame_arrays.hpp"
#include "io/text.hpp"
#include "particles/lattice.hpp"
#include "workflow/analyses/neighbor_rule.hpp"
#include "workflow/analyses/strain/clustering.hpp"

namespace amorpha::workflow {
namespace {

using particles::Images;
using particles::Match;
using particles::NeighborsFrom;
using particles::Normalize;

/// Rows without ids are numbered from 1, which is a guess if the other file has its own order.
void check_ids(const Executor& exec, const io::Snapshot& reference, const io::Snapshot& current,
               const Reporter& reporter) {
  if (reference.has_ids == current.has_ids) return;
  const io::Snapshot& with = reference.has_ids ? reference : current;
  const io::Snapshot& without = reference.has_ids ? current : reference;
  if (std::ranges::equal(downloaded(exec, with.ids.data(), with.size()),
                         downloaded(exec, without.ids.data(), without.size())))
    return;
  reporter.warn(concat(without.header.place,
                       ": the file has no ids, so its rows are taken as the ids 1, 2, 3, ... of ",
                       with.header.place, ", whose rows are in another order"));
}

[[noreturn]] void refuse_unseen_flip(const io::FrameHeader& header) {
  throw UsageError(concat(
      header.place, ": the particles of frame ", header.index,
      " have sheared by a whole period of the cell more than the cells show, as when the box flips "
      "within each step; pass ",
      spelled("flips", "particles"), " to follow the flips by the particles of every frame, or ",
      spelled("flips", "none", "False"), " to take the cells as stored"));
}

class StrainAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "strain";
    declared.purpose = "Compute D2min and local strain along a trajectory";
    declared.example = "shear.dump --cutoff 1.5 --lag 1 --summary summary.csv -o strain.dump";
    declared.compares = true;
    declared.takes_gpu_frames = declared.joins_batches = declared.has_same_bits_on_gpu = true;
    Options& options = declared.options;
    options.group("The fit");
    rule_.declare(options);
    options.choice("normalize", options_.normalize,
                   {{"mean", Normalize::mean}, {"sum", Normalize::sum}},
                   "D2min per neighbor, or summed as in OVITO");
    options.choice("neighbors-from", options_.neighbors_from,
                   {{"reference", NeighborsFrom::reference}, {"current", NeighborsFrom::current}},
                   "The frame that decides who is a neighbor");
    options.add("remove-cell-strain", &options_.remove_cell_strain, "",
                "Take the affine deformation out of F");
    options
        .add("min-neighbors", &options_.min_neighbors, "N",
             "Mark particles with fewer neighbors invalid")
        .at_least(0);
    options.group("Input");
    options.choice("images", options_.images,
                   {{"recorded", Images::recorded}, {"nearest", Images::nearest}},
                   "Follow xu and image flags, or ignore them");
    options.choice("match", options_.match, {{"id", Match::id}, {"row", Match::row}},
                   "Insist on how particles are matched (default: by id if there is one)");
    declared.output_fields();
    clustering_.declare(declared);
  }

  void prepare() override {
    rule_.validate();
    clustering_.validate();
    options_.set_neighbors(rule_.options());
  }

  [[nodiscard]] Needs needs(const io::FrameHeader& /*first*/) const override {
    Needs needs = rule_.needs();
    needs.images = options_.images == Images::recorded;
    if (clustering_.is_given()) needs.taken = {clustering_.column()};
    return needs;
  }

  [[nodiscard]] Layout layout(int /*dimension*/) const override {
    return {.fields = strain_fields(clustering_.is_given()),
            .convention =
                concat("d2min is the ", options_.normalize == Normalize::mean ? "mean" : "sum",
                       " over neighbors in the ",
                       options_.neighbors_from == NeighborsFrom::current ? "current" : "reference",
                       " frame, ", rule_.describe(),
                       options_.remove_cell_strain ? ", cell strain removed from F" : "")};
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    // A fixed reference is searched only once. Counting that for every frame costs at most the
    // start of a GPU, while leaving it out would keep a long job with a lag on the CPU.
    return (170e-9 + 3e-9 * rule_.expected_neighbors(first) + rule_.search_seconds()) *
           static_cast<double>(first.count);
  }

  void start(const Executor& exec, const Setup& setup) override {
    const io::Snapshot& reference = *setup.first.reference;
    if (options_.neighbors_from == NeighborsFrom::reference) rule_.require_sizes(reference);
    rule_.require_given(exec, reference);
    wanted_ = setup.wanted;
    if (wanted_.contains("events")) wanted_.insert("F");
    clustering_.start(setup);
    initial_cell_ = setup.initial_cell;
    options_.check_cells = setup.reading.flips == io::FlipEvidence::automatic;
    const auto axes = std::span(reference.header.cell.periodic).first(reference.dimension());
    // Along an open axis, the summary's F comes from the same fit as the displacements.
    options_.displacements = wanted_.contains("nonaffine") ||
                             (wanted_.contains("summary") && std::ranges::count(axes, false) > 0);
    if (!setup.reading.reference_file.empty()) {
      join_reference_file(exec, setup);
    } else if (setup.reading.lag == 0) {
      fixed_reference_ = prepared(exec, reference);
    }
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    const io::FrameHeader& header = frames.current.header;
    Upload upload(exec);
    const particles::StrainReference reference =
        fixed_reference_ ? *fixed_reference_ : prepared(exec, *frames.reference);
    const particles::Frame current = with_types(exec, frames.on_device, frames.current, upload);
    particles::LocalStrain strain = particles::local_strain(exec, reference, current);
    Results results;
    results.warning = warning_of(header, describe_doubts(strain));
    constexpr std::array with_cell_strains{"summary", "profile", "events", "cell_strain",
                                           "total_strain"};
    if (std::ranges::any_of(with_cell_strains, [&](auto name) { return wanted_.contains(name); })) {
      // The pair has been put right, but the total strain would need every flip before it.
      if (strain.corrected_cell) refuse_unseen_flip(header);
      add_cell_strains(frames, strain.affine_gradient, results);
    }
    for (const auto& [name, value] : results.coordinates) {
      if (!wanted_.contains(name)) continue;
      const auto rows = static_cast<std::size_t>(frames.current.size());
      results.fields[name] = uploaded(exec, std::vector(rows, std::get<double>(value)));
    }
    add_strain_fields(exec, wanted_, std::move(strain), results);
    if (wanted_.contains("position0")) {
      results.fields["position0"] = reference_positions(exec, frames, options_.match == Match::row);
    }
    return results;
  }

  void derive(const Executor& exec, const Frames& frames, std::span<const ColumnView> taken,
              Results& results) const override {
    if (!clustering_.is_given()) return;
    Upload upload(exec);
    clustering_.add(exec, frames, rule_.applied(exec, frames.on_device, frames.current, upload),
                    rule_.options(), taken[0], load_of(frames), results);
  }

 private:
  /// Without ids, the types show whether the rows were reordered.
  particles::Frame with_types(const Executor& exec, particles::Frame frame,
                              const io::Snapshot& snapshot, Upload& upload) const {
    frame = rule_.applied(exec, frame, snapshot, upload);
    if (frame.types.empty() && frame.ids_are_rows)
      frame.types = upload(snapshot.types.codes.view());
    return frame;
  }

  [[nodiscard]] const io::FrameHeader& header_of(const io::Snapshot& reference) const {
    return file_reference_ ? *file_reference_ : reference.header;
  }

  [[nodiscard]] particles::StrainReference prepared(const Executor& exec,
                                                    const io::Snapshot& reference) const {
    const io::FrameHeader& header = header_of(reference);
    Upload upload(exec);
    particles::Frame frame = with_types(exec, upload(reference), reference, upload);
    frame.unflipped = header.unflipped;
    frame.history = header.history;
    return io::at_place(header, [&] { return particles::StrainReference(exec, frame, options_); });
  }

  /// Gives a reference from another file the equivalent cell from which the trajectory's follow.
  void join_reference_file(const Executor& exec, const Setup& setup) {
    const io::Snapshot& reference = *setup.first.reference;
    const io::Snapshot& current = setup.first.current;
    const io::FrameHeader& later = current.header;
    if (options_.match != Match::row)
      check_ids(io::executor_for(exec, reference.ids.device()), reference, current, setup.reporter);
    io::FrameHeader& header = file_reference_.emplace(reference.header);
    header.history = later.history;
    header.unflipped = header.cell;  // The flips within its own window are spent.
    fixed_reference_ = prepared(exec, reference);
    if (setup.reading.flips.value_or(io::FlipEvidence::cells) == io::FlipEvidence::cells) return;
    Upload upload(exec);
    particles::Frame frame = with_types(exec, upload(current), current, upload);
    if (later.index == 0) frame.history = 0;  // Nothing was followed up to here.
    const std::optional<particles::Cell> shown = io::at_place(
        later, [&] { return particles::cell_shown_by_particles(exec, *fixed_reference_, frame); });
    if (!shown) return;
    const particles::CellMatrix flip = particles::rounded(
        times(particles::completed(later.unflipped).vectors, invert(shown->vectors).matrix));
    const bool is_centered = shown->origin != later.unflipped.origin;
    header.unflipped = particles::with_vectors(
        header.cell, times(flip, particles::completed(header.cell).vectors), is_centered);
    initial_cell_ = header.unflipped;
    fixed_reference_ = prepared(exec, reference);
  }

  /// The pair's strain or, if the cell stood still, that of the run so far.
  [[nodiscard]] LeadingStrain load_of(const Frames& frames) const {
    const particles::Cell& cell = frames.current.header.unflipped;
    const LeadingStrain own = leading_strain(header_of(*frames.reference).unflipped, cell);
    return own.value != 0.0 ? own : leading_strain(initial_cell_, cell);
  }

  void add_cell_strains(const Frames& frames, const particles::CellMatrix& affine,
                        Results& results) const {
    const particles::Cell& cell = frames.current.header.unflipped;
    results.coordinates = {
        {"cell_strain", leading_strain(header_of(*frames.reference).unflipped, cell).value},
        {"total_strain", leading_strain(initial_cell_, cell).value}};
    for (int a = 0; a < cell.dimension; ++a) {
      for (int b = 0; b < cell.dimension; ++b) {
        const double entry = affine[a][b] + 0.0;  // No negative zero.
        results.scalars.push_back({std::string("cell_F") + "xyz"[a] + "xyz"[b], entry});
      }
    }
  }

  NeighborRule rule_;
  particles::StrainOptions options_;
  Clustering clustering_;
  std::set<std::string> wanted_;
  particles::Cell initial_cell_;
  std::optional<io::FrameHeader> file_reference_;
  std::optional<particles::StrainReference> fixed_reference_;
};

}  // namespace

std::unique_ptr<Analysis> strain_analysis() { return std::make_unique<StrainAnalysis>(); }

}  // namespace amorpha::workflow
