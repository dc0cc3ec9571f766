#include "glass/elastic/springs_impl.hpp"
#include "glass/elastic/wide_backend.hpp"

namespace amorpha::glass {

extern template struct ProductKernels<Cuda, 2>;
extern template struct ProductKernels<Cuda, 3>;

Springs::Springs(const Executor& exec, int axes, Array<Index, 1> starts, Index bonds)
    : dimension(axes),
      offsets(std::move(starts)),
      splits(exec, {offsets.size() - 1}),
      neighbors(exec, {bonds}),
      records(exec, {bonds + spring_lookahead, axes + 1}) {}

void apply(const Executor& exec, const Springs& springs, const Panels& x, const Panels& y) {
  for (Index panel = 0; panel < x.count; ++panel) {
    jacobi_step(exec, springs, {.r = {}, .x = x.at(panel, 0)}, y.part(panel));
  }
}

void jacobi_step(const Executor& exec, const Springs& springs, const JacobiStep& step,
                 const Panels& out) {
  const auto run = [&](auto packs) {
    in_dimension<ProductKernels>(packs, springs.dimension, [&](auto kernels, auto backend) {
      kernels.run(backend, springs, step, out);
    });
  };
  if (out.width == 1) return dispatch(exec, run);
  dispatch_packs(exec, out.width, run);
}

}  // namespace amorpha::glass
