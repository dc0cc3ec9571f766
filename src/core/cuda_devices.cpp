// Which GPUs there are, whether we can run on one, and which is current.

#include <dlfcn.h>
#include <pthread.h>

#include <amorpha/core/version.hpp>
#include <atomic>
#include <mutex>
#include <set>

#include "core/cuda_check.hpp"
#include "core/cuda_runtime.hpp"

namespace amorpha::cuda {
namespace {

std::atomic<bool> has_started_cuda = false;
std::atomic<bool> parent_started_cuda = false;
[[maybe_unused]] const int cuda_fork_handler =
    pthread_atfork(nullptr, nullptr, [] { parent_started_cuda = has_started_cuda.load(); });

/// The runtime says "driver version is insufficient" even when there is no driver at all.
GpuSurvey survey_without_gpus(cudaError_t status) {
  if (status != cudaErrorInsufficientDriver) {
    return {.gpus = {}, .why_none = cudaGetErrorString(status)};
  }
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return {.gpus = {}, .why_none = "no NVIDIA driver is installed"};
  }
  return {.gpus = {},
          .why_none = concat("the NVIDIA driver supports CUDA ", driver / 1000,
                             ", but this build needs CUDA ", CUDART_VERSION / 1000,
                             "; update the driver or rebuild with an older toolkit"),
          .has_old_driver = true};
}

void try_gpu(Device device) {
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device.gpu),
        "ask for memory pools");
  if (has_pools == 0) {
    throw DeviceError("it has no stream-ordered memory pools; use another GPU or the CPU");
  }
  const DeviceScope scope(device);
  require_room_for_code(device);
  if (const cudaError_t status = load_probe_kernel(); status != cudaSuccess) {
    if (status == cudaErrorMemoryAllocation) check(status, "load a kernel");
    cudaGetLastError();
    throw DeviceError(concat("it cannot load the code of CUDA ", build_info().cuda, " (",
                             cudaGetErrorString(status), "); rebuild with CUDAARCHS=",
                             survey_gpus().gpus.at(device.gpu).capability, ", or use the CPU"));
  }
  static_cast<void>(pool_of(device));
}

/// The runtime has no call for a thread's context, and the driver is not linked.
struct ContextCalls {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  int (*get)(void**) = reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent"));
  int (*set)(void*) = reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxSetCurrent"));
};

const ContextCalls& context_calls() {
  static const ContextCalls calls;
  return calls;
}

}  // namespace

GpuSurvey survey() {
  has_started_cuda = true;
  GpuSurvey found;
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int gpu = 0; gpu < count && status == cudaSuccess; ++gpu) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, gpu);
    found.gpus.push_back({.name = properties.name,
                          .memory = properties.totalGlobalMem,
                          .capability = 10 * properties.major + properties.minor});
  }
  if (status == cudaSuccess && count > 0) return found;
  cudaGetLastError();
  return survey_without_gpus(status == cudaSuccess ? cudaErrorNoDevice : status);
}

void require_usable(Device device) {
  const auto refusal = [&](const char* cause) {
    return concat(device.name(), " (", survey_gpus().gpus.at(device.gpu).name,
                  ") cannot be used: ", cause);
  };
  // First, as such a child may also have inherited any of our GPU locks.
  if (parent_started_cuda) {
    throw DeviceError(refusal(
        "this process was forked after CUDA had started; spawn workers instead, or use the CPU"));
  }
  static std::mutex mutex;
  static auto& usable = *new std::set<int>;
  if (const std::scoped_lock lock(mutex); usable.contains(device.gpu)) return;
  try {
    try_gpu(device);  // A failure is not remembered, as a full or busy GPU may become free.
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(refusal(error.what()));
  } catch (const DeviceError& error) {
    throw DeviceError(refusal(error.what()));
  }
  const std::scoped_lock lock(mutex);
  usable.insert(device.gpu);
}

// A thread without a context counts as being on GPU 0, and cudaSetDevice(0) would make one there.
// So the way back is by context. Only on GPU 0 may ours stay current: that is what none means.
DeviceScope::DeviceScope(Device device) {
  int current = 0;
  check(cudaGetDevice(&current), "find the current GPU");
  if (current == 0 && device.gpu == 0) return;
  context_calls().get(&previous_context_);
  if (current == device.gpu && previous_context_ != nullptr) return;
  check(cudaSetDevice(device.gpu), "select the GPU");
  has_switched_ = true;
}

DeviceScope::~DeviceScope() {
  if (has_switched_) context_calls().set(previous_context_);
}

}  // namespace amorpha::cuda
