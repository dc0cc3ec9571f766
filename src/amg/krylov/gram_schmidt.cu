// The vectors and coefficients go to a kernel as its arguments, so nothing waits for an upload.

#include "amg/krylov/cuda_lanes.cuh"
#include "amg/krylov/gram_schmidt.hpp"

namespace amorpha::amg::krylov {
namespace {

constexpr int most_vectors = 32;
constexpr int most_coefficients = 384;
constexpr int group_size = 4;

struct VectorList {
  const double* vectors[most_vectors];
  int count;
};

struct Coefficients {
  double numbers[most_coefficients];  ///< (vectors, parts, width)
};

/// Its spare places repeat the last vector.
VectorList list_of(const Basis& basis, Index first, Index most) {
  VectorList list{{}, static_cast<int>(std::min(most, std::ssize(basis.vectors) - first))};
  for (int i = 0; i < most_vectors; ++i) {
    list.vectors[i] = basis.vectors[first + std::min(i, list.count - 1)];
  }
  return list;
}

/// A block takes one group of vectors. Neighbouring blocks take the same numbers for the other
/// groups, and so find the targets in the cache.
template <int Terms>
__global__ void __launch_bounds__(lane_block)
    project_kernel(const __grid_constant__ VectorList list, Layout layout, Index blocks,
                   RowFactor weights, const double* first, const double* second, double* partials) {
  const int groups = (list.count + group_size - 1) / group_size;
  const int group = blockIdx.x % groups;
  const Index block = blockIdx.x / groups;
  const double* vectors[group_size];
#pragma unroll
  for (int i = 0; i < group_size; ++i) vectors[i] = list.vectors[group * group_size + i];
  Lane<group_size * Terms> sums{};
  for (Index k = block * lane_block + threadIdx.x; k < layout.size(); k += blocks * lane_block) {
    double numbers[group_size];
#pragma unroll
    for (int i = 0; i < group_size; ++i) numbers[i] = __ldg(vectors[i] + k);
    Lane<Terms> targets{first[k], second[k]};
    if constexpr (Terms == 4) {
      targets[2] = layout.turned(first, k);
      targets[3] = layout.turned(second, k);
    }
    const double weight = weights(k >> layout.bits);
#pragma unroll
    for (int t = 0; t < Terms; ++t) {
      const double target = targets[t] * weight * weight;
#pragma unroll
      for (int i = 0; i < group_size; ++i) {
        sums[i * Terms + t] = fma(numbers[i], target, sums[i * Terms + t]);
      }
    }
  }
  const Index first_sum = Index{group} * group_size * Terms * layout.width();
  combine_in_block<Sum>(sums, layout.width(), partials + first_sum * blocks + block, blocks);
}

template <int Parts>
__global__ void __launch_bounds__(lane_block)
    accumulate_kernel(const __grid_constant__ VectorList list,
                      const __grid_constant__ Coefficients coefficients, Layout layout,
                      RowFactor weights, const double* x, double* out, double* partials) {
  __shared__ double shared[most_coefficients];
  const int width = layout.width();
  for (int k = threadIdx.x; k < list.count * Parts * width; k += lane_block) {
    shared[k] = coefficients.numbers[k];
  }
  __syncthreads();
  const double* factors = shared + (threadIdx.x & (width - 1));
  Lane<1> squares{};
  for (Index k = thread_index(); k < layout.size(); k += Index{gridDim.x} * lane_block) {
    const double weight = weights(k >> layout.bits);
    double sum = x[k];
    double imaginary = 0.0;
#pragma unroll 4
    for (int i = 0; i < list.count; ++i) {
      sum += times(factors[i * Parts * width], __ldg(list.vectors[i] + k));
      if constexpr (Parts == 2) {
        imaginary += times(factors[(2 * i + 1) * width], __ldg(list.vectors[i] + (k ^ width)));
      }
    }
    sum = gated(weight, (k & width) == 0 ? sum - imaginary : sum + imaginary);
    out[k] = sum;
    squares[0] += (sum * weight) * (sum * weight);
  }
  combine_in_block<Sum>(squares, width, partials + blockIdx.x, gridDim.x);
}

}  // namespace

std::vector<Projection> project(Cuda backend, Layout layout, const Basis& basis,
                                const double* first, const double* second) {
  const auto groups_for = [](Index vectors) { return (vectors + group_size - 1) / group_size; };
  const Index count = std::ssize(basis.vectors);
  const Index blocks = lane_blocks(layout, layout.bits == 0 ? 512 : 1024);
  const Index each = Index{basis.is_complex ? 4 : 2} * layout.width();
  const Index sums = groups_for(count) * group_size * each;
  Array<double, 1> partials(backend.exec, {sums * (blocks + 1)});
  for (Index done = 0; done < count; done += most_vectors) {
    const VectorList list = list_of(basis, done, most_vectors);
    amorpha::launch(backend, basis.is_complex ? project_kernel<4> : project_kernel<2>,
                    groups_for(list.count) * blocks * lane_block, lane_block, list, layout, blocks,
                    RowFactor{basis.weights}, first, second,
                    partials.data() + done * each * blocks);
  }
  return projections_of(totals_of<Sum>(backend, partials.data(), sums, blocks), basis,
                        layout.width());
}

Numbers accumulate(Cuda backend, Layout layout, double* scratch, const Basis& basis,
                   std::span<const PerColumn<Complex>> coefficients, const double* x, double* out) {
  const int width = layout.width();
  const int each = (basis.is_complex ? 2 : 1) * width;
  const int most = std::min(most_vectors, most_coefficients / each);
  const Index blocks = lane_blocks(layout);
  for (Index done = 0; done < std::ssize(basis.vectors); done += most) {
    const VectorList list = list_of(basis, done, most);
    Coefficients numbers{};
    for (int i = 0; i < list.count; ++i) {
      for (int c = 0; c < width; ++c) {
        numbers.numbers[i * each + c] = coefficients[done + i][c].real();
        if (basis.is_complex)
          numbers.numbers[i * each + width + c] = coefficients[done + i][c].imag();
      }
    }
    amorpha::launch(backend, basis.is_complex ? accumulate_kernel<2> : accumulate_kernel<1>,
                    blocks * lane_block, lane_block, list, numbers, layout,
                    RowFactor{basis.weights}, done == 0 ? x : out, out, scratch);
  }
  Numbers squares{};
  const std::vector<double> totals = totals_of<Sum>(backend, scratch, width, blocks);
  std::copy(totals.begin(), totals.end(), squares.begin());
  return squares;
}

}  // namespace amorpha::amg::krylov
