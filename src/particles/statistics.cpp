#include "core/cpu_backend.hpp"
#include "particles/cell_list.hpp"
#include "particles/field.hpp"
#include "particles/statistics_impl.hpp"

namespace amorpha::particles {

extern template struct StatisticsKernels<Cuda>;

FieldSummary summarize(const Executor& exec, View<const double, 1> values,
                       View<const bool, 1> selected) {
  check_field(exec, values.size(), values, selected, "summarize");
  const Totals totals = dispatch(exec, [&]<class Backend>(Backend backend) {
    return StatisticsKernels<Backend>::total(backend, values, selected);
  });
  if (totals.count == 0) return {};
  const double mean = totals.sum / static_cast<double>(totals.count);
  return {.count = totals.count,
          .mean = mean,
          .maximum = totals.maximum,
          .participation_ratio = totals.squares > 0.0 ? mean * totals.sum / totals.squares : 0.0};
}

Profile profile(const Executor& exec, const Frame& frame, View<const double, 1> values,
                View<const bool, 1> selected, const ProfileOptions& options) {
  constexpr std::string_view name = "profile: the frame";
  check_frame(exec, frame, name);
  check_positions(exec, frame, name);
  check_field(exec, frame.positions.size(), values, selected, "profile");
  const Cell cell = completed(frame.cell);
  require(options.axis >= 0 && options.axis < cell.dimension, "profile: there is no axis ",
          options.axis, " in ", cell.dimension, " dimensions; axes count from 0");
  require(options.bins >= 1 && options.bins <= max_profile_bins, "profile: bins is ", options.bins,
          ", but must be 1 to ", max_profile_bins);
  require(frame.cell.vectors[options.axis] != CellVector{}, "profile: cell vector ", options.axis,
          " is zero, so there is nothing to cut into slabs; give a cell, also for open axes");
  const CellVector normal = reciprocal(cell.vectors)[options.axis];
  const Slabs slabs{.normal = normal,
                    .start = dot(cell.origin, normal),
                    .dimension = cell.dimension,
                    .count = options.bins,
                    .periodic = cell.periodic[options.axis]};
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return StatisticsKernels<Backend>::profile(backend, frame.positions, values, selected, slabs);
  });
}

}  // namespace amorpha::particles
