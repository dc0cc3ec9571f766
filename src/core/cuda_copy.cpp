// Copies to and from the GPU. The driver moves pageable memory through one thread, which is
// several times slower than the bus, so larger copies go through pinned blocks of our own. Each
// thread fills or drains one at a time, which stays in its cache.

#include <cstring>
#include <deque>
#include <map>
#include <mutex>

#include "core/cpu_backend.hpp"
#include "core/cuda_batch.hpp"
#include "core/cuda_check.hpp"
#include "core/cuda_runtime.hpp"

namespace amorpha::cuda {
namespace {

constexpr Index block_bytes = transfer_block;
constexpr std::size_t smallest_staged = std::size_t{1} << 16;
constexpr std::size_t largest_passed = 2048;
constexpr std::size_t largest_gathered = std::size_t{1} << 16;

struct Block {
  char* data = nullptr;
  cudaEvent_t idle = nullptr;  ///< Fires when the GPU has finished with `data`.
};

/// A GPU's pinned blocks. They live as long as the process: pinning costs more than the copies.
struct Staging {
  std::mutex mutex;
  std::deque<Block> unused;  ///< The one that was queued first is in front.
};

Staging& staging_of(Device device) {
  static std::mutex mutex;
  static auto& stagings = *new std::map<int, Staging>;
  const std::scoped_lock lock(mutex);
  return stagings[device.gpu];
}

/// An idle block, for one copy on the current GPU.
class StagedCopy {
 public:
  StagedCopy(Device device, cudaStream_t stream) : staging_(staging_of(device)), stream_(stream) {
    // With this many on their way, the bus is the limit.
    constexpr std::size_t most_queued = 12;
    constexpr Index pinned_together = 4;
    const std::scoped_lock lock(staging_.mutex);
    std::deque<Block>& unused = staging_.unused;
    if (unused.empty() ||
        (unused.size() < most_queued && cudaEventQuery(unused.front().idle) != cudaSuccess)) {
      cudaGetLastError();  // "Not ready" is no failure.
      void* data = nullptr;
      check(cudaMallocHost(&data, pinned_together * block_bytes), "pin host memory");
      for (Index k = 0; k < pinned_together; ++k) {
        Block block{static_cast<char*>(data) + k * block_bytes};
        check(cudaEventCreateWithFlags(&block.idle, cudaEventDisableTiming), "create an event");
        unused.push_front(block);
      }
    }
    block_ = unused.front();
    unused.pop_front();
  }
  StagedCopy(const StagedCopy&) = delete;
  StagedCopy& operator=(const StagedCopy&) = delete;
  ~StagedCopy() {
    const std::scoped_lock lock(staging_.mutex);
    staging_.unused.push_back(block_);
  }

  /// Waits for the GPU to finish with the block.
  [[nodiscard]] char* data() const {
    check(cudaEventSynchronize(block_.idle), "finish a copy");
    return block_.data;
  }

  void enqueue(const char* from, char* to, Index bytes) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "start a copy");
    check(cudaEventRecord(block_.idle, stream_), "record an event");
  }

 private:
  Staging& staging_;
  cudaStream_t stream_;
  Block block_;
};

/// Calls `move(copy, begin, bytes)` for each block's worth, on all threads.
template <class Move>
void for_each_block(const Executor& exec, std::size_t bytes, Move move) {
  cudaStream_t stream = stream_of(exec);
  for_each_chunk(Cpu{exec}, static_cast<Index>(bytes), block_bytes, [&](Index begin, Index end) {
    const DeviceScope scope(exec.device());
    move(StagedCopy(exec.device(), stream), begin, end - begin);
  });
}

}  // namespace

void download(const Executor& exec, const void* from, std::size_t bytes, const UseBlock& read) {
  for_each_block(exec, bytes, [&](const StagedCopy& copy, Index begin, Index count) {
    copy.enqueue(static_cast<const char*>(from) + begin, copy.data(), count);
    read(begin, {copy.data(), static_cast<std::size_t>(count)});
  });
}

void upload(const Executor& exec, void* to, std::size_t bytes, const UseBlock& write) {
  for_each_block(exec, bytes, [&](const StagedCopy& copy, Index begin, Index count) {
    char* staged = copy.data();
    write(begin, {staged, static_cast<std::size_t>(count)});
    copy.enqueue(staged, static_cast<char*>(to) + begin, count);
  });
}

void copy(const Executor& exec, const void* from, Device from_device, void* to, Device to_device,
          std::size_t bytes) {
  const bool goes_up = !from_device.is_cuda();
  const bool goes_down = !to_device.is_cuda();
  if (Batch::is_in_step()) {
    if (!goes_up && !goes_down) return copy_by_kernel(exec, from, to, bytes);
    if (goes_up && bytes <= largest_passed) return pass_to_kernel(exec, from, to, bytes);
    if (goes_down && bytes <= largest_gathered) return Batch::download(from, to, bytes);
  }
  if (goes_up && bytes >= smallest_staged) {
    return upload(exec, to, bytes, [from](Index begin, std::span<char> block) {
      std::memcpy(block.data(), static_cast<const char*>(from) + begin, block.size());
    });
  }
  if (goes_down && bytes >= smallest_staged) {
    return download(exec, from, bytes, [to](Index begin, std::span<char> block) {
      std::memcpy(static_cast<char*>(to) + begin, block.data(), block.size());
    });
  }
  cudaStream_t stream = stream_of(exec);
  const DeviceScope scope(exec.device());
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy");
  if (goes_up || goes_down) check(cudaStreamSynchronize(stream), "copy");
}

}  // namespace amorpha::cuda
