#include "workflow/analyses/moduli/options.hpp"

#include <amorpha/core/spelling.hpp>
#include <amorpha/io/table_writer.hpp>

#include "io/text.hpp"

namespace amorpha::workflow {

void ModuliOptions::declare(Options& options) {
  options.group("The response");
  options
      .add("potential", &potential_path, "JSON",
           "The pair potential: lj_shifted_force, soft_sphere, ipl_smoothed or table")
      .required()
      .recorded_as();  // The runner records what Needs::files hold.
  options.add("relax", &relax, "", "Minimize the energy first, in the fixed cell");
  options
      .add("modes", &modes, "N",
           "The lowest N modes, and a softness that correlates with rearrangements")
      .within(1, glass::max_modes);
  options
      .add(
          "masses", [this](const std::string& text) { read_masses(text); },
          [this] { return describe_masses(); }, "COLUMN|TYPE=MASS,...",
          "For the modes (default: all 1)")
      .needs("modes");
  options.add("dipole", &dipole, "ID[,ID]",
              "The response to pushing this pair apart (default partner: the nearest)");

  options.group("Solving");
  options.add("rtol", &elastic.rtol, "T", "The relative residual of each solve")
      .must("be at least 1e-14 and below 1", [](double t) { return t >= 1e-14 && t < 1.0; });
  options
      .add("force-tolerance", &elastic.force_tolerance, "F",
           "The largest force component of a minimum (default: by the pairs' forces)")
      .must("be positive", [](double force) { return force > 0.0; });
  options
      .add("min-overlap", &elastic.min_overlap, "X",
           "For finding rattlers: a contact has 1 - r/cutoff over this")
      .must("be at least 0 and below 1", [](double x) { return x >= 0.0 && x < 1.0; });
  options.choice("preconditioner", elastic.preconditioner,
                 {{"auto", std::nullopt},
                  {"block-jacobi", glass::Preconditioner::block_jacobi},
                  {"multigrid", glass::Preconditioner::multigrid}},
                 "auto chooses for each frame");
  options.add("max-iterations", &elastic.max_iterations, "N", "Of each solve").at_least(1);
}

void ModuliOptions::read_masses(const std::string& text) {
  masses_by_type.clear();
  mass_column = text.find('=') == std::string::npos ? text : "";
  if (!mass_column.empty()) return;
  for (const std::string& item : split(text)) {
    const std::vector<std::string> sides = split(item, '=');
    require(sides.size() == 2, spelled("masses"), " has '", item,
            "', but a type's mass is written as ", worded("2=1.5", "{2: 1.5}"));
    require(masses_by_type.emplace(sides[0], positive_number("masses", sides[1])).second,
            spelled("masses"), " has the type ", sides[0], " twice");
  }
}

std::vector<std::filesystem::path> ModuliOptions::files() const {
  std::vector<std::filesystem::path> all = potential.tables;
  all.push_back(potential_path);
  return all;
}

std::string ModuliOptions::describe_masses() const {
  if (!mass_column.empty()) return mass_column + " column";
  if (masses_by_type.empty()) return "all 1";
  std::vector<std::string> parts;
  parts.reserve(masses_by_type.size());
  for (const auto& [type, mass] : masses_by_type)
    parts.push_back(type + "=" + io::format_real(mass, 0));
  return "by type: " + io::joined(parts, ", ");
}

}  // namespace amorpha::workflow
