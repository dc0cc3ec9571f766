// A thread takes four columns of one line, which it loads together. On a long line or a small
// level, several share the line's entries.

#include "amg/columns.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha::amg {
namespace {

constexpr int column_threads = 256;

template <class T>
struct alignas(16) Four {
  T numbers[4];

  __device__ void add(T factor, const Four& other) {
#pragma unroll
    for (int m = 0; m < 4; ++m) numbers[m] = fma(factor, other.numbers[m], numbers[m]);
  }
};

// A thread's columns are pieces of 16 bytes, and its neighbours' pieces follow each. So in float64
// it has two in each half of a line.

__device__ Four<float> load_four(const float* from, int /*width_bits*/) {
  const float4 all = __ldg(reinterpret_cast<const float4*>(from));
  return {all.x, all.y, all.z, all.w};
}

__device__ Four<double> load_four(const double* from, int width_bits) {
  const double2 low = __ldg(reinterpret_cast<const double2*>(from));
  const double2 high = __ldg(reinterpret_cast<const double2*>(from + (1 << width_bits) / 2));
  return {low.x, low.y, high.x, high.y};
}

__device__ void store_four(const Four<float>& four, float* to, int /*width_bits*/) {
  *reinterpret_cast<Four<float>*>(to) = four;
}

__device__ void store_four(const Four<double>& four, double* to, int width_bits) {
  *reinterpret_cast<double2*>(to) = {four.numbers[0], four.numbers[1]};
  *reinterpret_cast<double2*>(to + (1 << width_bits) / 2) = {four.numbers[2], four.numbers[3]};
}

/// A turn past the row's end repeats the first one's loads, with a factor of 0.
template <class T>
__device__ Four<T> sum_number_lines(const sparse::Csr<T, Node>& a, unsigned entry, unsigned end,
                                    int shares, const T* x, int width_bits) {
  constexpr int in_flight = 4;
  Four<T> sum{};
  for (; entry < end; entry += in_flight * shares) {
    T values[in_flight];
    Four<T> lines[in_flight];
#pragma unroll
    for (int turn = 0; turn < in_flight; ++turn) {
      const unsigned k = entry + turn * shares;
      values[turn] = k < end ? __ldg(a.values + k) : 0;
      lines[turn] = load_four(
          x + (Index{__ldg(a.rows.columns + (k < end ? k : entry))} << width_bits), width_bits);
    }
#pragma unroll
    for (int turn = 0; turn < in_flight; ++turn) sum.add(values[turn], lines[turn]);
  }
  return sum;
}

template <int Width, class T>
__device__ Four<T> sum_block_lines(const sparse::Csr<T, Node>& a, int r, unsigned entry,
                                   unsigned end, int shares, const T* x, int width_bits) {
  const int width = Width > 0 ? Width : a.width;
  Four<T> sum{};
#pragma unroll 2
  for (; entry < end; entry += shares) {
    const T* values = a.values + (Index{entry} * a.height + r) * width;
    const T* from = x + (Index{__ldg(a.rows.columns + entry)} * width << width_bits);
    for (int c = 0; c < width; ++c)
      sum.add(__ldg(values + c), load_four(from + (c << width_bits), width_bits));
  }
  return sum;
}

/// Takes the `listed` nodes, or without a list all but the long ones. A thread's number is
/// (line, share, four columns), with `share_bits` and `width_bits` − 2 for the last two.
template <bool HasBlocks, class T>
__global__ void __launch_bounds__(column_threads)
    columns_kernel(sparse::Csr<T, Node> a, const Index* listed, Index lines, int share_bits,
                   int width_bits, const T* x, Combination<T> combination, T* out) {
  const int part_bits = width_bits - 2;
  const int shares = 1 << share_bits;
  const int first = (threadIdx.x & ((1 << part_bits) - 1)) * (16 / sizeof(T));
  const int share = threadIdx.x >> part_bits & (shares - 1);
  const Index wanted = thread_index() >> (part_bits + share_bits);
  const auto item = static_cast<Node>(Least{}(wanted, lines - 1));
  const int height = HasBlocks ? a.height : 1;
  const int r = item % height;
  const Index node = listed == nullptr ? item / height : listed[item / height];
  const unsigned begin = __ldg(a.rows.offsets + node);
  const unsigned past = __ldg(a.rows.offsets + node + 1);
  const Index place = ((node * height + r) << width_bits) + first;

  // These loads are under way together with those of the offsets.
  Four<T> result{};
  if (share == 0 && combination.c != nullptr) {
    result.add(static_cast<T>(combination.of_c), load_four(combination.c + place, width_bits));
  }
  if (share == 0 && combination.of_x != 0.0) {
    result.add(static_cast<T>(combination.of_x), load_four(x + place, width_bits));
  }

  const bool is_mine =
      wanted < lines && (listed != nullptr || past - begin <= sparse::longest_plain_row);
  const unsigned end = is_mine ? past : begin;
  Four<T> sum;
  if constexpr (!HasBlocks) {
    sum = sum_number_lines(a, begin + share, end, shares, x + first, width_bits);
  } else if (a.width == 2) {
    sum = sum_block_lines<2>(a, r, begin + share, end, shares, x + first, width_bits);
  } else if (a.width == 3) {
    sum = sum_block_lines<3>(a, r, begin + share, end, shares, x + first, width_bits);
  } else {
    sum = sum_block_lines<0>(a, r, begin + share, end, shares, x + first, width_bits);
  }
  for (int step = shares / 2; step > 0; step /= 2) {
#pragma unroll
    for (T& number : sum.numbers) number += __shfl_xor_sync(0xFFFFFFFFU, number, step << part_bits);
  }
  result.add(static_cast<T>(combination.of_product), sum);
  if (is_mine && share == 0) store_four(result, out + place, width_bits);
}

}  // namespace

template <class T>
void combine_columns(Cuda backend, const Matrix& a, int width, const T* x,
                     Combination<T> combination, T* out) {
  const int width_bits = std::countr_zero(static_cast<unsigned>(width));
  const int most_share_bits = 7 - width_bits;  // A line's threads are in one warp.
  const auto run = [&](const Index* listed, Index nodes, int share_bits) {
    const Index lines = nodes * a.block().rows;
    launch(backend, a.has_blocks() ? columns_kernel<true, T> : columns_kernel<false, T>,
           lines << (width_bits - 2 + share_bits), column_threads, sparse::csr_of<T, Node>(a),
           listed, lines, share_bits, width_bits, x, combination, out);
  };
  // A small level cannot fill the GPU, so there only the length of a thread's work counts.
  const bool is_small = a.shape().rows * width < Index{1} << 19;
  run(nullptr, nodes_of(a), std::min(lane_bits(a, is_small ? 2 : 12), most_share_bits));
  run(a.pattern()->long_rows.data(), a.pattern()->long_rows.size(), most_share_bits);
}

template void combine_columns(Cuda, const Matrix&, int, const float*, Combination<float>, float*);
template void combine_columns(Cuda, const Matrix&, int, const double*, Combination<double>,
                              double*);

}  // namespace amorpha::amg
