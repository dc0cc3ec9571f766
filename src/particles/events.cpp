#include "core/cpu_backend.hpp"
#include "particles/events_impl.hpp"
#include "particles/field.hpp"

namespace amorpha::particles {

extern template struct ClusterKernels<Cuda>;
extern template struct EventKernels<Cuda>;

Events find_events(const Executor& exec, const Frame& frame, View<const double, 1> d2min,
                   View<const double, 3> gradient, View<const double, 1> values,
                   View<const bool, 1> selected, double threshold, const NeighborOptions& options) {
  constexpr std::string_view frame_name = "find_events: the frame";
  validate(options);
  require(!std::isnan(threshold), "find_events: the threshold is NaN");
  check_frame(exec, frame, frame_name);
  const Index n = frame.positions.size();
  const Index dimension = frame.cell.dimension;
  check_field(exec, n, d2min, selected, "find_events");
  check_field(exec, n, values, selected, "find_events");
  require(n == 0 || gradient.shape() == std::array{n, dimension, dimension},
          "find_events: the gradients have the shape (", gradient.extent(0), ", ",
          gradient.extent(1), ", ", gradient.extent(2), "), but there are ", n, " particles in ",
          dimension, " dimensions");
  require_on_device(exec, gradient, "find_events", "the gradients");
  const CellList list = build_cell_list(exec, frame, options, frame_name);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return EventKernels<Backend>::measure(
        backend, {frame, list, d2min, gradient},
        ClusterKernels<Backend>::find(backend, list, values, selected, threshold));
  });
}

}  // namespace amorpha::particles
