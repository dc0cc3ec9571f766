#include "workflow/analyses/moduli/options.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>

namespace amorpha::workflow {

void ModuliOptions::declare(Options& options) {
  options.group("The response");
  potential.declare(options).required();
  options.add("relax", &relax, "", "Minimize the energy first, in the fixed cell");
  options
      .add("modes", &modes, "N",
           "The lowest N modes, and a softness that correlates with rearrangements")
      .within(1, glass::max_modes);
  masses.declare(options).needs("modes");
  options.add("dipole", &dipole, "ID[,ID]",
              "The response to pushing this pair apart (default partner: the nearest)");
  declare_solving(options, elastic);
}

glass::Dipole ModuliOptions::dipole_rows(const io::Snapshot& frame) const {
  const auto row_of = [&](std::int64_t id) -> Index {
    const Index row =
        std::find(frame.ids.data(), frame.ids.data() + frame.size(), id) - frame.ids.data();
    require(row < frame.size(), spelled("dipole"), " names the id ", id, ", which no particle has");
    return row;
  };
  glass::Dipole rows{.first = row_of(dipole.at(0))};
  if (dipole.size() > 1) rows.second = row_of(dipole[1]);
  return rows;
}

}  // namespace amorpha::workflow
