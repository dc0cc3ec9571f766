// The plain moments with AVX2 or AVX-512. Candidates are screened sixteen at a time into a short
// list, and each bond is then summed with one axis in each lane. Every sum takes the same terms in
// the same order as in StrainKernel::plain_moments, so the bits are the same.

#include "core/cpu_backend.hpp"
#include "particles/strain_kernel.hpp"

#if AMORPHA_X86
#include "particles/screen_simd.hpp"
#endif

namespace amorpha::particles {

#if AMORPHA_X86
namespace {

/// The moments by diagonals: lane a of `w[k]` is W(a, a + k), indices modulo D. Lanes from D on
/// hold the next slot's data and are ignored.
template <std::size_t D>
class LaneMoments {
 public:
  [[AMORPHA_AVX2]] LaneMoments(const StrainKernel<Cpu, D>& kernel, int slot)
      : kernel_(kernel), slot_(slot) {}

  /// Adds the listed slots that are within reach, all in one periodic image.
  template <bool Shifted, bool Fixed>
  [[AMORPHA_AVX2]] void add(const int* first, const int* last, const Vector<D>& shift) {
    const double* positions = kernel_.searcher.positions.data;
    const double* displacements = kernel_.displacements.data;
    const Reach& reach = kernel_.searcher.reach;
    const __m256d own_position = load(positions, slot_);
    const __m256d own_displacement = load(displacements, slot_);
    const __m256d offset = _mm256_set_pd(0.0, shift[D - 1], shift[1], shift[0]);
    __m256d reach_squared = _mm256_set1_pd(reach.longest * reach.longest);
    for (; first != last; ++first) {
      __m256d bond = load(positions, *first) - own_position;
      if constexpr (Shifted) bond += offset;
      if constexpr (!Fixed) reach_squared = _mm256_set1_pd(reach.squared(slot_, *first));
      const __m256d once = rotated<1>(bond);
      const __m256d twice = rotated<2>(bond);
      __m256d square = _mm256_fmadd_pd(once, once, bond * bond);
      if constexpr (D == 3) square = _mm256_fmadd_pd(twice, twice, square);
      // Only lane 0 summed in the shared order. A mask, as a branch would often mispredict.
      const __m256d near =
          _mm256_cmp_pd(_mm256_permute4x64_pd(square, 0), reach_squared, _CMP_LT_OQ);
      const __m256d kept = _mm256_and_pd(near, bond);
      const __m256d w = _mm256_and_pd(near, load(displacements, *first) - own_displacement);
      count_ -= _mm256_castpd_si256(near);
      y0_ = _mm256_fmadd_pd(kept, bond, y0_);
      y1_ = _mm256_fmadd_pd(kept, once, y1_);
      w0_ = _mm256_fmadd_pd(w, bond, w0_);
      w1_ = _mm256_fmadd_pd(w, once, w1_);
      if constexpr (D == 3) w2_ = _mm256_fmadd_pd(w, twice, w2_);
      squares_ = _mm256_fmadd_pd(w, w, squares_);
    }
  }

  [[AMORPHA_AVX2]] void store(Moments<D>& moments) const {
    for (std::size_t a = 0; a < D; ++a) {
      const std::size_t b = (a + 1) % D;
      moments.y[a][a] = y0_[a];
      moments.y[std::max(a, b)][std::min(a, b)] = y1_[a];
      moments.w[a][a] = w0_[a];
      moments.w[a][b] = w1_[a];
      if constexpr (D == 3) moments.w[a][(a + 2) % D] = w2_[a];
      moments.squares[a] = squares_[a];
    }
    // The particle was listed as its own neighbour, which added only zeros.
    const int itself = kernel_.searcher.reach.squared(slot_, slot_) > 0.0 ? 1 : 0;
    moments.count = static_cast<int>(count_[0]) - itself;
  }

 private:
  [[AMORPHA_AVX2]] static __m256d load(const double* vectors, int slot) {
    return _mm256_loadu_pd(vectors + D * static_cast<std::size_t>(slot));
  }

  template <int Steps>
  [[AMORPHA_AVX2]] static __m256d rotated(__m256d v) {
    if constexpr (D == 2) return _mm256_permute_pd(v, 0b0101);
    return _mm256_permute4x64_pd(v, Steps == 1 ? _MM_SHUFFLE(3, 0, 2, 1) : _MM_SHUFFLE(3, 1, 0, 2));
  }

  const StrainKernel<Cpu, D>& kernel_;
  int slot_;
  __m256d y0_{}, y1_{}, w0_{}, w1_{}, w2_{}, squares_{};
  __m256i count_{};
};

/// Slots that go through each stage together. Separate short loops keep their values in
/// registers, and the fits of a batch overlap their long chains of divisions.
constexpr int batch_size = 16;
constexpr int list_length = 4096;

/// Lists a slot's screened candidates, itself among them. Lists none if a window wraps, the
/// bins are sparse or `list` would pass `list_end`.
template <class Screen, std::size_t D>
int* list_if_interior(const Searcher<Cpu, D>& searcher, int slot, int* list, const int* list_end) {
  const double radius = searcher.radius_of(slot);
  const std::array<Window, D> windows = searcher.windows_around(searcher.positions[slot], radius);
  bool is_interior = searcher.bucket_shift == 0;
  for (std::size_t a = 0; a < D; ++a) {
    is_interior &= windows[a].image == 0;
    is_interior &= windows[a].bin + windows[a].count <= searcher.grid.axes[a].bins;
  }
  if (!is_interior) return list;

  const int limit = screen_limit<D>(radius * searcher.steps_per_length);
  const std::uint32_t* coarse = searcher.coarse;
  const std::uint32_t probe = coarse[slot];
  const Window planes = D == 3 ? windows[D - 1] : Window{0, 0, 1};
  const Index row_stride = searcher.grid.axes[0].bins;
  const Index plane_stride = row_stride * searcher.grid.axes[1].bins;
  const std::int32_t* plane =
      searcher.starts + planes.bin * plane_stride + windows[1].bin * row_stride + windows[0].bin;
  int* listed = list;
  for (int z = 0; z < planes.count; ++z) {
    for (int y = 0; y < windows[1].count; ++y) {
      const std::int32_t* run = plane + z * plane_stride + y * row_stride;
      if (run[windows[0].count] - run[0] > list_end - listed) return list;
      listed = append_run<Screen>(coarse, run[0], run[windows[0].count], probe, limit, listed);
    }
  }
  return listed;
}

/// Handles any slot, a part of a run at a time.
template <class Screen, bool Fixed, std::size_t D>
void add_all_runs(const Searcher<Cpu, D>& searcher, int slot, LaneMoments<D>& sums) {
  constexpr int part = 512;
  const Vector<D> x = searcher.positions[slot];
  const double radius = searcher.radius_of(slot);
  const int limit = screen_limit<D>(radius * searcher.steps_per_length);
  std::array<int, part + screen_width> list;
  const auto add_run = [&](int begin, int end, const Image<D>& image) {
    const Vector<D> shift = image.is_home() ? Vector<D>{} : searcher.shift_of(image);
    const std::uint32_t probe = coarse_position(x - shift, searcher.steps_per_length);
    for (; begin < end; begin += part) {
      const int* listed = append_run<Screen>(searcher.coarse, begin, std::min(end, begin + part),
                                             probe, limit, list.data());
      sums.template add<true, Fixed>(list.data(), listed, shift);
    }
  };
  searcher.for_each_run(searcher.windows_around(x, radius), add_run);
}

/// The results land in shuffled rows; a batch's search is long enough to hide fetching them.
template <std::size_t D>
void prefetch_results(const StrainKernel<Cpu, D>& kernel, int slot) {
  const auto row = static_cast<std::size_t>(std::max(kernel.result_rows[slot], 0));
  prefetch(kernel.d2min + row);
  prefetch(kernel.gradient + row * D * D);
  prefetch(kernel.gradient + row * D * D + (D * D - 1));
  prefetch(kernel.neighbors + row);
}

template <class Screen, bool Fixed, std::size_t D>
void fit_batches(const StrainKernel<Cpu, D>& kernel, Index begin, Index end, Findings* findings) {
  std::array<int, list_length + screen_width> list;
  std::array<int*, batch_size + 1> bounds{list.data()};
  std::array<Moments<D>, batch_size> moments;
  for (auto first = static_cast<int>(begin); first < end; first += batch_size) {
    const int count = std::min(batch_size, static_cast<int>(end) - first);
    for (int k = 0; k < count; ++k) {
      prefetch_results(kernel, first + k);
      bounds[k + 1] =
          list_if_interior<Screen>(kernel.searcher, first + k, bounds[k], &list[list_length]);
    }
    for (int k = 0; k < count; ++k) {
      if (bounds[k + 1] == bounds[k]) continue;
      LaneMoments<D> sums(kernel, first + k);
      sums.template add<false, Fixed>(bounds[k], bounds[k + 1], {});
      sums.store(moments[k]);
    }
    for (int k = 0; k < count; ++k) {
      if (bounds[k + 1] != bounds[k]) continue;
      LaneMoments<D> sums(kernel, first + k);
      add_all_runs<Screen, Fixed>(kernel.searcher, first + k, sums);
      sums.store(moments[k]);
    }
    for (int k = 0; k < count; ++k) {
      const AffineFit<D> fit = kernel.fit_plain(first + k, moments[k]);
      if (fit.valid) kernel.store(first + k, fit, moments[k].count);
      findings[first + k] = fit.valid ? 0 : needs_care;
    }
  }
}

template <class Screen, std::size_t D>
void fit_chunk(const StrainKernel<Cpu, D>& kernel, Index begin, Index end, Findings* findings) {
  if (kernel.searcher.reach.is_fixed()) {
    fit_batches<Screen, true>(kernel, begin, end, findings);
  } else {
    fit_batches<Screen, false>(kernel, begin, end, findings);
  }
}

template <std::size_t D>
[[AMORPHA_AVX2, gnu::flatten]] void fit_chunk_avx2(StrainKernel<Cpu, D> kernel, Index begin,
                                                   Index end, Findings* findings) {
  fit_chunk<Avx2Screen>(kernel, begin, end, findings);
}

template <std::size_t D>
[[AMORPHA_AVX512, gnu::flatten]] void fit_chunk_avx512(StrainKernel<Cpu, D> kernel, Index begin,
                                                       Index end, Findings* findings) {
  fit_chunk<Avx512Screen>(kernel, begin, end, findings);
}

}  // namespace
#endif

namespace {

template <std::size_t D>
void fit_with_best_simd(Cpu backend, const StrainKernel<Cpu, D>& kernel, Index n,
                        Findings* findings) {
#if AMORPHA_X86
  if (simd_level() >= Simd::avx2) {
    const auto fit = simd_level() == Simd::avx512 ? fit_chunk_avx512<D> : fit_chunk_avx2<D>;
    for_each_chunk(backend, n, 4 * search_chunk,
                   [&](Index begin, Index end) { fit(kernel, begin, end, findings); });
    return;
  }
#endif
  fit_plain_particles<Cpu, D>(backend, kernel, n, findings);
}

}  // namespace

void fit_plain_particles(Cpu backend, const StrainKernel<Cpu, 2>& kernel, Index n,
                         Findings* findings) {
  fit_with_best_simd(backend, kernel, n, findings);
}

void fit_plain_particles(Cpu backend, const StrainKernel<Cpu, 3>& kernel, Index n,
                         Findings* findings) {
  fit_with_best_simd(backend, kernel, n, findings);
}

}  // namespace amorpha::particles
