// A thread takes one line of one vector. On a small level, several share that line's entries.

#include "amg/columns.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha::amg {
namespace {

constexpr int column_threads = 256;

/// A thread's number is (line, share, vector), with `share_bits` and `width_bits` for the last two.
template <class T>
__global__ void __launch_bounds__(column_threads)
    columns_kernel(sparse::Csr<T, Node> a, int share_bits, int width_bits, const T* x,
                   Combination<T> combination, T* out) {
  const int width = 1 << width_bits;
  const int shares = 1 << share_bits;
  const int lane = threadIdx.x & (width - 1);
  const int share = threadIdx.x >> width_bits & (shares - 1);
  const Index line = thread_index() >> (width_bits + share_bits);
  const bool is_mine = line < a.rows.count * a.height;
  T sum = 0;
  if (is_mine) {
    const auto node = static_cast<Node>(line) / a.height;
    const int r = static_cast<Node>(line) - node * a.height;
    const Node end = __ldg(a.rows.offsets + node + 1);
#pragma unroll 4
    for (Index entry = __ldg(a.rows.offsets + node) + share; entry < end; entry += shares) {
      const T* values = a.values + (entry * a.height + r) * a.width;
      const T* from = x + (Index{__ldg(a.rows.columns + entry)} * a.width << width_bits) + lane;
#pragma unroll
      for (int c = 0; c < 3; ++c) {
        if (c < a.width) sum = fma(__ldg(values + c), __ldg(from + c * width), sum);
      }
    }
  }
  for (int step = shares / 2; step > 0; step /= 2) {
    sum += __shfl_xor_sync(0xFFFFFFFFU, sum, step * width);
  }
  if (is_mine && share == 0) out[line * width + lane] = combination(line * width + lane, sum, x);
}

}  // namespace

template <class T>
void combine_columns(Cuda backend, const Matrix& a, int width, const T* x,
                     Combination<T> combination, T* out) {
  const int width_bits = std::countr_zero(static_cast<unsigned>(width));
  const Index lines = a.shape().rows;
  const int share_bits = lines * width < Index{1} << 17 ? 5 - width_bits : 0;
  launch(backend, columns_kernel<T>, lines << (width_bits + share_bits), column_threads,
         sparse::csr_of<T, Node>(a), share_bits, width_bits, x, combination, out);
}

template void combine_columns(Cuda, const Matrix&, int, const float*, Combination<float>, float*);
template void combine_columns(Cuda, const Matrix&, int, const double*, Combination<double>,
                              double*);

}  // namespace amorpha::amg
