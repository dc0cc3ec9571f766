#include "core/cuda_runtime.hpp"

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <utility>

#include "core/cuda_batch.hpp"
#include "core/cuda_check.hpp"

namespace amorpha::cuda {
namespace {

/// The pool keeps up to this share of the GPU's memory between calls. Mapping memory anew costs
/// more than most kernels, but the rest belongs to the other libraries in the process.
constexpr std::size_t kept_share = 8;

}  // namespace

cudaMemPool_t pool_of(Device device) {
  static std::mutex mutex;
  static auto& pools = *new std::map<int, cudaMemPool_t>;
  const std::scoped_lock lock(mutex);
  cudaMemPool_t& pool = pools[device.gpu];
  if (pool == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {.type = cudaMemLocationTypeDevice, .id = device.gpu};
    check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
    std::uint64_t kept = survey_gpus().gpus.at(device.gpu).memory / kept_share;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
          "configure the memory pool");
  }
  return pool;
}

void* worker_stream(Device device, int worker) {
  static std::mutex mutex;
  static auto& streams = *new std::map<std::pair<int, int>, cudaStream_t>;
  const std::scoped_lock lock(mutex);
  cudaStream_t& stream = streams[{device.gpu, worker}];
  if (stream == nullptr) {
    const DeviceScope scope(device);
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  }
  return stream;
}

cudaStream_t stream_of(const Executor& exec) {
  Batch::drain();
  return static_cast<cudaStream_t>(exec.stream());
}

void synchronize(const Executor& exec) {
  const DeviceScope scope(exec.device());
  check(cudaStreamSynchronize(stream_of(exec)), "finish the queued work");
}

void* allocate(const Executor& exec, std::size_t bytes) {
  Batch* batch = Batch::on(exec.device(), exec.stream());
  void* data = batch != nullptr ? batch->reuse(bytes) : nullptr;
  if (data != nullptr) return data;
  const DeviceScope scope(exec.device());
  const auto take = [&] {
    return cudaMallocFromPoolAsync(&data, bytes, pool_of(exec.device()),
                                   static_cast<cudaStream_t>(exec.stream()));
  };
  cudaError_t status = take();
  if (status == cudaErrorMemoryAllocation && batch != nullptr) {
    cudaGetLastError();
    batch->free_kept();
    status = take();
  }
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfMemory(concat(exec.device().name(), " is out of memory: ", bytes,
                             " more bytes were needed; free some or use the CPU"));
  }
  check(status, "allocate memory");
  return data;
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measure the free memory");
  return free;
}

void require_room_for_code(Device device) {
  constexpr std::size_t room = std::size_t{32} << 20;
  if (free_bytes() >= room) return;
  check(cudaDeviceSynchronize(), "finish the queued work");
  check(cudaMemPoolTrimTo(pool_of(device), 0), "trim the memory pool");
  if (free_bytes() >= room) return;
  throw OutOfMemory(concat(device.name(), " is out of memory: loading a kernel needs ", room,
                           " bytes; free some or use the CPU"));
}

void require_room_for_code(Device device, const void* code) {
  static std::shared_mutex mutex;
  static auto& loaded = *new std::set<std::pair<int, const void*>>;
  if (const std::shared_lock lock(mutex); loaded.contains({device.gpu, code})) return;
  require_room_for_code(device);  // It may wait for the GPU, so other threads' launches go on.
  const std::scoped_lock lock(mutex);
  loaded.emplace(device.gpu, code);
}

void release(void* data, std::size_t bytes, Device device, void* stream, bool detached) noexcept {
  // The pool reuses large blocks for other sizes, and beside their work its calls cost nothing.
  constexpr std::size_t largest_kept = std::size_t{16} << 20;
  Batch* batch = detached ? nullptr : Batch::on(device, stream);
  if (batch != nullptr && (bytes <= largest_kept || Batch::is_in_step()))
    return batch->keep(data, bytes);
  return_to_pool(data, device, stream, detached);
}

void return_to_pool(void* data, Device device, void* stream, bool detached) noexcept {
  try {
    const DeviceScope scope(device);
    if (detached) check(cudaDeviceSynchronize(), "finish the queued work");
    check(cudaFreeAsync(data, detached ? nullptr : static_cast<cudaStream_t>(stream)),
          "free memory");
    // Only after a wait may the driver give the memory to another library that runs short.
    if (detached) check(cudaStreamSynchronize(nullptr), "free memory");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Either the process is exiting, or the context is broken and the next call reports it.
  }
}

}  // namespace amorpha::cuda
