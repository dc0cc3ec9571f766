#include <amorpha/core/spelling.hpp>
#include <amorpha/io/table_writer.hpp>
#include <amorpha/particles/strain.hpp>
#include <amorpha/workflow/ordered_analysis.hpp>

#include "glass/memory_claim.hpp"
#include "io/text.hpp"
#include "workflow/analyses/dynamics/report.hpp"
#include "workflow/analyses/dynamics/spill.hpp"
#include "workflow/analyses/neighbor_rule.hpp"

namespace amorpha::workflow {
namespace {

/// Such as "1,2,5" or "1:10,10:101:10", whose ranges are Python's.
std::vector<Index> read_lags(const std::string& text) {
  std::vector<Index> lags;
  for (const std::string& item : split(text)) {
    std::vector<Index> parts;
    const std::vector<std::string> words = split(item, ':');
    parts.reserve(words.size());
    for (const std::string& word : words) parts.push_back(io::parse_integer(word).value_or(0));
    require(std::ssize(parts) == std::ranges::count(item, ':') + 1 && parts.size() <= 3 &&
                std::ranges::min(parts) >= 1 && (parts.size() == 1 || parts[0] < parts[1]),
            spelled("lags"), " has ", io::excerpt(item),
            ", but a lag is a whole number from 1 on, or a range A:B or A:B:STEP of them");
    const Index step = parts.size() == 3 ? parts[2] : 1;
    const Index count = parts.size() == 1 ? 1 : (parts[1] - parts[0] - 1) / step + 1;
    require(count <= particles::max_lags - std::ssize(lags), spelled("lags"), " has over ",
            particles::max_lags, " lags");
    for (Index k = 0; k < count; ++k) lags.push_back(parts[0] + k * step);
  }
  return lags;
}

class DynamicsAnalysis final : public OrderedAnalysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "dynamics";
    declared.purpose = "Average the MSD, Fs, the overlap and chi4 over time origins";
    declared.example = "liquid.dump --timestep 0.005 --partial -o dynamics.csv";
    declared.takes_gpu_frames = declared.joins_batches = declared.has_same_bits_on_gpu = true;
    declare_averages(declared.options);
    declare_input(declared.options);
    declared.output_table("output", "dynamics", "The table", {"lag", "origins", "msd", "alpha2"});
    declared.output_table("relaxation", "relaxation", "Where fs falls to 1/e, also by type",
                          {"relaxation_time", "overlap_length"});
    declared.output_table("van-hove", "van_hove", "The distribution of displacements at each lag",
                          {"lag", "time", "r", "probability"});
    Options& options = declared.options;
    options.add("van-hove-bins", &van_hove_.bins, "N", "Its bins")
        .within(1, particles::max_van_hove_bins)
        .needs("van-hove");
    options
        .add("van-hove-rmax", &van_hove_.rmax, "R",
             "Where its bins end (default: for each lag, past its longest displacement)")
        .positive()
        .needs("van-hove");
  }

  void prepare() override { rule_.validate(); }

  void expect_passes(bool can_repeat) override {
    if (!can_repeat) options_.spill = [this](std::string_view frame) { spill_.append(frame); };
  }

  [[nodiscard]] Needs needs(const io::FrameHeader& /*first*/) const override {
    Needs needs = has_cages_ ? rule_.needs() : Needs{};
    needs.images = images_ == particles::Images::recorded;
    return needs;
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    const double lags = options_.lags.empty() ? 30.0 : static_cast<double>(options_.lags.size());
    const double bonds = has_cages_ ? rule_.expected_neighbors(first) : 0.0;
    const double search = has_cages_ ? rule_.search_seconds() + 20e-9 * bonds : 0.0;
    return (15e-9 + search + lags * (1.5e-9 + 1.5e-9 * bonds)) * static_cast<double>(first.count);
  }

  void start(const Executor& exec, const Setup& setup) override {
    const io::Snapshot& first = setup.first.current;
    if (has_cages_) {
      rule_.require_sizes(first);
      rule_.require_given(exec, first);
      options_.cage = rule_.options();
    }
    options_.types = partials_.start(exec, first);
    if (setup.wanted.contains("van_hove")) options_.van_hove = van_hove_;
    if (options_.q == 0.0 || options_.overlap == 0.0) choose_scales(exec, first, setup.reporter);
    constexpr double worth_asking = 0x1p24;
    options_.memory = gigabytes_ > 0.0 ? 1e9 * gigabytes_
                                       : glass::MemoryClaim(exec, worth_asking).capacity() / 4.0;
    average_.emplace(first.header.unflipped, options_);
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    const io::FrameHeader& header = frames.current.header;
    Upload upload(exec);
    const std::string number = concat("frame ", header.index);
    const particles::Stamp stamp{
        header.index, header.step, header.time,
        header.place.ends_with(number) ? header.place : concat(header.place, ": ", number)};
    Results results{.sums = {1.0}};  // With a sum, the runner says which frames were used.
    results.kept = average_->trace(exec, frame_to_trace(exec, frames, upload), stamp,
                                   partials_.coded(exec, frames, upload).types);
    return results;
  }

  void take(const Executor& exec, std::any kept) override {
    average_->add(exec, std::any_cast<Traced>(std::move(kept)));
  }

  [[nodiscard]] std::optional<io::FrameRange> end_pass(const Executor& exec) override {
    std::optional<particles::DynamicsAverage::Pass> pass = average_->end_pass(exec);
    for (; pass && !spill_.empty(); pass = average_->end_pass(exec)) {
      for (Index number = pass->first; number < pass->end; ++number) {
        if (exec.stop_requested()) throw Interrupted();
        take(exec, unpack(exec, spill_.read(static_cast<std::size_t>(number))));
      }
    }
    if (pass) return io::FrameRange{pass->first, pass->end};
    found_ = average_->result();
    return std::nullopt;
  }

  [[nodiscard]] std::string pack(const Executor& exec, const std::any& kept) const override {
    return particles::DynamicsAverage::pack(exec, *std::any_cast<const Traced&>(kept));
  }

  [[nodiscard]] std::any unpack(const Executor& exec, std::string_view bytes) const override {
    return particles::DynamicsAverage::unpack(exec, bytes);
  }

  [[nodiscard]] std::vector<Table> finish(const Executor& /*exec*/, const Totals& /*totals*/,
                                          const Reporter& reporter) override {
    report_dynamics(found_, options_, partials_, reporter);
    return dynamics_tables(found_, options_, partials_);
  }

 private:
  using Traced = std::shared_ptr<particles::TracedFrame>;

  void declare_averages(Options& options) {
    using particles::AffineSpan;
    options.group("The averages");
    options.add("q", &options_.q, "Q", "The wavenumber of fs (default: the peak of S(q))")
        .positive();
    options
        .add("overlap", &options_.overlap, "A",
             "Particles that move less overlap (default: 0.3 of the distance to neighbors)")
        .positive();
    const auto record_lags = [this] {
      std::string text;
      for (const Index lag : options_.lags) text += concat(lag, " ");
      return text;
    };
    options.add(
        "lags", [this](const std::string& text) { options_.lags = read_lags(text); }, record_lags,
        "LIST", "In frames, as 1,2,5 or A:B:STEP (default: ten to a decade)");
    options.add("origins", &options_.origins, "N", "The most time origins for a lag (default: all)")
        .at_least(1);
    partials_.declare(options, "Add the columns of each type");
    options.choice(
        "affine", options_.affine,
        {{"lag", AffineSpan::lag}, {"frame", AffineSpan::frame}, {"fit", AffineSpan::fit}},
        "Take off the cell's deformation over the whole lag, or frame by frame, or also a fit "
        "along open axes");
    options.add("cage", &has_cages_, "",
                "Take off the mean displacement of a particle's neighbors");
    rule_.declare(options);
    options
        .add("memory", &gigabytes_, "GB",
             "For frames; more of them take more passes (default: a quarter of the device's)")
        .positive()
        .recorded_as();
  }

  void declare_input(Options& options) {
    using particles::Images, particles::Match, particles::Spacing;
    options.group("Input");
    options
        .add("timestep", &options_.timestep, "DT",
             "The time of a step, or of a frame if there are no steps (default: the file's)")
        .positive();
    options.choice("spacing", options_.spacing,
                   {{"recorded", Spacing::recorded}, {"even", Spacing::even}},
                   "Pair frames by their steps or times, or take them as evenly spaced");
    options.choice("images", images_,
                   {{"recorded", Images::recorded}, {"nearest", Images::nearest}},
                   "Follow xu and image flags, or ignore them");
    options.add("unwrapped", &is_unwrapped_, "",
                "The positions are continuous in time as they are");
    options.choice("match", match_, {{"id", Match::id}, {"row", Match::row}},
                   "Insist on how particles are matched (default: by id if there is one)");
  }

  void choose_scales(const Executor& exec, const io::Snapshot& first, const Reporter& reporter) {
    Upload upload(exec);
    const std::optional<particles::DynamicsScales> usual =
        particles::suggest_scales(exec, upload(first.positions.view()), first.header.cell);
    require(usual.has_value(), "the particles have no spacing to choose ", spelled("q"), " and ",
            spelled("overlap"), " by; give both");
    const auto choose = [&](const char* name, double& option, double value, const char* reason) {
      if (option != 0.0) return;
      option = value;
      const std::string shown = io::format_real(value, 0);
      reporter.note(concat("taking ", spelled(name, shown, shown), ", ", reason));
    };
    choose("q", options_.q, usual->q,
           usual->has_structure ? "the peak of the first frame's S(q)"
                                : "2 pi over the mean spacing, as S(q) has no peak");
    choose("overlap", options_.overlap, usual->overlap,
           usual->has_structure ? "0.3 of the distance at the peak of its g(r)"
                                : "0.3 of the mean spacing");
  }

  [[nodiscard]] particles::Frame frame_to_trace(const Executor& exec, const Frames& frames,
                                                Upload& upload) const {
    const io::Snapshot& snapshot = frames.current;
    particles::Frame frame = frames.on_device;
    require(snapshot.has_ids || match_ != particles::Match::id, "the frame has no ids, which ",
            spelled("match", "id"), " needs");
    if (frame.ids.empty()) frame.ids = upload(snapshot.ids.view());
    if (images_ == particles::Images::nearest || is_unwrapped_) {
      frame.images = {};
      frame.is_unwrapped = is_unwrapped_;
    }
    // A program that unwraps its particles keeps them in their rows.
    const bool is_recorded = frame.is_unwrapped || !frame.images.empty();
    if (match_ == particles::Match::row ||
        (frame.ids_are_rows && is_recorded && snapshot.header.is_supplied)) {
      frame.ids = {};
      frame.ids_are_rows = false;
    }
    if (has_cages_) {
      rule_.require_sizes(snapshot);
      frame = rule_.applied(exec, frame, snapshot, upload);
    }
    if (frame.types.empty() && frame.ids_are_rows)
      frame.types = upload(snapshot.types.codes.view());
    return frame;
  }

  particles::DynamicsOptions options_;
  particles::VanHoveOptions van_hove_;
  NeighborRule rule_;
  Partials partials_;
  bool has_cages_ = false;
  bool is_unwrapped_ = false;
  double gigabytes_ = 0.0;
  particles::Images images_ = particles::Images::recorded;
  particles::Match match_ = particles::Match::automatic;
  Spill spill_;
  std::optional<particles::DynamicsAverage> average_;
  particles::Dynamics found_;
};

}  // namespace

std::unique_ptr<Analysis> dynamics_analysis() { return std::make_unique<DynamicsAnalysis>(); }

}  // namespace amorpha::workflow
