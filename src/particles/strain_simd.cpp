// The plain moments with AVX2 or AVX-512. Candidates are screened sixteen at a time into a short
// list, and each bond is then summed with one axis in each lane. Every sum takes the same terms in
// the same order as in StrainKernel::plain_moments, so the bits are the same.

#include "core/cpu_backend.hpp"
#include "particles/strain_kernel.hpp"

#if AMORPHA_X86
#include <immintrin.h>
#endif

namespace amorpha::particles {

#if AMORPHA_X86
namespace {

constexpr int screen_width = 16;

/// For each 8-bit mask, the places of its set bits, one per byte.
constexpr std::array<std::uint64_t, 256> set_bit_places = [] {
  std::array<std::uint64_t, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (unsigned bit = 8; bit-- > 0;) {
      if ((mask >> bit & 1U) != 0) table[mask] = table[mask] << 8U | bit;
    }
  }
  return table;
}();

/// Both screens append those of the 16 slots from `first` that are in `wanted` and pass, and
/// return the new end of the list. They may write 16 entries past the old one.
struct Avx2Screen {
  [[AMORPHA_AVX2]] static int* append(const std::uint32_t* coarse, int first, unsigned wanted,
                                      std::uint32_t probe, int limit, int* list) {
    for (int half = first; half < first + screen_width; half += 8, wanted >>= 8U) {
      const __m256i words = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(coarse + half));
      const __m256i steps =
          _mm256_abs_epi8(_mm256_sub_epi8(words, _mm256_set1_epi32(static_cast<int>(probe))));
      // The second factor is read as signed, so 128 must not reach it.
      const __m256i capped = _mm256_min_epu8(steps, _mm256_set1_epi8(127));
      const __m256i squares =
          _mm256_madd_epi16(_mm256_maddubs_epi16(capped, capped), _mm256_set1_epi16(1));
      const __m256i near = _mm256_cmpgt_epi32(_mm256_set1_epi32(limit), squares);
      const unsigned passed =
          static_cast<unsigned>(_mm256_movemask_ps(_mm256_castsi256_ps(near))) & wanted;
      const __m256i places = _mm256_cvtepu8_epi32(
          _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&set_bit_places[passed])));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(list),
                          _mm256_add_epi32(places, _mm256_set1_epi32(half)));
      list += __builtin_popcount(passed);
    }
    return list;
  }
};

struct Avx512Screen {
  [[AMORPHA_AVX512]] static int* append(const std::uint32_t* coarse, int first, unsigned wanted,
                                        std::uint32_t probe, int limit, int* list) {
    const __m512i steps = _mm512_abs_epi8(_mm512_sub_epi8(
        _mm512_loadu_si512(coarse + first), _mm512_set1_epi32(static_cast<int>(probe))));
    const __m512i capped = _mm512_min_epu8(steps, _mm512_set1_epi8(127));
    const __m512i squares =
        _mm512_madd_epi16(_mm512_maddubs_epi16(capped, capped), _mm512_set1_epi16(1));
    const __mmask16 passed = _mm512_mask_cmplt_epi32_mask(static_cast<__mmask16>(wanted), squares,
                                                          _mm512_set1_epi32(limit));
    const __m512i places = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    _mm512_storeu_si512(list, _mm512_maskz_compress_epi32(
                                  passed, _mm512_add_epi32(places, _mm512_set1_epi32(first))));
    return list + __builtin_popcount(passed);
  }
};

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

  [[AMORPHA_AVX2]] Moments<D> total() const {
    Moments<D> moments;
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
    return moments;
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

template <class Screen, bool Fixed, std::size_t D>
Moments<D> moments_of(const StrainKernel<Cpu, D>& kernel, int slot) {
  constexpr int list_length = 512;
  const Searcher<Cpu, D>& searcher = kernel.searcher;
  const Vector<D> x = searcher.positions[slot];
  const double radius = searcher.radius_of(slot);
  const int limit = screen_limit<D>(radius * searcher.steps_per_length);
  const std::uint32_t* coarse = searcher.coarse;
  const std::uint32_t home_probe = coarse[slot];

  LaneMoments<D> sums(kernel, slot);
  std::array<int, list_length + screen_width>
      list;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  int* listed = list.data();
  const auto drain = [&]<bool Shifted>(std::bool_constant<Shifted>, const Vector<D>& shift) {
    sums.template add<Shifted, Fixed>(list.data(), listed, shift);
    listed = list.data();
  };
  const auto scan = [&](int begin, int end, std::uint32_t probe, auto shifted,
                        const Vector<D>& shift) {
    do {
      const unsigned wanted = (1U << std::min(end - begin, screen_width)) - 1U;
      listed = Screen::append(coarse, begin, wanted, probe, limit, listed);
      if (listed > list.data() + list_length) drain(shifted, shift);
      begin += screen_width;
    } while (begin < end);
  };
  searcher.for_each_run(searcher.windows_around(x, radius),
                        [&](int begin, int end, const Image<D>& image) {
                          if (image.is_home()) [[likely]] {
                            scan(begin, end, home_probe, std::false_type{}, {});
                            return;
                          }
                          const Vector<D> shift = searcher.shift_of(image);
                          drain(std::false_type{}, {});
                          scan(begin, end, coarse_position(x - shift, searcher.steps_per_length),
                               std::true_type{}, shift);
                          drain(std::true_type{}, shift);
                        });
  drain(std::false_type{}, {});
  return sums.total();
}

template <class Screen, std::size_t D>
void fit_chunk(const StrainKernel<Cpu, D>& kernel, Index begin, Index end, bool* needs_care) {
  const bool is_fixed = kernel.searcher.reach.is_fixed();
  for (auto slot = static_cast<int>(begin); slot < end; ++slot) {
    // The results land in shuffled rows; the search is long enough to hide fetching their lines.
    const auto row = static_cast<std::size_t>(std::max(kernel.result_rows[slot], 0));
    __builtin_prefetch(kernel.d2min + row, 1);
    __builtin_prefetch(kernel.gradient + row * D * D, 1);
    __builtin_prefetch(kernel.gradient + row * D * D + (D * D - 1), 1);
    __builtin_prefetch(kernel.neighbors + row, 1);
    __builtin_prefetch(kernel.valid + row, 1);
    const Moments<D> moments =
        is_fixed ? moments_of<Screen, true>(kernel, slot) : moments_of<Screen, false>(kernel, slot);
    const AffineFit<D> fit = kernel.fit_plain(slot, moments);
    if (fit.valid) kernel.store(slot, fit, moments.count);
    needs_care[slot] = !fit.valid;
  }
}

template <std::size_t D>
[[AMORPHA_AVX2, gnu::flatten]] void fit_chunk_avx2(StrainKernel<Cpu, D> kernel, Index begin,
                                                   Index end, bool* needs_care) {
  fit_chunk<Avx2Screen>(kernel, begin, end, needs_care);
}

template <std::size_t D>
[[AMORPHA_AVX512, gnu::flatten]] void fit_chunk_avx512(StrainKernel<Cpu, D> kernel, Index begin,
                                                       Index end, bool* needs_care) {
  fit_chunk<Avx512Screen>(kernel, begin, end, needs_care);
}

}  // namespace
#endif

namespace {

template <std::size_t D>
void fit_with_best_simd(Cpu backend, const StrainKernel<Cpu, D>& kernel, Index n,
                        bool* needs_care) {
#if AMORPHA_X86
  if (simd_level() >= Simd::avx2) {
    const auto fit = simd_level() == Simd::avx512 ? fit_chunk_avx512<D> : fit_chunk_avx2<D>;
    for_each_chunk(backend, n, 4 * search_chunk,
                   [&](Index begin, Index end) { fit(kernel, begin, end, needs_care); });
    return;
  }
#endif
  fit_plain_particles<Cpu, D>(backend, kernel, n, needs_care);
}

}  // namespace

void fit_plain_particles(Cpu backend, const StrainKernel<Cpu, 2>& kernel, Index n,
                         bool* needs_care) {
  fit_with_best_simd(backend, kernel, n, needs_care);
}

void fit_plain_particles(Cpu backend, const StrainKernel<Cpu, 3>& kernel, Index n,
                         bool* needs_care) {
  fit_with_best_simd(backend, kernel, n, needs_care);
}

}  // namespace amorpha::particles
