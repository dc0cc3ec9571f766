#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>

#include <amorpha/glass/density_modes.hpp>

#include "held_frame.hpp"

namespace amorpha::python {

void bind_glass(nb::module_& module) {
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
}

}  // namespace amorpha::python
