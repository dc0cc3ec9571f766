#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include <amorpha/particles/statistics.hpp>

#include "held_frame.hpp"
#include "module.hpp"

namespace amorpha::python {

void bind_fields(nb::module_& module) {
  using particles::Cut;
  nb::enum_<Cut>(module, "Cut")
      .value("axis", Cut::axis)
      .value("vector", Cut::vector)
      .value("planes", Cut::planes)
      .value("shells", Cut::shells);
  module.def(
      "profile",
      [](const Executor& exec, const HeldFrame& held, const Input& values, const Input& selected,
         int axis, int bins, Cut cut, const std::optional<particles::CellVector>& vector) {
        particles::Profile slabs = run_released(exec, [&] {
          return profile(exec, held.frame, view_of<double, 1>(values), view_of<bool, 1>(selected),
                         {axis, bins, cut, vector});
        });
        return results_of(slabs.positions, slabs.counts, slabs.means);
      },
      nb::arg(), nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(), nb::arg(), nb::arg(),
      nb::arg(), nb::arg().none());
  module.def(
      "coarse_grain",
      [](const Executor& exec, const HeldFrame& held, const Input& values, const Input& selected,
         double length, double spacing, int axis) {
        particles::FieldMap map = run_released(exec, [&] {
          return coarse_grain(exec, held.frame, view_of<double, 1>(values),
                              view_of<bool, 1>(selected), {length, spacing, axis});
        });
        return results_of(map.x, map.y, map.values);
      },
      nb::arg(), nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(), nb::arg(), nb::arg(),
      nb::arg());
  module.def(
      "rank_correlation",
      [](const Executor& exec, const Input& first, const Input& second, const Input& selected) {
        return run_released(exec, [&] {
          return particles::rank_correlation(exec, view_of<double, 1>(first),
                                             view_of<double, 1>(second),
                                             view_of<bool, 1>(selected));
        });
      },
      nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(), nb::arg().noconvert());
}

}  // namespace amorpha::python
