// The only file that includes CUB, which is slow to compile.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <utility>

#include "core/cuda_batch.hpp"
#include "core/cuda_in_block.cuh"

namespace amorpha {
namespace {

/// CUB is called twice: once to size its scratch space, once to work.
template <class Call>
void run_cub(Cuda backend, const char* action, Call call) {
  cuda::Batch::drain();
  const cuda::DeviceScope scope(backend.exec.device());
  // Each call may load code, and a sort has other kernels if it is too short to need scratch space.
  static char sizing, short_work, long_work;
  cuda::require_room_for_code(backend.exec.device(), &sizing);
  std::size_t bytes = 0;
  cuda::check(call(nullptr, bytes), action);
  const Buffer scratch(backend.exec, std::max<std::size_t>(bytes, 1));
  cuda::require_room_for_code(backend.exec.device(), bytes > 1 ? &long_work : &short_work);
  cuda::check(call(scratch.data(), bytes), action);
}

/// Whether one block should take the whole of a scan or sort.
bool fits_block(Index n) { return cuda::Batch::is_in_step() && n <= Index{1} << 19; }

template <class T>
void sort_in_block(Cuda backend, Array<std::uint64_t, 1>& keys, Array<T, 1>& values,
                   Array<std::uint64_t, 1>& spare_keys, Array<T, 1>& spare_values, int low,
                   int high) {
  using Pass = in_block::SortByDigit<T>;
  for (int shift = low; shift < high; shift += Pass::digit_bits) {
    launch(backend, Pass::block,
           Pass{keys.data(), values.data(), spare_keys.data(), spare_values.data(),
                static_cast<int>(keys.size()), shift,
                (1U << std::min(Pass::digit_bits, high - shift)) - 1});
    std::swap(keys, spare_keys);
    std::swap(values, spare_values);
  }
}

template <class Word>
struct CopyWord {
  const Word* from;
  Word* to;
  __device__ void operator()(Index i) const { to[i] = from[i]; }
};

template <class Word>
void copy_words(const Executor& exec, const void* from, void* to, std::size_t bytes) {
  for_each(Cuda{exec}, static_cast<Index>(bytes / sizeof(Word)),
           CopyWord<Word>{static_cast<const Word*>(from), static_cast<Word*>(to)});
}

struct PutBytes {
  std::array<char, 256> bytes;
  char* to;
  __device__ void operator()(Index i) const { to[i] = bytes[i]; }
};

}  // namespace

void cuda::pass_to_kernel(const Executor& exec, const void* from, void* to, std::size_t bytes) {
  PutBytes put{};
  for (std::size_t done = 0; done < bytes; done += put.bytes.size()) {
    const std::size_t count = std::min(put.bytes.size(), bytes - done);
    std::copy_n(static_cast<const char*>(from) + done, count, put.bytes.data());
    put.to = static_cast<char*>(to) + done;
    for_each(Cuda{exec}, static_cast<Index>(count), put);
  }
}

void cuda::copy_by_kernel(const Executor& exec, const void* from, void* to, std::size_t bytes) {
  const auto odd = reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to);
  ((odd | bytes) % 4 == 0 ? copy_words<std::uint32_t> : copy_words<char>)(exec, from, to, bytes);
}

template <class T>
void exclusive_scan(Cuda backend, View<T, 1> values) {
  if (values.empty()) return;
  if (fits_block(values.size())) {
    using Scan = in_block::Scan<T>;
    return launch(backend, Scan::block, Scan{values.data(), values.size()});
  }
  run_cub(backend, "scan", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.data(), values.data(),
                                         values.size(), cuda::stream_of(backend.exec));
  });
}

template void exclusive_scan(Cuda, View<std::int32_t, 1>);
template void exclusive_scan(Cuda, View<std::int64_t, 1>);

template <class T>
void sort_pairs(Cuda backend, Array<std::uint64_t, 1>& keys, Array<T, 1>& values, int bits,
                int skipped_bits) {
  const Index n = keys.size();
  if (n < 2 || bits == skipped_bits) return;
  Array<std::uint64_t, 1> spare_keys(backend.exec, {n});
  Array<T, 1> spare_values(backend.exec, {n});
  if (fits_block(n))
    return sort_in_block(backend, keys, values, spare_keys, spare_values, skipped_bits, bits);
  cub::DoubleBuffer<std::uint64_t> key_buffers(keys.data(), spare_keys.data());
  cub::DoubleBuffer<T> value_buffers(values.data(), spare_values.data());
  run_cub(backend, "sort", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, value_buffers, n,
                                           skipped_bits, bits, cuda::stream_of(backend.exec));
  });
  if (key_buffers.selector != 0) std::swap(keys, spare_keys);
  if (value_buffers.selector != 0) std::swap(values, spare_values);
}

template void sort_pairs(Cuda, Array<std::uint64_t, 1>&, Array<std::int32_t, 1>&, int, int);
template void sort_pairs(Cuda, Array<std::uint64_t, 1>&, Array<std::int64_t, 1>&, int, int);

}  // namespace amorpha
