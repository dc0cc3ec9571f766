// One vector on the GPU. A block of threads streams its rows' entries in order, so that loads are
// coalesced whatever the rows' lengths, and leaves the products in shared memory. One thread then
// adds up each row, in the same order as sum_terms.

#include "core/cuda_backend.cuh"
#include "sparse/apply_impl.hpp"

namespace amorpha::sparse {
namespace applying {
namespace {

constexpr int block_size = 256;
constexpr int loads_in_flight = 7;
constexpr int tile = block_size * loads_in_flight;

/// Without gaps, rows whose length is a power of two would all start in one bank.
__device__ int skewed(int place) { return place + place / 32; }

/// Loads of what is read once, and of what other threads will read too.
template <class T>
__device__ T load_once(const T* address) {
  return __ldcs(address);
}
template <class T>
__device__ Complex<T> load_once(const Complex<T>* z) {
  return {__ldcs(&z->re), __ldcs(&z->im)};
}
template <class T>
__device__ T load_cached(const T* address) {
  return __ldg(address);
}
template <class T>
__device__ Complex<T> load_cached(const Complex<T>* z) {
  return {__ldg(&z->re), __ldg(&z->im)};
}

template <class T, class I>
__global__ void __launch_bounds__(block_size)
    stream_kernel(Csr<T, I> a, int rows_each, View<const T, 2> x, View<T, 2> y) {
  __shared__ T products[tile + tile / 32];
  const auto thread = static_cast<int>(threadIdx.x);
  const Index first_row = Index{blockIdx.x} * rows_each;
  const Index past_row = Least{}(first_row + rows_each, a.rows.count);
  const Index row = first_row + thread;
  const bool has_row = row < past_row;
  const Index first = a.rows.offsets[first_row];
  const Index count = a.rows.offsets[past_row] - first;
  const Index begin = has_row ? a.rows.begin(row) : first;
  const Index end = has_row ? a.rows.end(row) : first;
  const bool is_long = end - begin > longest_plain_row;
  if (count > longest_plain_row && __syncthreads_or(is_long)) {
    if (has_row && !is_long) y(row, 0) = sum_terms(a, begin, end, 0, x, 0);
    return;
  }

  T sum{};
  for (int done = 0; done < count; done += tile) {
    const int left = static_cast<int>(count) - done;
    const I* columns = a.rows.columns + first + done;
    const T* values = a.values + first + done;
    I column[loads_in_flight];
    T value[loads_in_flight];
#pragma unroll
    for (int turn = 0; turn < loads_in_flight; ++turn) {
      const int k = turn * block_size + thread;
      column[turn] = k < left ? __ldcs(columns + k) : 0;
      value[turn] = k < left ? load_once(values + k) : T{};
    }
    if (done > 0) __syncthreads();
#pragma unroll
    for (int turn = 0; turn < loads_in_flight; ++turn) {
      products[skewed(turn * block_size + thread)] = value[turn] * load_cached(&x(column[turn], 0));
    }
    __syncthreads();
    const int past = min(static_cast<int>(end - first) - done, tile);
    for (int k = max(static_cast<int>(begin - first) - done, 0); k < past; ++k) {
      sum += products[skewed(k)];
    }
  }
  if (has_row) y(row, 0) = sum;
}

}  // namespace

template <class T, class I>
void apply_to_one(Cuda backend, Csr<T, I> a, Index entries, View<const T, 2> x, View<T, 2> y) {
  const Index rows_each = std::clamp<Index>(tile * a.rows.count / (entries + 1), 1, block_size);
  const Index blocks = (a.rows.count + rows_each - 1) / rows_each;
  launch(backend, stream_kernel<T, I>, blocks * block_size, block_size, a,
         static_cast<int>(rows_each), x, y);
}

}  // namespace applying

template struct ApplyKernels<Cuda>;

}  // namespace amorpha::sparse
