#include "core/cpu_backend.hpp"
#include "particles/cell_list.hpp"
#include "particles/field.hpp"
#include "particles/fields/statistics_impl.hpp"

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
  const Slabs slabs = slabs_of(frame.cell, options);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return StatisticsKernels<Backend>::profile(backend, frame.positions, values, selected, slabs);
  });
}

}  // namespace amorpha::particles
