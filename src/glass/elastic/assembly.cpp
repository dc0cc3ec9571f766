#include "core/cpu_backend.hpp"
#include "glass/elastic/assembly_impl.hpp"

namespace amorpha::glass {

extern template struct AssemblyKernels<Cuda, 2>;
extern template struct AssemblyKernels<Cuda, 3>;

sparse::Matrix pair_matrix(const Executor& exec, const Bonds& bonds) {
  return with_kernels<AssemblyKernels>(exec, bonds.dimension, [&](auto kernels, auto backend) {
    return kernels.of_pairs(backend, bonds);
  });
}

sparse::Matrix spring_matrix(const Executor& exec, const Springs& springs, double anchor) {
  return with_kernels<AssemblyKernels>(exec, springs.dimension, [&](auto kernels, auto backend) {
    return kernels.of_springs(backend, springs, anchor);
  });
}

}  // namespace amorpha::glass
