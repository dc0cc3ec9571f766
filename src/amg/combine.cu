// A few threads share each line, each with several loads in flight, and add their sums by shuffles.

#include "amg/combine.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha::amg {
namespace {

constexpr int threads_per_block = 256;
constexpr int loads_in_flight = 4;

template <class T>
__device__ T sum_numbers(const sparse::Csr<T, Node>& a, unsigned entry, unsigned end, int lanes,
                         const T* x) {
  T sum = 0;
  for (; entry < end; entry += loads_in_flight * lanes) {
    Node columns[loads_in_flight];
    T values[loads_in_flight];
#pragma unroll
    for (int turn = 0; turn < loads_in_flight; ++turn) {
      const unsigned k = entry + turn * lanes;
      columns[turn] = k < end ? __ldg(a.rows.columns + k) : -1;
      values[turn] = k < end ? __ldg(a.values + k) : 0;
    }
#pragma unroll
    for (int turn = 0; turn < loads_in_flight; ++turn) {
      sum = fma(values[turn], columns[turn] >= 0 ? __ldg(x + columns[turn]) : 0, sum);
    }
  }
  return sum;
}

template <int Width, class T>
__device__ T sum_blocks(const sparse::Csr<T, Node>& a, int r, unsigned entry, unsigned end,
                        int lanes, const T* x) {
  const int width = Width > 0 ? Width : a.width;
  T sum = 0;
#pragma unroll 2
  for (; entry < end; entry += lanes) {
    const T* values = a.values + (Index{entry} * a.height + r) * width;
    const T* from = x + Index{__ldg(a.rows.columns + entry)} * width;
    for (int c = 0; c < width; ++c) sum = fma(__ldg(values + c), __ldg(from + c), sum);
  }
  return sum;
}

/// Takes the `listed` nodes, or without a list all but the long ones.
template <bool HasBlocks, class T>
__global__ void __launch_bounds__(threads_per_block)
    combine_kernel(sparse::Csr<T, Node> a, const Index* listed, Index lines, int bits, const T* x,
                   Combination<T> combination, T* out) {
  const int lanes = 1 << bits;
  const unsigned lane = threadIdx.x & (lanes - 1);
  const auto item = static_cast<Node>(Least{}(thread_index() >> bits, lines - 1));
  const int height = HasBlocks ? a.height : 1;
  const int r = item % height;
  const Index node = listed == nullptr ? item / height : listed[item / height];
  const unsigned begin = __ldg(a.rows.offsets + node);
  const unsigned past = __ldg(a.rows.offsets + node + 1);
  const bool is_mine = thread_index() >> bits < lines &&
                       (listed != nullptr || past - begin <= sparse::longest_plain_row);
  const unsigned end = is_mine ? past : begin;

  T sum = 0;
  if constexpr (!HasBlocks) {
    sum = sum_numbers(a, begin + lane, end, lanes, x);
  } else if (a.width == 3) {
    sum = sum_blocks<3>(a, r, begin + lane, end, lanes, x);
  } else if (a.width == 6) {
    sum = sum_blocks<6>(a, r, begin + lane, end, lanes, x);
  } else {
    sum = sum_blocks<0>(a, r, begin + lane, end, lanes, x);
  }
  for (int step = lanes / 2; step > 0; step /= 2) sum += __shfl_xor_sync(0xFFFFFFFFU, sum, step);
  if (is_mine && lane == 0) out[node * height + r] = combination(node * height + r, sum, x);
}

/// For 2 × 2 blocks, such as complex numbers'. A thread takes both lines, and loads each block and
/// each pair of x whole.
template <class T>
__global__ void __launch_bounds__(threads_per_block)
    pairs_kernel(sparse::Csr<T, Node> a, int bits, const T* x, Combination<T> combination, T* out) {
  using Pair = std::conditional_t<sizeof(T) == 4, float2, double2>;
  const int lanes = 1 << bits;
  const unsigned lane = threadIdx.x & (lanes - 1);
  const Index node = Least{}(thread_index() >> bits, a.rows.count - 1);
  const unsigned begin = __ldg(a.rows.offsets + node);
  const unsigned past = __ldg(a.rows.offsets + node + 1);
  const bool is_mine =
      thread_index() >> bits < a.rows.count && past - begin <= sparse::longest_plain_row;
  const unsigned end = is_mine ? past : begin;

  T upper_sum = 0;
  T lower_sum = 0;
#pragma unroll 2
  for (unsigned entry = begin + lane; entry < end; entry += lanes) {
    const Pair pair = __ldg(reinterpret_cast<const Pair*>(x) + __ldg(a.rows.columns + entry));
    Pair upper;
    Pair lower;
    if constexpr (sizeof(T) == 4) {
      const float4 block = __ldg(reinterpret_cast<const float4*>(a.values) + entry);
      upper = {block.x, block.y};
      lower = {block.z, block.w};
    } else {
      upper = __ldg(reinterpret_cast<const Pair*>(a.values) + 2 * Index{entry});
      lower = __ldg(reinterpret_cast<const Pair*>(a.values) + 2 * Index{entry} + 1);
    }
    upper_sum = fma(upper.x, pair.x, fma(upper.y, pair.y, upper_sum));
    lower_sum = fma(lower.x, pair.x, fma(lower.y, pair.y, lower_sum));
  }
  for (int step = lanes / 2; step > 0; step /= 2) {
    upper_sum += __shfl_xor_sync(0xFFFFFFFFU, upper_sum, step);
    lower_sum += __shfl_xor_sync(0xFFFFFFFFU, lower_sum, step);
  }
  if (!is_mine || lane != 0) return;
  const T upper = combination(2 * node, upper_sum, x);
  const T lower = combination(2 * node + 1, lower_sum, x);
  out[2 * node] = upper;
  out[2 * node + 1] = lower;
}

bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

}  // namespace

template <class T>
void combine(Cuda backend, const Matrix& a, const T* x, Combination<T> combination, T* out) {
  const auto run = [&](const Index* listed, Index nodes, int bits) {
    const Index lines = nodes * a.block().rows;
    launch(backend, a.has_blocks() ? combine_kernel<true, T> : combine_kernel<false, T>,
           lines << bits, threads_per_block, sparse::csr_of<T, Node>(a), listed, lines, bits, x,
           combination, out);
  };
  // A small level cannot fill the GPU, so there only the length of a thread's work counts.
  const bool is_small = a.stored() < Index{1} << 20;
  const sparse::Csr<T, Node> csr = sparse::csr_of<T, Node>(a);
  if (csr.height == 2 && csr.width == 2 && is_aligned(csr.values, 16) &&
      is_aligned(x, 2 * sizeof(T))) {
    const int bits = lane_bits(a, 2);
    launch(backend, pairs_kernel<T>, nodes_of(a) << bits, threads_per_block, csr, bits, x,
           combination, out);
  } else {
    run(nullptr, nodes_of(a), lane_bits(a, is_small ? 2 : 8));
  }
  run(a.pattern()->long_rows.data(), a.pattern()->long_rows.size(), 5);
}

template void combine(Cuda, const Matrix&, const float*, Combination<float>, float*);
template void combine(Cuda, const Matrix&, const double*, Combination<double>, double*);

}  // namespace amorpha::amg
