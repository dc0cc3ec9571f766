#include "amg/kernels.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha::amg {
namespace {

using ThreadBlock = Team<512>;

__global__ void __launch_bounds__(ThreadBlock::size)
    pseudoinvert_kernel(Elimination task, double* softest) {
  const double ratio = pseudoinvert<ThreadBlock>(task);
  if (threadIdx.x == 0) *softest = ratio;
}

}  // namespace

double pseudoinvert(Cuda backend, const Elimination& task) {
  Array<double, 1> softest(backend.exec, {1});
  launch(backend, pseudoinvert_kernel, ThreadBlock::size, ThreadBlock::size, task, softest.data());
  return fetch(backend.exec, softest.data());
}

AMORPHA_AMG_KERNELS(, Cuda);

}  // namespace amorpha::amg
