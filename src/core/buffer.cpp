#include <sys/mman.h>

#include <amorpha/core/array.hpp>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "core/cuda_runtime.hpp"
#include "core/kept_blocks.hpp"

namespace amorpha {
namespace {

std::atomic<std::size_t> current_bytes{0};
std::atomic<std::size_t> peak_bytes{0};

void count_allocation(std::size_t bytes) {
  const std::size_t now = current_bytes += bytes;
  std::size_t peak = peak_bytes;
  while (now > peak && !peak_bytes.compare_exchange_weak(peak, now)) {
  }
}

/// glibc gives every such block back to the kernel, which then clears its pages for the next frame.
bool is_kept(std::size_t bytes) { return kept_host_blocks != nullptr && bytes >= 32U << 20U; }

void* allocate_on_host(std::size_t bytes) {
  void* data = is_kept(bytes) ? kept_host_blocks->reuse(bytes) : nullptr;
  if (data != nullptr) return data;
  if (is_kept(bytes)) kept_host_blocks->free_unused(std::free);  // They would add to the peak.
  data = std::malloc(bytes);
  if (data == nullptr && kept_host_blocks != nullptr) {
    kept_host_blocks->free_unused(std::free);
    data = std::malloc(bytes);
  }
  if (data == nullptr)
    throw OutOfMemory(concat("out of memory: ", bytes, " more bytes were needed"));
#ifdef MADV_HUGEPAGE
  // Huge pages spare most page faults and, in gathers, most TLB misses. It is only advice.
  constexpr std::size_t page = 4096;
  if (bytes >= std::size_t{4} << 20) {
    const std::size_t skipped = page - reinterpret_cast<std::uintptr_t>(data) % page;
    madvise(static_cast<char*>(data) + skipped, bytes - skipped, MADV_HUGEPAGE);
  }
#endif
  return data;
}

}  // namespace

Buffer::Buffer(const Executor& exec, std::size_t bytes)
    : bytes_(bytes), device_(exec.device()), stream_(exec.stream()) {
  if (bytes == 0) return;
  data_ = exec.is_cuda() ? cuda::allocate(exec, bytes) : allocate_on_host(bytes);
  count_allocation(bytes);
}

Buffer::~Buffer() {
  if (data_ == nullptr) return;
  current_bytes -= bytes_;
  if (device_.is_cuda()) {
    cuda::release(data_, bytes_, device_, stream_, detached_);
  } else if (is_kept(bytes_)) {
    kept_host_blocks->keep(data_, bytes_);
  } else {
    std::free(data_);
  }
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(bytes_, other.bytes_);
  std::swap(device_, other.device_);
  std::swap(stream_, other.stream_);
  std::swap(detached_, other.detached_);
}

void copy_bytes(const Executor& exec, const void* from, Device from_device, void* to,
                Device to_device, std::size_t bytes) {
  if (bytes == 0) return;
  for (const Device device : {from_device, to_device}) {
    require(!device.is_cuda() || device == exec.device(), "copy: the data are on ", device.name(),
            ", but the executor runs on ", exec.device().name());
  }
  if (from_device.is_cuda() || to_device.is_cuda()) {
    cuda::copy(exec, from, from_device, to, to_device, bytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

MemoryUse take_memory_use() noexcept {
  const std::size_t now = current_bytes;
  return {.current = now, .peak = peak_bytes.exchange(now)};
}

}  // namespace amorpha
