#include <amorpha/glass/energy.hpp>

#include "particles/fields/rows.hpp"
#include "workflow/analyses/solids.hpp"

namespace amorpha::workflow {
namespace {

class EnergyAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "energy";
    declared.purpose = "Compute each particle's potential energy and stress";
    declared.example = "glass.dump --potential cuzr.json --summary energy.csv -o energy.dump";
    declared.describes_structure = declared.takes_gpu_frames = true;
    declared.options.group("The energy");
    potential_.declare(declared.options).required();
    declared.output_fields();
  }

  void prepare() override { potential_.read(); }

  [[nodiscard]] Needs needs(const io::FrameHeader& /*first*/) const override {
    return potential_.needs();
  }

  [[nodiscard]] Layout layout(int dimension) const override {
    Layout layout{.fields = {{.name = "potential_energy", .statistics = Statistics::mean},
                             {.name = "pressure", .statistics = Statistics::mean},
                             {.name = "von_mises_stress", .statistics = Statistics::mean}}};
    for (const std::string& label : voigt_labels(dimension))
      layout.fields.push_back({.name = "stress_" + label, .statistics = Statistics::mean});
    for (const std::string& label : voigt_labels(dimension))
      layout.fields.push_back({.name = "virial_" + label, .is_default = false});
    layout.fields.push_back({.name = "force", .rank = 1, .is_default = false, .prefix = "force_"});
    for (Field& field : layout.fields) field.has_common_name = true;
    return layout;
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    return 4e-6 * static_cast<double>(first.count);
  }

  void start(const Executor& /*exec*/, const Setup& setup) override { wanted_ = setup.wanted; }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    Upload upload(exec);
    glass::Energy found =
        glass::energy(exec, potential_.applied(exec, frames.on_device, frames.current, upload),
                      potential_.file.potential);
    Results results{
        .scalars = {{"energy", found.total}, {"max_force_component", found.max_force_component}}};
    const auto add_parts = [&](const char* prefix, const Array<double, 2>& tensors) {
      const View<const double, 2> all = tensors.view();
      const double* first = all.data();
      for (const std::string& label : voigt_labels(frames.current.dimension())) {
        const View<const double, 1> part(first++, {all.extent(0)}, {all.strides()[0]},
                                         all.device());
        if (wanted_.contains(prefix + label))
          results.fields[prefix + label] = particles::as_reals(exec, part);
      }
    };
    add_parts("stress_", found.stresses);
    add_parts("virial_", found.virials);
    results.fields["potential_energy"] = std::move(found.energies);
    results.fields["pressure"] = std::move(found.pressures);
    results.fields["von_mises_stress"] = std::move(found.von_mises);
    results.fields["force"] = std::move(found.forces);
    return results;
  }

 private:
  PotentialInput potential_;
  std::set<std::string> wanted_;
};

}  // namespace

std::unique_ptr<Analysis> energy_analysis() { return std::make_unique<EnergyAnalysis>(); }

}  // namespace amorpha::workflow
