#include <algorithm>
#include <amorpha/particles/statistics.hpp>
#include <cmath>

#include "core/cpu_backend.hpp"
#include "particles/field.hpp"
#include "particles/fields/ranks_impl.hpp"

namespace amorpha::particles {

extern template struct RankKernels<Cuda>;

double rank_correlation(const Executor& exec, View<const double, 1> first,
                        View<const double, 1> second, View<const bool, 1> selected) {
  require(first.size() == second.size(), "rank_correlation: the fields have ", first.size(),
          " and ", second.size(), " values");
  require(first.size() <= max_particles, "rank_correlation: there are ", first.size(),
          " values, but the most is ", max_particles);
  for (const auto& values : {first, second})
    check_field(exec, first.size(), values, selected, "rank_correlation");
  const RankMoments sums = dispatch(exec, [&]<class Backend>(Backend backend) {
    return RankKernels<Backend>::moments(backend, first, second, selected);
  });
  if (sums.first == 0.0 || sums.second == 0.0) return std::numeric_limits<double>::quiet_NaN();
  return std::clamp(sums.mixed / std::sqrt(sums.first * sums.second), -1.0, 1.0);
}

}  // namespace amorpha::particles
