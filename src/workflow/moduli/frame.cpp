#include "workflow/moduli/frame.hpp"

#include <algorithm>
#include <amorpha/io/table_writer.hpp>

#include "workflow/frames/walk.hpp"
#include "workflow/moduli/particles.hpp"

namespace amorpha::workflow {
namespace {

std::string describe_lowest(const glass::Modes& modes) {
  if (modes.eigenvalues.empty()) return "";
  return "; the lowest eigenvalue is " + io::format_real(modes.eigenvalues.front(), 6);
}

/// Runs the steps of one frame, with its arrays on the executor's device.
class ModuliSteps {
 public:
  ModuliSteps(const Executor& exec, const io::PotentialFile& potential, FrameModuli& results)
      : exec_(exec),
        potential_(potential.potential),
        job_(results.job),
        results_(results),
        host_types_(potential_types(exec, potential, results.frame)),
        types_(exec, std::as_const(host_types_).view()),
        ids_(exec, results.frame.ids.view()),
        positions_(exec, results.frame.positions.view()),
        diameters_(exec, results.frame.diameters.view()),
        masses_(exec, std::as_const(results.masses).view()),
        frame_{.positions = positions_.view,
               .cell = results.frame.header.cell,
               .ids = ids_.view,
               .types = types_.view,
               .diameters = diameters_.view} {}

  void run() {
    try {
      if (job_.relax) relax();
      find_moduli();
      if (job_.modes > 0) find_modes();
      if (!job_.dipole.empty() && results_.moduli) find_dipole_response();
    } catch (const glass::NotAtMinimum& error) {
      fail("not_at_minimum",
           concat(error.what(), job_.relax ? "" : "; --relax minimises it first"));
    } catch (const glass::Unstable& error) {
      fail("unstable", error.what() + describe_lowest_mode());
    } catch (const glass::NotConverged& error) {
      fail("not_converged", error.what());
    }
    if (results_.relaxed) keep_for_fields(results_.relaxed->positions);
  }

 private:
  void fail(std::string status, std::string message) {
    results_.status = std::move(status);
    results_.failure = std::move(message);
  }

  template <int Rank>
  void keep_for_fields(Array<double, Rank>& values) const {
    values = job_.fields.empty() ? Array<double, Rank>() : to_host(exec_, std::move(values));
  }

  void relax() {
    results_.relaxed =
        glass::relax(exec_, frame_, potential_, {.force_tolerance = job_.options.force_tolerance});
    frame_.positions = results_.relaxed->positions.view();
  }

  void find_moduli() {
    glass::Moduli moduli = glass::moduli(exec_, frame_, potential_, job_.options);
    moduli.rattlers = to_host(exec_, std::move(moduli.rattlers));
    keep_for_fields(moduli.nonaffine_displacements);
    results_.moduli = std::move(moduli);
  }

  [[nodiscard]] glass::Modes lowest_modes(Index count) const {
    return glass::soft_modes(exec_, frame_, potential_, count, masses_.view, job_.options);
  }

  void find_modes() {
    glass::Modes modes = lowest_modes(job_.modes);
    if (!modes.is_stable) {  // A loose solve for the moduli can miss that.
      results_.moduli.reset();
      return fail("unstable", "the configuration is unstable" + describe_lowest(modes));
    }
    keep_for_fields(modes.vectors);
    keep_for_fields(modes.softness);
    results_.modes = std::move(modes);
  }

  void find_dipole_response() {
    try {
      results_.dipole = glass::dipole_response(exec_, frame_, potential_,
                                               dipole_rows(job_, results_.frame), job_.options);
      keep_for_fields(results_.dipole->displacements);
    } catch (const glass::Unstable&) {
      throw;
    } catch (const InvalidArgument& error) {
      // Along a trajectory, a pair may part or become rattlers; that should not cost the rest.
      fail("no_dipole", error.what());
    }
  }

  [[nodiscard]] std::string describe_lowest_mode() const {
    if (job_.modes == 0) return "";
    try {
      return describe_lowest(lowest_modes(1));
    } catch (const glass::NotConverged&) {
      return "";
    }
  }

  const Executor& exec_;
  const glass::Potential& potential_;
  const ModuliJob& job_;
  FrameModuli& results_;
  Array<std::int32_t, 1> host_types_;
  OnDevice<std::int32_t, 1> types_;
  OnDevice<std::int64_t, 1> ids_;
  OnDevice<double, 2> positions_;
  OnDevice<double, 1> diameters_;
  OnDevice<double, 1> masses_;
  particles::Frame frame_;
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

FrameModuli compute_moduli(const Executor& exec, const ModuliJob& job,
                           const io::PotentialFile& potential, const io::Snapshot& frame) {
  FrameModuli results{.job = job, .frame = frame, .masses = particle_masses(exec, job, frame)};
  ModuliSteps(exec, potential, results).run();
  return results;
}

std::vector<std::string> voigt_labels(int dimension) {
  if (dimension == 2) return {"xx", "yy", "xy"};
  return {"xx", "yy", "zz", "yz", "xz", "xy"};
}

}  // namespace amorpha::workflow
