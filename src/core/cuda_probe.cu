#include "core/cuda_check.hpp"

namespace amorpha::cuda {
namespace {

__global__ void probe_kernel() {}

}  // namespace

cudaError_t load_probe_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, probe_kernel);
}

}  // namespace amorpha::cuda
