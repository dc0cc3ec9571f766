// The only file that includes CUB, which is slow to compile.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <utility>

#include "core/cuda_backend.cuh"

namespace amorpha {
namespace {

/// CUB is called twice: once to size its scratch space, once to work.
template <class Call>
void run_cub(Cuda backend, const char* action, Call call) {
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

}  // namespace

template <class T>
void exclusive_scan(Cuda backend, View<T, 1> values) {
  if (values.empty()) return;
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
