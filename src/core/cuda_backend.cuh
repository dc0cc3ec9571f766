#pragma once

#include <algorithm>

#include "core/backend.hpp"
#include "core/cuda_check.hpp"

namespace amorpha {

/// Runs `kernel` on the executor's stream with at least `threads` threads, in whole blocks.
template <class... Parameters, class... Arguments>
void launch(Cuda backend, void (*kernel)(Parameters...), Index threads, int block,
            const Arguments&... arguments) {
  if (threads == 0) return;
  if (backend.exec.stop_requested()) throw Interrupted();
  const cuda::DeviceScope scope(backend.exec.device());
  cuda::require_room_for_code(backend.exec.device(), reinterpret_cast<const void*>(kernel));
  const auto blocks = static_cast<unsigned>((threads + block - 1) / block);
  kernel<<<blocks, block, 0, cuda::stream_of(backend.exec)>>>(arguments...);
  cuda::check(cudaGetLastError(), "launch a kernel");
}

__device__ inline Index thread_index() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

namespace detail {

inline constexpr int cuda_block = 128;
inline constexpr Index reduce_blocks = 2048;

template <class Kernel>
__global__ void __launch_bounds__(Kernel::block, Kernel::resident_blocks)
    run_alone(const __grid_constant__ Kernel kernel) {
  kernel();
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::block, Kernel::resident_blocks)
    run_batched(const char* __restrict__ jobs, std::size_t stride) {
  const char* job = jobs + blockIdx.y * stride;
  if (blockIdx.x >= *reinterpret_cast<const unsigned*>(job)) return;
  (*reinterpret_cast<const Kernel*>(job + cuda::job_header))();
}

template <class Body>
struct ForEach {
  static constexpr int block = cuda_block;
  static constexpr int resident_blocks = 0;
  Index n;
  Body body;

  __device__ void operator()() const {
    if (const Index i = thread_index(); i < n) body(i);
  }
};

template <class T, class Term, class Combine>
struct Reduce {
  static constexpr int block = cuda_block;
  static constexpr int resident_blocks = 0;
  Index n;
  Index threads;
  T identity;
  Term term;
  Combine combine;
  T* totals;

  __device__ void operator()() const {
    __shared__ alignas(T) char storage[block * sizeof(T)];
    T* shared = reinterpret_cast<T*>(storage);
    T total = identity;
    for (Index i = thread_index(); i < n; i += threads) total = combine(total, term(i));
    shared[threadIdx.x] = total;
    for (unsigned half = block / 2; half > 0; half /= 2) {
      __syncthreads();
      if (threadIdx.x < half) {
        shared[threadIdx.x] = combine(shared[threadIdx.x], shared[threadIdx.x + half]);
      }
    }
    if (threadIdx.x == 0) totals[blockIdx.x] = shared[0];
  }
};

template <class T>
struct Element {
  const T* data;
  __device__ T operator()(Index i) const { return data[i]; }
};

template <class T>
struct Assign {
  T* data;
  T value;
  __device__ void operator()(Index i) const { data[i] = value; }
};

}  // namespace detail

// Joining batches compiles each kernel twice, so only the folders that work on frames ask for it.
#ifdef AMORPHA_JOINS_BATCHES
inline namespace joining {
inline constexpr bool joins_batches = true;
#else
inline namespace alone {
inline constexpr bool joins_batches = false;
#endif

/// Runs a kernel that can join a batch: a struct with the constants `block` and `resident_blocks`
/// (0 for any number) and a call operator, which must use neither gridDim nor blockIdx.y.
template <class Kernel>
void launch(Cuda backend, Index threads, const Kernel& kernel) {
  if constexpr (joins_batches) {
    static_assert(alignof(Kernel) <= cuda::job_header);
    const auto blocks = static_cast<unsigned>((threads + Kernel::block - 1) / Kernel::block);
    if (cuda::defer_launch(reinterpret_cast<const void*>(detail::run_batched<Kernel>), blocks,
                           Kernel::block, &kernel, sizeof kernel)) {
      return;
    }
  }
  amorpha::launch(backend, detail::run_alone<Kernel>, threads, Kernel::block, kernel);
}

/// The last argument is the CPU's chunk length; here every item has its own thread.
template <class Body>
void for_each(Cuda backend, Index n, const Body& body, Index /*chunk*/ = 0) {
  launch(backend, n, detail::ForEach<Body>{n, body});
}

/// That of algorithms.hpp would have one name in both kinds of folder, and the linker would choose.
template <class T, int Rank>
void fill(Cuda backend, Array<T, Rank>& array, T value) {
  for_each(backend, array.size(), detail::Assign<T>{array.data(), value});
}

/// Waits for the result. `combine` is commutative, as threads take interleaved terms.
template <class T, class Term, class Combine>
[[nodiscard]] T reduce(Cuda backend, Index n, T identity, const Term& term,
                       const Combine& combine) {
  using detail::cuda_block, detail::Element, detail::Reduce;
  if (n == 0) return identity;
  const Index blocks = std::min(detail::reduce_blocks, (n + cuda_block - 1) / cuda_block);
  const Index threads = blocks * cuda_block;
  Array<T, 1> totals(backend.exec, {blocks + 1});
  T* partial = totals.data();
  T* result = partial + blocks;
  launch(backend, threads, Reduce<T, Term, Combine>{n, threads, identity, term, combine, partial});
  launch(backend, cuda_block,
         Reduce<T, Element<T>, Combine>{blocks, cuda_block, identity, {partial}, combine, result});
  return fetch(backend.exec, result);
}

}  // inline namespace
}  // namespace amorpha
