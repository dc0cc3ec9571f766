// Copies to and from the GPU. The driver moves pageable memory through one thread, which is
// several times slower than the bus, so large copies go through pinned blocks of our own: all
// threads fill or drain one block while the other is in flight.

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "core/cpu_backend.hpp"
#include "core/cuda_check.hpp"
#include "core/cuda_runtime.hpp"

namespace amorpha::cuda {
namespace {

constexpr std::size_t block_bytes = std::size_t{16} << 20;
constexpr std::size_t smallest_staged = std::size_t{4} << 20;

struct Block {
  char* data = nullptr;
  cudaEvent_t idle = nullptr;  ///< Fires when the GPU has finished with `data`.

  void wait() const { check(cudaEventSynchronize(idle), "finish a copy"); }
};

/// Lives as long as the process: pinning costs more than the copies it serves.
struct Staging {
  std::mutex in_use;
  std::array<Block, 2> blocks;

  void pin() {
    for (Block& block : blocks) {
      if (block.idle != nullptr) continue;
      void* data = nullptr;
      check(cudaMallocHost(&data, block_bytes), "pin host memory");
      block.data = static_cast<char*>(data);
      check(cudaEventCreateWithFlags(&block.idle, cudaEventDisableTiming), "create an event");
    }
  }

  Block& at(std::size_t offset) { return blocks[offset / block_bytes % 2]; }
};

Staging& staging_of(Device device) {
  static std::mutex mutex;
  static auto& stagings = *new std::map<int, Staging>;
  const std::scoped_lock lock(mutex);
  return stagings[device.gpu];
}

void copy_with_threads(const Executor& exec, const char* from, char* to, std::size_t bytes) {
  for_each_chunk(Cpu{exec}, static_cast<Index>(bytes), Index{1} << 19, [=](Index begin, Index end) {
    std::memcpy(to + begin, from + begin, static_cast<std::size_t>(end - begin));
  });
}

void enqueue(const Executor& exec, const char* from, char* to, std::size_t bytes, Block& block) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(exec)), "start a copy");
  check(cudaEventRecord(block.idle, stream_of(exec)), "record an event");
}

void upload(const Executor& exec, Staging& staging, const char* from, char* to, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += block_bytes) {
    const std::size_t count = std::min(block_bytes, bytes - offset);
    Block& block = staging.at(offset);
    block.wait();
    copy_with_threads(exec, from + offset, block.data, count);
    enqueue(exec, block.data, to + offset, count, block);
  }
}

void download(const Executor& exec, Staging& staging, const char* from, char* to,
              std::size_t bytes) {
  const auto fetch = [&](std::size_t offset) {
    Block& block = staging.at(offset);
    block.wait();
    enqueue(exec, from + offset, block.data, std::min(block_bytes, bytes - offset), block);
  };
  fetch(0);
  for (std::size_t offset = 0; offset < bytes; offset += block_bytes) {
    if (offset + block_bytes < bytes) fetch(offset + block_bytes);
    const Block& block = staging.at(offset);
    block.wait();
    copy_with_threads(exec, block.data, to + offset, std::min(block_bytes, bytes - offset));
  }
}

}  // namespace

void copy(const Executor& exec, const void* from, Device from_device, void* to, Device to_device,
          std::size_t bytes) {
  const DeviceScope scope(exec.device());
  const bool crosses = from_device.is_cuda() != to_device.is_cuda();
  if (crosses && bytes >= smallest_staged) {
    Staging& staging = staging_of(exec.device());
    const std::scoped_lock lock(staging.in_use);
    staging.pin();
    const auto transfer = to_device.is_cuda() ? upload : download;
    transfer(exec, staging, static_cast<const char*>(from), static_cast<char*>(to), bytes);
    return;
  }
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(exec)), "copy");
  if (crosses) synchronize(exec);
}

}  // namespace amorpha::cuda
