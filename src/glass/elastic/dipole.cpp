#include "glass/elastic/block_cg.hpp"
#include "glass/elastic/fields.hpp"

namespace amorpha::glass {
namespace {

Index held_slot(const Solid& solid, Index row) {
  require(row >= 0 && row < solid.system.size, "dipole_response: there is no row ", row, " among ",
          solid.system.size, " particles");
  const Index slot = slot_of(solid.exec, solid.bonds, row);
  require(fetch(solid.exec, solid.held.data() + slot) != 0,
          "dipole_response: ", solid.system.name_row(solid.exec, row),
          " is a rattler, which nothing holds");
  return slot;
}

void set_force(const Solid& solid, const Panels& load, Index slot, const Vector<3>& force) {
  for (int a = 0; a < solid.dimension(); ++a) {
    copy_bytes(solid.exec, &force[a], Device{}, load.at(0, slot * solid.dimension() + a),
               solid.exec.device(), sizeof(double));
  }
}

}  // namespace

DipoleResponse dipole_response(const Executor& exec, const particles::Frame& frame,
                               const Potential& potential, const Dipole& dipole,
                               const ElasticOptions& options) {
  return HarmonicSolid(exec, frame, potential, options, "dipole_response").dipole_response(dipole);
}

DipoleResponse HarmonicSolid::dipole_response(const Dipole& dipole) {
  const Solid& solid = *solid_;
  const Executor& exec = solid.exec;
  const Index slot = held_slot(solid, dipole.first);
  if (dipole.second) held_slot(solid, *dipole.second);
  const Partner other = nearest_partner(exec, solid.bonds, slot, dipole.second.value_or(-1));
  require(other.slot >= 0, "dipole_response: ", solid.system.name_row(exec, dipole.first),
          " does not interact with ",
          dipole.second ? solid.system.name_row(exec, *dipole.second) : "any other",
          "; a dipole needs two particles within their cutoff");
  held_slot(solid, other.row);

  const PanelStore load(exec, 1, solid.lines(), narrow_panel);
  set_force(solid, load.all(), slot, -1.0 / norm(other.bond) * other.bond);
  set_force(solid, load.all(), other.slot, 1.0 / norm(other.bond) * other.bond);
  const FreeMotions motions(solid);
  const Displacements solved = solve_loads(solid, motions, load.all(), 1, 0.0);
  const Panels w = solved.store.all();
  DipoleResponse response{
      .rows = {dipole.first, other.row},
      .displacements = Array<double, 2>(exec, {solid.system.size, solid.dimension()}),
      .compliance = gram(exec, load.all(), w)(0, 0),
      .response_norm = std::sqrt(gram(exec, w, w)(0, 0)),
      .effort = solved.effort};
  write_by_row(exec, solid.bonds, w, 1, response.displacements.data());
  return response;
}

}  // namespace amorpha::glass
