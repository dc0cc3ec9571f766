#include <cuda_runtime_api.h>

#include <algorithm>
#include <string_view>

#include "core/simulated_gpus.hpp"

namespace simulated = amorpha::simulated;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" int cuCtxGetCurrent(void** context);
extern "C" int cuCtxSetCurrent(void* context);

int simulated::bound_gpu() {
  void* context = nullptr;
  cuCtxGetCurrent(&context);
  return context == nullptr ? -1 : static_cast<int>(static_cast<Gpu*>(context) - gpus.data());
}

namespace {

/// Most runtime calls first make the context that the thread lacks.
int working_gpu() {
  if (simulated::bound_gpu() < 0) cudaSetDevice(0);
  return simulated::bound_gpu();
}

}  // namespace

cudaError_t cudaSetDevice(int gpu) {
  if (gpu == simulated::busy) return cudaErrorDevicesUnavailable;
  simulated::gpus.at(gpu).has_context = true;
  cuCtxSetCurrent(&simulated::gpus.at(gpu));
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = std::max(simulated::bound_gpu(), 0);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = simulated::count;
  return simulated::has_old_driver ? cudaErrorInsufficientDriver : cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 11'040;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*gpu*/) {
  *properties = {};
  std::ranges::copy(std::string_view("Simulated"), properties->name);
  properties->major = 8;
  properties->minor = 6;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int gpu) {
  *value = gpu == simulated::without_pools ? 0 : 1;
  return attribute == cudaDevAttrMemoryPoolsSupported ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = std::size_t{1} << 30;
  *free = working_gpu() == simulated::full ? 0 : *total;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* /*attributes*/, const void* /*kernel*/) {
  return working_gpu() == simulated::without_code ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  working_gpu();
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() { return cudaStreamSynchronize(nullptr); }
cudaError_t cudaMemPoolCreate(cudaMemPool_t*, const cudaMemPoolProps*) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t) { return cudaSuccess; }
cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorNoKernelImageForDevice ? "no kernel image" : "busy or unavailable";
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
