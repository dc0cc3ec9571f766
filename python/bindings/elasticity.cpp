#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <amorpha/glass/elasticity.hpp>
#include <amorpha/io/potential_file.hpp>

#include "held_frame.hpp"
#include "sparse.hpp"

namespace amorpha::python {
namespace {

using glass::ElasticOptions;
using io::PotentialFile;
/// The keyword arguments of a result's Python class.
using Fields = nb::typed<nb::dict, nb::str, nb::any>;

/// The fields that every solve's result has.
Fields fields_with(const glass::Effort& effort) {
  Fields fields;
  fields["preconditioner"] = glass::name_of(effort.preconditioner);
  fields["iterations"] = effort.iterations;
  fields["residual"] = effort.residual;
  return fields;
}

Fields fields_of(glass::Moduli found) {
  Fields fields = fields_with(found.effort);
  fields["volume"] = found.volume;
  fields["n_pairs"] = found.n_pairs;
  fields["n_zero_modes"] = found.n_zero_modes;
  fields["max_force_component"] = found.max_force_component;
  fields["energy"] = found.energy;
  fields["stress"] = found.stress;
  fields["pressure"] = found.pressure;
  fields["born"] = found.born;
  fields["nonaffine"] = found.nonaffine;
  fields["total"] = found.total;
  fields["stress_term"] = found.stress_term;
  fields["birch"] = found.birch;
  fields["bulk_modulus"] = found.bulk_modulus;
  fields["shear_modulus_xy"] = found.shear_modulus_xy;
  fields["shear_modulus"] = found.shear_modulus;
  fields["rattlers"] = result_of(std::move(found.rattlers));
  fields["nonaffine_displacements"] = result_of(std::move(found.nonaffine_displacements));
  fields["nonaffine_displacement_norms"] = found.nonaffine_displacement_norms;
  return fields;
}

Fields fields_of(glass::DipoleResponse found) {
  Fields fields = fields_with(found.effort);
  fields["rows"] = nb::make_tuple(found.rows[0], found.rows[1]);
  fields["displacements"] = result_of(std::move(found.displacements));
  fields["compliance"] = found.compliance;
  fields["response_norm"] = found.response_norm;
  return fields;
}

Fields fields_of(glass::Modes found) {
  Fields fields = fields_with(found.effort);
  fields["eigenvalues"] = found.eigenvalues;
  fields["is_stable"] = found.is_stable;
  fields["participation_ratios"] = found.participation_ratios;
  fields["vectors"] = result_of(std::move(found.vectors));
  fields["softness"] = result_of(std::move(found.softness));
  return fields;
}

Fields fields_of(glass::Relaxed found) {
  Fields fields;
  fields["positions"] = result_of(std::move(found.positions));
  fields["energy"] = found.energy;
  fields["max_force_component"] = found.max_force_component;
  fields["max_displacement"] = found.max_displacement;
  fields["steps"] = found.steps;
  fields["warning"] = found.warning;
  return fields;
}

Fields fields_of(glass::Energy found) {
  Fields fields;
  fields["total"] = found.total;
  fields["stress"] = found.stress;
  fields["pressure"] = found.pressure;
  fields["max_force_component"] = found.max_force_component;
  fields["energies"] = result_of(std::move(found.energies));
  fields["forces"] = result_of(std::move(found.forces));
  fields["virials"] = result_of(std::move(found.virials));
  fields["stresses"] = result_of(std::move(found.stresses));
  fields["pressures"] = result_of(std::move(found.pressures));
  fields["von_mises"] = result_of(std::move(found.von_mises));
  return fields;
}

Fields fields_of(glass::LocalModuli found) {
  Fields fields;
  fields["radius"] = found.radius;
  fields["bulk_modulus"] = result_of(std::move(found.bulk_modulus));
  fields["shear_modulus"] = result_of(std::move(found.shear_modulus));
  fields["shear_modulus_xy"] = result_of(std::move(found.shear_modulus_xy));
  fields["nonaffine_shear_modulus"] = result_of(std::move(found.nonaffine_shear_modulus));
  fields["nonaffine_shear_modulus_xy"] = result_of(std::move(found.nonaffine_shear_modulus_xy));
  return fields;
}

Fields fields_of(const glass::DensityOfStates& found) {
  Fields fields;
  fields["omega"] = found.omega;
  fields["dos"] = found.dos;
  fields["dos_error"] = found.error;
  fields["reduced_dos"] = found.reduced;
  fields["highest_frequency"] = found.highest_frequency;
  fields["n_modes"] = found.n_modes;
  return fields;
}

void bind_energy(nb::module_& module) {
  module.def("energy", [](const Executor& exec, const HeldFrame& held, const PotentialFile& file) {
    return fields_of(
        run_released(exec, [&] { return glass::energy(exec, held.frame, file.potential); }));
  });
  module.def("hessian", [](const Executor& exec, const HeldFrame& held, const PotentialFile& file) {
    return shared(
        run_released(exec, [&] { return glass::hessian(exec, held.frame, file.potential); }));
  });
  module.def(
      "hessian_product",
      [](const Executor& exec, const HeldFrame& held, const PotentialFile& file,
         const Input& vectors) {
        return result_of(run_released(exec, [&] {
          return glass::hessian_product(exec, held.frame, file.potential,
                                        view_of<double, 3>(vectors));
        }));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert());
  module.def(
      "relax",
      [](const Executor& exec, const HeldFrame& held, const PotentialFile& file,
         std::optional<double> force_tolerance, Index max_steps) {
        return fields_of(run_released(exec, [&] {
          return glass::relax(exec, held.frame, file.potential, {force_tolerance, max_steps});
        }));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

void bind_potential(nb::module_& module) {
  nb::class_<PotentialFile>(module, "Potential")
      .def_ro("type_codes", &PotentialFile::type_codes)
      .def("code_of", &PotentialFile::code_of)
      .def_prop_ro(
          "force_jump_warning",
          [](const PotentialFile& self) { return glass::force_jump_warning(self.potential); })
      .def_prop_ro("uses_diameters",
                   [](const PotentialFile& self) { return glass::uses_diameters(self.potential); });
  module.def("read_potential", io::read_potential);
  module.def("parse_potential",
             [](const std::string& json) { return io::parse_potential(json, "the potential"); });
}

}  // namespace

void bind_elasticity(nb::module_& module) {
  const nb::exception<glass::NotAtMinimum> not_at_minimum(module, "NotAtMinimumError",
                                                          PyExc_ValueError);
  const nb::exception<glass::Unstable> unstable(module, "UnstableError", PyExc_ValueError);
  const nb::exception<glass::NotConverged> not_converged(module, "NotConvergedError",
                                                         PyExc_RuntimeError);
  bind_potential(module);
  bind_energy(module);
  nb::enum_<glass::Preconditioner>(module, "Preconditioner")
      .value("block_jacobi", glass::Preconditioner::block_jacobi)
      .value("multigrid", glass::Preconditioner::multigrid);
  nb::class_<ElasticOptions>(module, "ElasticOptions")
      .def(nb::init<std::optional<double>, std::optional<double>, double, Index,
                    std::optional<glass::Preconditioner>>(),
           nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none());

  module.def("moduli", [](const Executor& exec, const HeldFrame& held, const PotentialFile& file,
                          const ElasticOptions& options) {
    return fields_of(run_released(
        exec, [&] { return glass::moduli(exec, held.frame, file.potential, options); }));
  });
  module.def(
      "dipole_response",
      [](const Executor& exec, const HeldFrame& held, const PotentialFile& file, Index first,
         std::optional<Index> second, const ElasticOptions& options) {
        return fields_of(run_released(exec, [&] {
          return glass::dipole_response(exec, held.frame, file.potential, {first, second}, options);
        }));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def(
      "soft_modes",
      [](const Executor& exec, const HeldFrame& held, const PotentialFile& file, Index count,
         const std::optional<Input>& masses, const ElasticOptions& options) {
        return fields_of(run_released(exec, [&] {
          return glass::soft_modes(exec, held.frame, file.potential, count,
                                   view_of<double, 1>(masses), options);
        }));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert().none(), nb::arg());
  module.def(
      "local_moduli",
      [](const Executor& exec, const HeldFrame& held, const PotentialFile& file,
         std::optional<double> radius, const ElasticOptions& options) {
        return fields_of(run_released(exec, [&] {
          return glass::local_moduli(exec, held.frame, file.potential, radius, options);
        }));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<glass::SpectrumOptions>(module, "SpectrumOptions")
      .def(nb::init<Index, Index, Index, Index, std::optional<double>>(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "density_of_states",
      [](const Executor& exec, const HeldFrame& held, const PotentialFile& file,
         const glass::SpectrumOptions& spectrum, const std::optional<Input>& masses,
         const ElasticOptions& options) {
        return fields_of(run_released(exec, [&] {
          return glass::density_of_states(exec, held.frame, file.potential, spectrum,
                                          view_of<double, 1>(masses), options);
        }));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert().none(), nb::arg());
}

}  // namespace amorpha::python
