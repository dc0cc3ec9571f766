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

template <class Body>
__global__ void __launch_bounds__(cuda_block)
    for_each_kernel(Index n, const __grid_constant__ Body body) {
  const Index i = thread_index();
  if (i < n) body(i);
}

template <class T, class Term, class Combine>
__global__ void __launch_bounds__(cuda_block)
    reduce_kernel(Index n, T identity, const __grid_constant__ Term term, Combine combine,
                  T* totals) {
  __shared__ alignas(T) char storage[cuda_block * sizeof(T)];
  T* shared = reinterpret_cast<T*>(storage);
  T total = identity;
  for (Index i = thread_index(); i < n; i += Index{gridDim.x} * cuda_block) {
    total = combine(total, term(i));
  }
  shared[threadIdx.x] = total;
  for (unsigned half = cuda_block / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      shared[threadIdx.x] = combine(shared[threadIdx.x], shared[threadIdx.x + half]);
    }
  }
  if (threadIdx.x == 0) totals[blockIdx.x] = shared[0];
}

template <class T>
struct Element {
  const T* data;
  __device__ T operator()(Index i) const { return data[i]; }
};

}  // namespace detail

/// The last argument is the CPU's chunk length; here every item has its own thread.
template <class Body>
void for_each(Cuda backend, Index n, const Body& body, Index /*chunk*/ = 0) {
  launch(backend, detail::for_each_kernel<Body>, n, detail::cuda_block, n, body);
}

/// Waits for the result. `combine` is commutative, as threads take interleaved terms.
template <class T, class Term, class Combine>
[[nodiscard]] T reduce(Cuda backend, Index n, T identity, const Term& term,
                       const Combine& combine) {
  using detail::cuda_block;
  if (n == 0) return identity;
  const Index blocks = std::min(detail::reduce_blocks, (n + cuda_block - 1) / cuda_block);
  Array<T, 1> totals(backend.exec, {blocks + 1});
  T* result = totals.data() + blocks;
  launch(backend, detail::reduce_kernel<T, Term, Combine>, blocks * cuda_block, cuda_block, n,
         identity, term, combine, totals.data());
  launch(backend, detail::reduce_kernel<T, detail::Element<T>, Combine>, cuda_block, cuda_block,
         blocks, identity, detail::Element<T>{totals.data()}, combine, result);
  return fetch(backend.exec, result);
}

}  // namespace amorpha
