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

/// The free memory of the current GPU, without what its pools hold.
[[nodiscard]] std::size_t free_bytes();

/// CUDA loads code at its first use. If that runs out of memory, the code can fail for the rest of
/// the process, so call this first.
///
/// @throws OutOfMemory unless the current GPU, which is `device`, has room for some.
void require_room_for_code(Device device);

/// The same, until it has once succeeded for this address.
void require_room_for_code(Device device, const void* code);

/// For queueing work directly. In a batch, it first waits until the item's earlier work is queued.
[[nodiscard]] cudaStream_t stream_of(const Executor& exec);

/// In a batch, a kernel takes a list of jobs and their stride, and runs job k where blockIdx.y is
/// k. A job starts with its number of blocks, and has its arguments from this byte on.
inline constexpr std::size_t job_header = 16;

/// Leaves a launch to the calling thread's batch (see batch.hpp). False if there is none.
[[nodiscard]] bool defer_launch(const void* kernel, unsigned blocks, int block,
                                const void* arguments, std::size_t bytes);

/// Loads one kernel onto the current GPU. All kernels are built for the same GPUs.
[[nodiscard]] cudaError_t load_probe_kernel();

/// The GPU's pool, made on first use. It is our own, so that its threshold does not change the
/// default pool that others use.
[[nodiscard]] cudaMemPool_t pool_of(Device device);

/// Makes a GPU current for one scope, then restores the caller's context, or its lack of one.
class DeviceScope {
 public:
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  void* previous_context_ = nullptr;
  bool has_switched_ = false;
};

}  // namespace amorpha::cuda
