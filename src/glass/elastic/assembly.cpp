#include <amorpha/glass/elasticity.hpp>

#include "core/cpu_backend.hpp"
#include "glass/elastic/assembly_impl.hpp"

namespace amorpha::glass {

extern template struct AssemblyKernels<Cuda, 2>;
extern template struct AssemblyKernels<Cuda, 3>;

sparse::Matrix first_shell_matrix(const Executor& exec, const Springs& springs, double anchor) {
  return with_kernels<AssemblyKernels>(exec, springs.dimension, [&](auto kernels, auto backend) {
    return kernels.first_shell(backend, springs, anchor);
  });
}

sparse::Matrix hessian(const Executor& exec, const particles::Frame& frame,
                       const Potential& potential) {
  const Interactions system(exec, frame, potential, "hessian");
  const Bonds bonds = find_bonds(exec, system, frame.positions);
  static_cast<void>(balance_of(exec, system, bonds));  // It refuses a pair that is too close.
  return with_kernels<AssemblyKernels>(exec, system.dimension, [&](auto kernels, auto backend) {
    return kernels.hessian(backend, bonds);
  });
}

}  // namespace amorpha::glass
