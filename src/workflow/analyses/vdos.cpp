#include <amorpha/core/spelling.hpp>
#include <cmath>
#include <numeric>

#include "workflow/analyses/solids.hpp"

namespace amorpha::workflow {
namespace {

/// A frame's sums are its bins' width, and then D, its variance and D/ω^(d − 1) for each bin.
class VdosAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "vdos";
    declared.purpose = "Average the vibrational density of states over frames";
    declared.example = "glass.dump --potential cuzr.json --relax -o vdos.csv";
    declared.is_costly = declared.needs_minimum = true;
    Options& options = declared.options;
    options.group("The spectrum");
    potential_.declare(options).required();
    masses_.declare(options);
    options.add("moments", &spectrum_.moments, "N", "Chebyshev moments, which set the resolution")
        .within(2, glass::max_moments);
    options.add("vectors", &spectrum_.vectors, "N", "Random vectors, which set the noise")
        .within(1, glass::max_probe_vectors);
    options.add("bins", &spectrum_.bins, "N", "From 0 to the highest frequency")
        .within(1, glass::max_frequency_bins);
    options
        .add("max-frequency", &given_top_, "OMEGA",
             "The angular frequency at which the bins end (default: above all modes)")
        .positive();
    declare_solving(options, elastic_);
    declared.output_table("output", "vdos", "The table", {"omega", "dos", "reduced_dos"});
  }

  void prepare() override { potential_.read(); }

  [[nodiscard]] Needs needs(const io::FrameHeader& /*first*/) const override {
    return masses_.needs(potential_);
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    return (100e-6 + 40e-9 * static_cast<double>(spectrum_.moments * spectrum_.vectors)) *
           static_cast<double>(first.count);
  }

  void start(const Executor& exec, const Setup& setup) override {
    is_single_ = setup.is_single;
    masses_.note_unused(setup, potential_.file.potential);
    potential_.warn_of_jump(setup.reporter);
    spectrum_.max_frequency = given_top_;
    if (given_top_ || is_single_) return;
    // All frames need the same bins, and others may reach higher than the first.
    Upload upload(exec);
    Frames first = setup.first;
    first.on_device = upload(first.current);
    static_cast<void>(unless_set_back(first, true, [&] {
      spectrum_.max_frequency = 1.1 * measure(exec, first, {.moments = 2}).highest_frequency;
      return Results{};
    }));
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    return unless_set_back(frames, is_single_, [&] {
      const glass::DensityOfStates found = measure(exec, frames, spectrum_);
      const double width = 2.0 * found.omega[0];
      Results results{.sums = {width}};
      for (std::size_t bin = 0; bin < found.dos.size(); ++bin) {
        results.sums.insert(
            results.sums.end(),
            {found.dos[bin], found.error[bin] * found.error[bin], found.reduced[bin]});
      }
      if (!given_top_ && width * std::accumulate(found.dos.begin(), found.dos.end(), 0.0) < 0.999) {
        results.warning = failure_at(
            frames.current.header,
            concat("some modes lie above the last bin, which the first frame has set; a ",
                   spelled("max-frequency"), " of ", found.highest_frequency, " would show them"));
      }
      return results;
    });
  }

  [[nodiscard]] std::vector<Table> finish(const Executor& /*exec*/, const Totals& totals,
                                          const Reporter& /*reporter*/) override {
    if (totals.used == 0)
      throw Error(
          concat("none of the ", totals.frames, " frames has modes, so no file is written"));
    const auto frames = static_cast<double>(totals.used);
    std::array<std::vector<double>, 4> columns;
    for (Index bin = 0; bin < spectrum_.bins; ++bin) {
      const double* sums = &totals.sums.at(static_cast<std::size_t>(1 + 3 * bin));
      columns[0].push_back((static_cast<double>(bin) + 0.5) * totals.sums[0] / frames);
      columns[1].push_back(sums[0] / frames);
      columns[2].push_back(std::sqrt(sums[1]) / frames);
      columns[3].push_back(sums[2] / frames);
    }
    return {{"vdos",
             Shape::curve,
             {{"omega", columns[0]},
              {"dos", columns[1]},
              {"dos_error", columns[2]},
              {"reduced_dos", columns[3]}}}};
  }

 private:
  [[nodiscard]] glass::DensityOfStates measure(const Executor& exec, const Frames& frames,
                                               glass::SpectrumOptions spectrum) const {
    Upload upload(exec);
    spectrum.seed = frames.current.header.index;  // Like frames would else share their noise.
    glass::HarmonicSolid solid(exec,
                               potential_.applied(exec, frames.on_device, frames.current, upload),
                               potential_.file.potential, elastic_, "vdos");
    return solid.density_of_states(spectrum, upload(masses_.of(exec, frames)));
  }

  PotentialInput potential_;
  glass::ElasticOptions elastic_;
  glass::SpectrumOptions spectrum_;
  std::optional<double> given_top_;
  Masses masses_;
  bool is_single_ = false;
};

}  // namespace

std::unique_ptr<Analysis> vdos_analysis() { return std::make_unique<VdosAnalysis>(); }

}  // namespace amorpha::workflow
