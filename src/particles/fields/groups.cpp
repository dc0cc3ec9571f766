#include "core/cpu_backend.hpp"
#include "particles/field.hpp"
#include "particles/fields/groups_impl.hpp"

namespace amorpha::particles {

extern template struct GroupKernels<Cuda>;

Groups one_group(const Executor& exec, View<const bool, 1> selected) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return GroupKernels<Backend>::one(backend, selected);
  });
}

Groups group_by_slab(const Executor& exec, const Positions& positions, View<const bool, 1> selected,
                     const Slabs& slabs) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return GroupKernels<Backend>::by_slab(backend, positions, selected, slabs);
  });
}

Classes classify(const Executor& exec, std::span<const View<const double, 1>> columns,
                 View<const bool, 1> selected) {
  for (const auto& column : columns)
    check_field(exec, selected.size(), column, selected, "classify");
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return GroupKernels<Backend>::classify(backend, columns, selected);
  });
}

Groups regroup(const Executor& exec, const Groups& groups, const std::vector<std::int32_t>& targets,
               Index count) {
  const Array<std::int32_t, 1> table = uploaded(exec, targets);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return GroupKernels<Backend>::regroup(backend, groups, table.data(), count);
  });
}

Groups intersect(const Executor& exec, const Groups& outer, const Groups& inner) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return GroupKernels<Backend>::intersect(backend, outer, inner);
  });
}

std::vector<Index> sizes_of(const Executor& exec, const Groups& groups) {
  const std::vector<std::int32_t> starts =
      downloaded(exec, groups.bins.starts.data(), groups.count + 1);
  std::vector<Index> sizes(static_cast<std::size_t>(groups.count));
  for (std::size_t k = 0; k < sizes.size(); ++k) sizes[k] = starts[k + 1] - starts[k];
  return sizes;
}

std::vector<double> reduce_groups(const Executor& exec, const Groups& groups,
                                  View<const double, 1> values, View<const bool, 1> selected,
                                  Reduction reduction) {
  check_field(exec, groups.labels.size(), values, selected, "reduce");
  const Array<double, 1> results = dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = GroupKernels<Backend>;
    if (reduction.statistic == Statistic::median)
      return Kernels::median(backend, groups, values, selected);
    Array<double, 1> means;
    if (reduction.statistic == Statistic::deviation)
      means = Kernels::reduce(backend, groups, values, selected, {}, nullptr);
    return Kernels::reduce(backend, groups, values, selected, reduction, means.data());
  });
  return downloaded(exec, results.data(), results.size());
}

}  // namespace amorpha::particles
