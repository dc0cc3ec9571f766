#pragma once

// An algorithm is a template over a backend, Cpu or Cuda, and is built from these primitives:
//
//   for_each(backend, n, f)                    calls f(i) for every i < n, in any order
//   reduce(backend, n, identity, f, combine)   combines every f(i), in an order fixed by n
//   exclusive_scan(backend, values)            prefix sums in place
//   sort_pairs(backend, keys, values, bits)    stable sort by the low bits of the keys
//
// cpu_backend.hpp and cuda_backend.cuh define them. x_impl.hpp gathers a module's entry points
// in a class template, x.cu instantiates it for Cuda, and x.cpp reaches both through dispatch().

#include <amorpha/core/array.hpp>
#include <amorpha/core/executor.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

namespace amorpha {

struct Cpu {
  const Executor& exec;
};

struct Cuda {
  const Executor& exec;
};

/// Calls `run` with the executor's backend.
template <class Run>
decltype(auto) dispatch(const Executor& exec, Run run) {
#if AMORPHA_HAS_CUDA
  if (exec.is_cuda()) return run(Cuda{exec});
#endif
  return run(Cpu{exec});
}

/// T is std::int32_t or std::int64_t; `values` is packed.
template <class T>
void exclusive_scan(Cpu backend, View<T, 1> values);
template <class T>
void exclusive_scan(Cuda backend, View<T, 1> values);

/// Keys are below 2^bits, and their lowest `skipped_bits` do not count. T is std::int32_t or
/// std::int64_t. Either array may be replaced by a new one.
template <class T>
void sort_pairs(Cpu backend, Array<std::uint64_t, 1>& keys, Array<T, 1>& values, int bits,
                int skipped_bits = 0);
template <class T>
void sort_pairs(Cuda backend, Array<std::uint64_t, 1>& keys, Array<T, 1>& values, int bits,
                int skipped_bits = 0);

/// Reads one element, wherever it lives.
template <class T>
[[nodiscard]] T fetch(const Executor& exec, const T* element) {
  T value;
  copy_bytes(exec, element, exec.device(), &value, Device{}, sizeof(T));
  return value;
}

template <class T>
[[nodiscard]] Array<T, 1> uploaded(const Executor& exec, const std::vector<T>& values) {
  return to_device(exec, View<const T, 1>(values.data(), {std::ssize(values)}));
}

template <class T>
[[nodiscard]] std::vector<T> downloaded(const Executor& exec, const T* from, Index count) {
  std::vector<T> values(static_cast<std::size_t>(count));
  copy_bytes(exec, from, exec.device(), values.data(), Device{}, values.size() * sizeof(T));
  return values;
}

/// Refuses data that the executor cannot reach.
template <class Viewed>
void require_on_device(const Executor& exec, const Viewed& view, std::string_view operation,
                       std::string_view name) {
  require(view.empty() || view.device() == exec.device(), operation, ": ", name, " are on ",
          view.device().name(), ", but the executor runs on ", exec.device().name());
}

}  // namespace amorpha
