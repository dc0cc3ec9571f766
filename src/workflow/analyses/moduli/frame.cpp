#include "workflow/analyses/moduli/frame.hpp"

#include <algorithm>
#include <amorpha/io/table_writer.hpp>

namespace amorpha::workflow {
namespace {

std::string describe_lowest(const glass::Modes& modes) {
  if (modes.eigenvalues.empty()) return "";
  return "; the lowest eigenvalue is " + io::format_real(modes.eigenvalues.front(), 6);
}

/// Runs the steps of one frame, with its arrays on the executor's device.
class ModuliSteps {
 public:
  ModuliSteps(const Executor& exec, const Frames& frames, FrameModuli& results)
      : exec_(exec),
        potential_(results.options.potential.file.potential),
        options_(results.options),
        results_(results),
        upload_(exec),
        masses_(upload_(results.masses.view())),
        frame_(options_.potential.applied(exec, frames.on_device, results.frame, upload_)) {}

  void run() {
    const auto respond = [&] {
      if (options_.relax) relax();
      solid_.emplace(exec_, frame_, potential_, options_.elastic, "moduli");
      find_moduli();
      if (options_.modes > 0) find_modes();
      if (!options_.dipole.empty() && results_.moduli) find_dipole_response();
    };
    if (const std::optional<Setback> setback = setback_of(respond, options_.relax)) {
      fail(setback->status,
           setback->cause + (setback->status == "unstable" ? describe_lowest_mode() : ""));
    }
  }

 private:
  void fail(std::string status, std::string message) {
    results_.status = std::move(status);
    results_.failure = std::move(message);
  }

  void relax() {
    results_.relaxed = glass::relax(exec_, frame_, potential_,
                                    {.force_tolerance = options_.elastic.force_tolerance});
    if (!results_.relaxed->warning.empty()) throw glass::NotAtMinimum(results_.relaxed->warning);
    frame_.positions = results_.relaxed->positions.view();
  }

  void find_moduli() {
    glass::Moduli moduli = solid().moduli();
    moduli.rattlers = to_host(exec_, std::move(moduli.rattlers));
    results_.moduli = std::move(moduli);
  }

  [[nodiscard]] glass::HarmonicSolid& solid() { return solid_.value(); }
  [[nodiscard]] glass::Modes lowest_modes(Index count) {
    return solid().soft_modes(count, masses_);
  }

  void find_modes() {
    glass::Modes modes = lowest_modes(options_.modes);
    if (!modes.is_stable) {  // A loose solve for the moduli can miss that.
      results_.moduli.reset();
      return fail("unstable", "the configuration is unstable" + describe_lowest(modes));
    }
    results_.modes = std::move(modes);
  }

  void find_dipole_response() {
    try {
      results_.dipole = solid().dipole_response(options_.dipole_rows(results_.frame));
    } catch (const glass::Unstable&) {
      throw;
    } catch (const InvalidArgument& error) {
      // Along a trajectory, a pair may part or become rattlers; that should not cost the rest.
      fail("no_dipole", error.what());
    }
  }

  [[nodiscard]] std::string describe_lowest_mode() {
    if (options_.modes == 0) return "";
    try {
      return describe_lowest(lowest_modes(1));
    } catch (const glass::NotConverged&) {
      return "";
    }
  }

  const Executor& exec_;
  const glass::Potential& potential_;
  const ModuliOptions& options_;
  FrameModuli& results_;
  Upload upload_;
  View<const double, 1> masses_;
  particles::Frame frame_;
  std::optional<glass::HarmonicSolid> solid_;
};

}  // namespace

std::vector<std::int64_t> FrameModuli::rattler_ids() const {
  std::vector<std::int64_t> ids;
  for (Index row = 0; moduli && row < frame.size(); ++row) {
    if (moduli->rattlers(row)) ids.push_back(frame.ids(row));
  }
  std::ranges::sort(ids);
  return ids;
}

FrameModuli compute_moduli(const Executor& exec, const ModuliOptions& options,
                           const Frames& frames) {
  FrameModuli results{
      .options = options, .frame = frames.current, .masses = options.masses.of(exec, frames)};
  ModuliSteps(exec, frames, results).run();
  return results;
}

}  // namespace amorpha::workflow
