#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <amorpha/particles/events.hpp>
#include <amorpha/particles/time_average.hpp>

#include "held_frame.hpp"
#include "module.hpp"

namespace amorpha::python {

void bind_events(nb::module_& module) {
  module.def(
      "find_events",
      [](const Executor& exec, const HeldFrame& held, const Input& values, const Input& selected,
         const Input& d2min, const Input& gradient, double threshold,
         const particles::NeighborOptions& options) {
        particles::Events events = run_released(exec, [&] {
          return find_events(exec, held.frame, view_of<double, 1>(d2min),
                             view_of<double, 3>(gradient), view_of<double, 1>(values),
                             view_of<bool, 1>(selected), threshold, options);
        });
        return results_of(events.clusters.sizes, events.centers, events.gyration_radii,
                          events.sum_d2min, events.max_d2min, events.deviatoric_strain, events.axes,
                          events.percolates, events.clusters.labels);
      },
      nb::arg(), nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(), nb::arg().noconvert(),
      nb::arg().noconvert(), nb::arg(), nb::arg());

  module.def(
      "average_positions", [](const Executor& exec, const std::vector<const HeldFrame*>& window,
                              particles::Match match) {
        std::vector<particles::Frame> frames;
        frames.reserve(window.size());
        for (const HeldFrame* held : window) frames.push_back(held->frame);
        particles::AveragedPositions average =
            run_released(exec, [&] { return average_positions(exec, frames, {.match = match}); });
        std::vector<std::string> doubts = describe_doubts(average);
        return std::tuple(result_of(std::move(average.positions)), std::move(doubts));
      });
  module.attr("max_window") = particles::max_window;
}

}  // namespace amorpha::python
