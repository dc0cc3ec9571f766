// The plain moments on the GPU. A thread first keeps its screened candidates as masks in shared
// memory, and then sums all their bonds in one loop. A warp thus waits for its longest list of
// neighbours, rather than for the longest part of each run. The sums take the same terms in the
// same order as in StrainKernel::plain_moments, so the bits are the same.

#include "core/cuda_backend.cuh"
#include "particles/strain_kernel.hpp"

namespace amorpha::particles {
namespace {

constexpr int warp_size = 32;
constexpr int block_size = 128;
/// The best of 4 to 7 on an H100: more blocks hide more latency, but spill registers.
constexpr int resident_blocks = 5;
/// Holds all of some 80 neighbours. Longer lists would take shared memory from the L1 cache.
constexpr int most_entries = 20;

/// An image as two bits for each axis, which fit beside a mask. Images are −1, 0 or 1.
template <std::size_t D>
struct ImageCode {
  static constexpr std::uint32_t bits = 0xFFU;

  __device__ static bool fits(const Image<D>& image) {
    bool small = true;
    for (std::size_t a = 0; a < D; ++a) small &= abs(image.counts[a]) <= 1;
    return small;
  }

  __device__ static std::uint32_t encode(const Image<D>& image) {
    std::uint32_t code = 0;
    for (std::size_t a = 0; a < D; ++a) code |= (image.counts[a] & 3U) << (2 * a);
    return code;
  }

  __device__ static Image<D> decode(std::uint32_t code) {
    Image<D> image;
    for (std::size_t a = 0; a < D; ++a) {
      image.counts[a] = static_cast<int>(code << (30 - 2 * a)) >> 30;
    }
    return image;
  }
};

struct alignas(8) Entry {
  int first;
  std::uint32_t passed;  ///< From screen(), with an ImageCode in the low byte.
};

/// A warp's part of shared memory: first its lists, then its gradients on their way out.
template <std::size_t D>
union Scratch {
  Entry entries[most_entries][warp_size];
  double gradients[warp_size * D * D];
};

/// Gives false if an image is too far away for its code; the particle then needs care.
template <bool Fixed, std::size_t D>
__device__ bool sum_moments(const StrainKernel<Cuda, D>& kernel, int slot, Scratch<D>& scratch,
                            Moments<D>& moments) {
  using Code = ImageCode<D>;
  const Searcher<Cuda, D>& searcher = kernel.searcher;
  const unsigned lane = threadIdx.x % warp_size;
  int listed = 0;

  const auto add_listed = [&] {
    const Vector<D> x = searcher.positions[slot];
    const Vector<D> own = kernel.displacements[slot];
    const double longest = searcher.reach.longest;
    Entry entry{};
    for (int next = 0; entry.passed > Code::bits || next < listed;) {
      if (entry.passed <= Code::bits) entry = scratch.entries[next++][lane];
      const int j = entry.first + take_next(entry.passed);
      Vector<D> bond = searcher.positions[j] - x;
      Vector<D> w = kernel.displacements[j] - own;
      if ((entry.passed & Code::bits) != 0) {
        bond = bond + searcher.shift_of(Code::decode(entry.passed));
      }
      const double reach = Fixed ? longest * longest : searcher.reach.squared(slot, j);
      // Keeps the loads of w beside those of the bond, so that their latencies overlap.
      for (double& part : w) asm volatile("" : "+d"(part));
      if (dot(bond, bond) < reach) moments.add(bond, w);
    }
    listed = 0;
  };

  bool all_fit = true;
  searcher.for_each_screened(slot, [&](int first, std::uint32_t passed, const Image<D>& image) {
    if (!image.is_home() && passed != 0) {
      all_fit &= Code::fits(image);
      passed |= Code::encode(image);
    }
    scratch.entries[listed][lane] = {first, passed};
    listed += passed != 0 ? 1 : 0;
    // Summing early is always right, so the threads that are here together do so together.
    if (__any_sync(__activemask(), listed == most_entries)) add_listed();
  });
  add_listed();
  return all_fit;
}

/// The rows are shuffled, so neighbouring threads write one row's entries together, which fills
/// whole sectors. A negative row is left out.
template <std::size_t D>
__device__ void store_gradients(const Matrix<D>& gradient, int row, Scratch<D>& scratch,
                                double* result) {
  constexpr unsigned size = D * D;
  const unsigned lane = threadIdx.x % warp_size;
  __syncwarp();
  for (unsigned k = 0; k < size; ++k) scratch.gradients[lane * size + k] = gradient[k / D][k % D];
  __syncwarp();
  for (unsigned turn = 0; turn < size; ++turn) {
    const unsigned k = turn * warp_size + lane;
    const Index owners_row = __shfl_sync(0xFFFFFFFFU, row, static_cast<int>(k / size));
    if (owners_row >= 0) result[owners_row * size + k % size] = scratch.gradients[k];
  }
}

template <std::size_t D, bool Fixed>
__global__ void __launch_bounds__(block_size, resident_blocks)
    fit_kernel(const __grid_constant__ StrainKernel<Cuda, D> kernel, Index n, Findings* findings) {
  __shared__ Scratch<D> scratches[block_size / warp_size];
  auto& scratch = scratches[threadIdx.x / warp_size];
  // Threads past the end repeat the last slot, as they must help to store.
  const bool is_spare = thread_index() >= n;
  const auto slot = static_cast<int>(is_spare ? n - 1 : thread_index());

  Moments<D> moments;
  const bool has_all_bonds = sum_moments<Fixed>(kernel, slot, scratch, moments);
  const AffineFit<D> fit = kernel.fit_plain(slot, moments);
  const bool is_done = has_all_bonds && fit.valid && !is_spare;
  if (is_done) kernel.store_scalars(slot, fit, moments.count);
  if (!is_spare) findings[slot] = is_done ? 0 : needs_care;
  store_gradients(fit.gradient, is_done ? kernel.result_rows[slot] : -1, scratch, kernel.gradient);
}

template <std::size_t D>
void fit_with_lists(Cuda backend, const StrainKernel<Cuda, D>& kernel, Index n,
                    Findings* findings) {
  const auto fit = kernel.searcher.reach.is_fixed() ? fit_kernel<D, true> : fit_kernel<D, false>;
  launch(backend, fit, n, block_size, kernel, n, findings);
}

}  // namespace

void fit_plain_particles(Cuda backend, const StrainKernel<Cuda, 2>& kernel, Index n,
                         Findings* findings) {
  fit_with_lists(backend, kernel, n, findings);
}

void fit_plain_particles(Cuda backend, const StrainKernel<Cuda, 3>& kernel, Index n,
                         Findings* findings) {
  fit_with_lists(backend, kernel, n, findings);
}

}  // namespace amorpha::particles
