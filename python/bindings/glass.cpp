#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <amorpha/glass/correlation.hpp>
#include <amorpha/glass/structure_factor.hpp>

#include "held_frame.hpp"

namespace amorpha::python {
namespace {

void bind_structure_factor(nb::module_& module) {
  using Average = glass::StructureFactorAverage;
  nb::class_<Average>(module, "StructureFactorAverage")
      .def(
          "__init__",
          [](Average* self, const HeldFrame& first, double qmax, int bins,
             std::optional<glass::Plane> plane, int types, double tolerance) {
            new (self) Average(first.frame.cell, {qmax, bins, plane, types, tolerance});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("add",
           [](Average& self, const Executor& exec, const HeldFrame& held) {
             self.add(run_released(exec, [&] { return self.measure(exec, held.frame); }));
           })
      .def("result", [](const Average& self) {
        glass::StructureFactor found = self.result();
        return results_of(found.q, found.modes, found.total, found.partial);
      });
}

void bind_correlation(nb::module_& module) {
  using Average = glass::CorrelationAverage;
  using Selected = const std::optional<Input>&;
  nb::class_<glass::CorrelationOptions>(module, "CorrelationOptions")
      .def(nb::init<double, double, int, bool, int, glass::Plane, double>());
  nb::class_<Average>(module, "CorrelationAverage")
      .def(
          "__init__",
          [](Average* self, const Executor& exec, const HeldFrame& first, Selected selected,
             const glass::CorrelationOptions& options) {
            new (self) Average(run_released(exec, [&] {
              return Average(exec, first.frame, view_of<bool, 1>(selected), options);
            }));
          },
          nb::arg(), nb::arg(), nb::arg().noconvert().none(), nb::arg())
      .def_prop_ro("smoothing", [](const Average& self) { return self.options().smoothing; })
      .def(
          "add",
          [](Average& self, const Executor& exec, const HeldFrame& held, const Input& values,
             Selected selected) {
            self.add(run_released(exec, [&] {
              return self.measure(exec, held.frame, view_of<double, 1>(values),
                                  view_of<bool, 1>(selected));
            }));
          },
          nb::arg(), nb::arg(), nb::arg().noconvert(), nb::arg().noconvert().none())
      .def("result", [](const Average& self, const Executor& exec) {
        glass::Correlation found = run_released(exec, [&] { return self.result(exec); });
        return nb::make_tuple(results_of(found.r, found.radial, found.cos4, found.axis, found.map),
                              found.length, found.warning);
      });
}

}  // namespace

void bind_glass(nb::module_& module) {
  nb::enum_<glass::Plane>(module, "Plane")
      .value("xy", glass::Plane::xy)
      .value("xz", glass::Plane::xz)
      .value("yz", glass::Plane::yz);
  module.def(
      "density_modes",
      [](const Executor& exec, const HeldFrame& held, const std::optional<Input>& weights,
         double qmax, double tolerance) {
        glass::DensityModes modes = run_released(exec, [&] {
          return glass::density_modes(exec, held.frame, view_of<double, 1>(weights),
                                      {qmax, tolerance});
        });
        return results_of(modes.q, modes.amplitude);
      },
      nb::arg(), nb::arg(), nb::arg().noconvert().none(), nb::arg(), nb::arg());
  bind_structure_factor(module);
  bind_correlation(module);
}

}  // namespace amorpha::python
