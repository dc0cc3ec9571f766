#include "workflow/analyses/solids.hpp"

namespace amorpha::workflow {
namespace {

using glass::LocalModuli;

constexpr std::array local_moduli_fields{
    std::pair{"local_bulk_modulus", &LocalModuli::bulk_modulus},
    std::pair{"local_shear_modulus", &LocalModuli::shear_modulus},
    std::pair{"local_shear_modulus_xy", &LocalModuli::shear_modulus_xy},
    std::pair{"nonaffine_shear_modulus", &LocalModuli::nonaffine_shear_modulus},
    std::pair{"nonaffine_shear_modulus_xy", &LocalModuli::nonaffine_shear_modulus_xy}};

class StiffnessAnalysis final : public Analysis {
 public:
  void declare(Declaration& declared) override {
    declared.name = "stiffness";
    declared.purpose = "Map the local shear and bulk moduli of a glass";
    declared.example = "glass.dump --potential cuzr.json --relax -o stiffness.dump";
    declared.describes_structure = declared.is_costly = declared.needs_minimum = true;
    Options& options = declared.options;
    options.group("Local moduli");
    potential_.declare(options).required();
    options
        .add("coarse-radius", &radius_, "R",
             "Average the moduli over this distance (default: 3 particle spacings)")
        .must("be finite and not negative", [](double r) { return r >= 0.0 && r < HUGE_VAL; });
    options.add("modes", &modes_, "N", "Add the softness from the lowest N modes")
        .within(1, glass::max_modes);
    masses_.declare(options).needs("modes");
    declare_solving(options, elastic_);
    declared.output_fields();
  }

  void prepare() override { potential_.read(); }

  [[nodiscard]] Needs needs(const io::FrameHeader& /*first*/) const override {
    return masses_.needs(potential_);
  }

  [[nodiscard]] Layout layout(int /*dimension*/) const override {
    Layout layout;
    for (const auto& [name, member] : local_moduli_fields)
      layout.fields.push_back({.name = name, .statistics = Statistics::mean});
    layout.fields.push_back(
        {.name = "softness", .lacks_option = modes_ > 0 ? "" : "modes", .has_common_name = true});
    return layout;
  }

  [[nodiscard]] double core_seconds(const io::FrameHeader& first) const override {
    return 120e-6 * static_cast<double>(first.count);
  }

  void start(const Executor& /*exec*/, const Setup& setup) override {
    is_single_ = setup.is_single;
    if (modes_ > 0) masses_.note_unused(setup, potential_.file.potential);
    potential_.warn_of_jump(setup.reporter);
  }

  [[nodiscard]] Results compute(const Executor& exec, const Frames& frames) const override {
    return unless_set_back(frames, is_single_, [&] {
      Upload upload(exec);
      glass::HarmonicSolid solid(exec,
                                 potential_.applied(exec, frames.on_device, frames.current, upload),
                                 potential_.file.potential, elastic_, "stiffness");
      LocalModuli found = solid.local_moduli(radius_);
      Results results;
      for (const auto& [name, member] : local_moduli_fields)
        results.fields[name] = std::move(found.*member);
      if (modes_ > 0) {
        results.fields["softness"] =
            solid.soft_modes(modes_, upload(masses_.of(exec, frames))).softness;
      }
      return results;
    });
  }

 private:
  PotentialInput potential_;
  glass::ElasticOptions elastic_;
  std::optional<double> radius_;
  Index modes_ = 0;
  Masses masses_;
  bool is_single_ = false;
};

}  // namespace

std::unique_ptr<Analysis> stiffness_analysis() { return std::make_unique<StiffnessAnalysis>(); }

}  // namespace amorpha::workflow
