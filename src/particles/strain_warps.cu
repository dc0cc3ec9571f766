// The plain moments on the GPU. A thread first keeps its screened candidates as masks in shared
// memory, and then sums all their bonds in one loop. A warp thus waits for its longest list of
// neighbours, rather than for the longest part of each run. The sums take the same terms in the
// same order as in StrainKernel::plain_moments, so the bits are the same.

#include "core/cuda_backend.cuh"
#include "particles/strain_kernel.hpp"

namespace amorpha::particles {
namespace {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xFFFFFFFFU;
constexpr int block_size = 128;
/// Holds all of some 80 neighbours. Longer lists would take shared memory from the L1 cache.
constexpr int most_entries = 20;

constexpr std::uint32_t code_bits = 0xFFU;

struct alignas(8) Entry {
  int first;
  std::uint32_t passed;  ///< From screen(), with Image::code in the low byte.
};

/// A warp's part of shared memory: first its lists, then its gradients on their way out.
template <std::size_t D>
union Scratch {
  Entry entries[most_entries][warp_size];
  double gradients[warp_size * D * D];
};

/// Searcher::for_each_screened for a whole warp whose windows do not wrap, with the loads of all
/// runs under way at once. Gives the length of this thread's list, or −1 to all if it cannot be
/// used.
template <std::size_t D>
__device__ int list_interior(const Searcher<Cuda, D>& searcher, int slot, Scratch<D>& scratch) {
  constexpr int runs = D == 3 ? 9 : 3;
  const double radius = searcher.radius_of(slot);
  const std::array<Window, D> windows = searcher.windows_around(searcher.positions[slot], radius);
  bool is_inside = searcher.bucket_shift == 0;
  Index corner = 0;
  for (std::size_t a = D; a-- > 0;) {
    const auto [bin, image, count] = windows[a];
    is_inside &= image == 0 && bin + count <= searcher.grid.axes[a].bins && (a == 0 || count <= 3);
    corner = corner * searcher.grid.axes[a].bins + bin;
  }
  if (!__all_sync(whole_warp, is_inside)) return -1;

  std::array<int, runs> begins;
  std::array<int, runs> ends;
#pragma unroll
  for (int run = 0; run < runs; ++run) {
    const bool exists = run % 3 < windows[1].count && run / 3 < windows[D - 1].count;
    const Index row = Index{run / 3} * searcher.grid.axes[1].bins + run % 3;
    const std::int32_t* start = searcher.starts + corner + row * searcher.grid.axes[0].bins;
    begins[run] = exists ? start[0] : 0;
    ends[run] = exists ? start[windows[0].count] : 0;
  }
#pragma unroll
  for (const int begin : begins)
    asm volatile("prefetch.global.L1 [%0];" ::"l"(searcher.coarse + begin + 4));

  const int limit = screen_limit<D>(radius * searcher.steps_per_length);
  const std::uint32_t probe = searcher.coarse[slot];
  int listed = 0;
  const auto list = [&](int first, std::uint32_t passed) {
    if (listed < most_entries) scratch.entries[listed][threadIdx.x % warp_size] = {first, passed};
    listed += passed != 0 ? 1 : 0;
  };
#pragma unroll
  for (int run = 0; run < runs; ++run)
    searcher.screen_run(begins[run], ends[run], probe, limit, slot, list);
  return __all_sync(whole_warp, listed <= most_entries) ? listed : -1;
}

/// Gives false if an image is too far away for its code; the particle then needs care.
template <bool Fixed, std::size_t D>
__device__ bool sum_moments(const StrainKernel<Cuda, D>& kernel, int slot, Scratch<D>& scratch,
                            Moments<D>& moments) {
  const Searcher<Cuda, D>& searcher = kernel.searcher;
  const unsigned lane = threadIdx.x % warp_size;
  int listed = list_interior(searcher, slot, scratch);

  const auto add_listed = [&] {
    const Vector<D> x = searcher.positions[slot];
    const Vector<D> own = kernel.displacements[slot];
    const double longest = searcher.reach.longest;
    Entry entry{};
    for (int next = 0; entry.passed > code_bits || next < listed;) {
      if (entry.passed <= code_bits) entry = scratch.entries[next++][lane];
      const int j = entry.first + take_next(entry.passed);
      Vector<D> bond = searcher.positions[j] - x;
      Vector<D> w = kernel.displacements[j] - own;
      if ((entry.passed & code_bits) != 0) {
        bond = bond + searcher.shift_of(Image<D>::of_code(entry.passed));
      }
      const double reach = Fixed ? longest * longest : searcher.reach.squared(slot, j);
      // Keeps the loads of w beside those of the bond, so that their latencies overlap.
      for (double& part : w) asm volatile("" : "+d"(part));
      if (dot(bond, bond) < reach) moments.add(bond, w);
    }
    listed = 0;
  };

  if (listed >= 0) {
    add_listed();
    return true;
  }
  listed = 0;
  bool all_fit = true;
  searcher.for_each_screened(slot, [&](int first, std::uint32_t passed, const Image<D>& image) {
    if (!image.is_home() && passed != 0) {
      all_fit &= image.has_code();
      passed |= image.code();
    }
    scratch.entries[listed][lane] = {first, passed};
    listed += passed != 0 ? 1 : 0;
    // Summing early is always right, so the threads that are here together do so together.
    if (__any_sync(__activemask(), listed == most_entries)) add_listed();
  });
  add_listed();
  return all_fit;
}

/// The same from kept bonds, which a warp reads side by side.
template <std::size_t D>
__device__ bool sum_kept(const StrainKernel<Cuda, D>& kernel, int slot, Moments<D>& moments) {
  const BondLists& kept = kernel.kept;
  const Searcher<Cuda, D>& searcher = kernel.searcher;
  const Index first = kept.starts[slot / warp_size] + slot % warp_size;
  const int count = kept.counts[slot];
  const bool wraps = kept.wraps[slot];
  const Vector<D> x = searcher.positions[slot];
  const Vector<D> own = kernel.displacements[slot];
  // The wait for a pair of bonds hides that for the next pair's slots. The slot itself adds zeros.
  const auto other = [&](int k) {
    return k < count ? __ldcs(kept.others + first + k * warp_size) : slot;
  };
  std::array next{other(0), other(1)};
  for (int k = 0; k < count; k += 2) {
    const std::array ends{searcher.positions[next[0]], searcher.positions[next[1]]};
    const std::array moves{kernel.displacements[next[0]], kernel.displacements[next[1]]};
    next = {other(k + 2), other(k + 3)};
#pragma unroll
    for (int u = 0; u < 2; ++u) {
      const std::uint32_t code =
          wraps && k + u < count ? kept.images[first + (k + u) * warp_size] : 0;
      Vector<D> bond = ends[u] - x;
      if (code != 0) bond = bond + searcher.shift_of(Image<D>::of_code(code));
      moments.add(bond, moves[u] - own);
    }
  }
  moments.count = count;
  return count >= 0;
}

/// The rows are shuffled, so neighbouring threads write one row's entries together, which fills
/// whole sectors. A negative row is left out.
template <std::size_t D>
__device__ void store_gradients(const Matrix<D>& gradient, int row, double* staged,
                                double* result) {
  constexpr unsigned size = D * D;
  const unsigned lane = threadIdx.x % warp_size;
  __syncwarp();
  for (unsigned k = 0; k < size; ++k) staged[lane * size + k] = gradient[k / D][k % D];
  __syncwarp();
  for (unsigned turn = 0; turn < size; ++turn) {
    const unsigned k = turn * warp_size + lane;
    const Index owners_row = __shfl_sync(whole_warp, row, static_cast<int>(k / size));
    if (owners_row >= 0) result[owners_row * size + k % size] = staged[k];
  }
}

enum class Bonds : std::uint8_t { kept, within_cutoff, within_reach };

template <std::size_t D, Bonds bonds>
struct FitPlain {
  static constexpr int block = block_size;
  /// The best of 4 to 7 on an H100: more blocks hide more latency, but spill registers.
  static constexpr int resident_blocks = 5;
  StrainKernel<Cuda, D> kernel;
  Index n;
  Findings* findings;

  __device__ void operator()() const {
    // Threads past the end repeat the last slot, as they must help to store.
    const bool is_spare = thread_index() >= n;
    const auto slot = static_cast<int>(is_spare ? n - 1 : thread_index());
    Moments<D> moments;
    bool has_all_bonds = false;
    double* staged = nullptr;
    if constexpr (bonds == Bonds::kept) {
      __shared__ double gradients[block / warp_size][warp_size * D * D];
      staged = gradients[threadIdx.x / warp_size];
      has_all_bonds = sum_kept(kernel, slot, moments);
    } else {
      __shared__ Scratch<D> scratches[block / warp_size];
      Scratch<D>& scratch = scratches[threadIdx.x / warp_size];
      staged = scratch.gradients;
      constexpr bool is_fixed = bonds == Bonds::within_cutoff;
      has_all_bonds = sum_moments<is_fixed>(kernel, slot, scratch, moments);
    }
    const AffineFit<D> fit = kernel.fit_plain(moments);
    const bool is_done = has_all_bonds && fit.valid && !is_spare && kernel.may_be_plain(slot);
    if (is_done) kernel.store_scalars(slot, fit, moments.count);
    if (!is_spare) findings[slot] = is_done ? 0 : needs_care;
    store_gradients(fit.gradient, is_done ? kernel.result_rows[slot] : -1, staged, kernel.gradient);
  }
};

template <std::size_t D>
void fit_with_lists(Cuda backend, const StrainKernel<Cuda, D>& kernel, Index n,
                    Findings* findings) {
  if (kernel.kept.starts != nullptr) {
    launch(backend, n, FitPlain<D, Bonds::kept>{kernel, n, findings});
  } else if (kernel.searcher.reach.is_fixed()) {
    launch(backend, n, FitPlain<D, Bonds::within_cutoff>{kernel, n, findings});
  } else {
    launch(backend, n, FitPlain<D, Bonds::within_reach>{kernel, n, findings});
  }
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
