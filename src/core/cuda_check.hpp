#pragma once

#include <cuda_runtime_api.h>

#include <amorpha/core/error.hpp>
#include <amorpha/core/executor.hpp>

namespace amorpha::cuda {

/// Throws unless the call succeeded. `action` completes "CUDA failed to …".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clear it, so that the next launch does not inherit the failure.
  const std::string message = concat("CUDA failed to ", action, ": ", cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceError(message);
}

/// Of the current GPU, without what its pools hold.
[[nodiscard]] std::size_t free_bytes();

/// CUDA loads code at its first use. If that runs out of memory, the code can fail for the rest of
/// the process, so call this first.
///
/// @throws OutOfMemory unless the current GPU, which is `device`, has room for some.
void require_room_for_code(Device device);

/// The same, until it has once succeeded for this address.
void require_room_for_code(Device device, const void* code);

inline cudaStream_t stream_of(const Executor& exec) {
  return static_cast<cudaStream_t>(exec.stream());
}

/// Makes a GPU current for one scope, then restores the caller's.
class DeviceScope {
 public:
  explicit DeviceScope(Device device) : gpu_(device.gpu) {
    check(cudaGetDevice(&previous_), "find the current GPU");
    if (previous_ != gpu_) check(cudaSetDevice(gpu_), "select the GPU");
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (previous_ != gpu_) cudaSetDevice(previous_);
  }

 private:
  int gpu_;
  int previous_ = 0;
};

}  // namespace amorpha::cuda
