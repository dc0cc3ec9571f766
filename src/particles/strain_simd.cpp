// The plain fits with AVX2 or AVX-512. Eight slots go through each stage together, one in each
// lane: their candidates are listed, or were kept, then summed, then solved. Every sum takes the
// same terms in the same order as in StrainKernel::plain_moments, so the bits are the same.

#include "core/cpu_backend.hpp"
#include "particles/strain_kernel.hpp"

#if AMORPHA_X86
#include "particles/candidate_lists.hpp"
#endif

namespace amorpha::particles {

#if AMORPHA_X86
namespace {

/// What tells a neighbour from another candidate.
enum class Test : std::uint8_t { none, fixed, by_pair };

/// By Image::code.
using ShiftTable = std::array<Vector<4>, 64>;
using ByLane = std::array<double, group_size>;

template <std::size_t D>
struct GroupSums {
  std::array<std::array<ByLane, D>, D> y, w;
  std::array<ByLane, D> squares;
  ByLane count;
};

template <std::size_t D>
struct GroupFits {
  std::array<std::array<ByLane, D>, D> gradient;
  ByLane d2min;
  ByLane is_plain;  ///< 1 or 0.
};

/// Written so that compilers vectorise it.
template <std::size_t D>
void fit_group(const StrainKernel<Cpu, D>& kernel, const GroupSums<D>& __restrict sums,
               GroupFits<D>& __restrict fits) {
  const StrainKernel<Cpu, D> local = kernel;
  for (int lane = 0; lane < group_size; ++lane) {
    Moments<D> moments;
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t b = 0; b < D; ++b) {
        moments.y[a][b] = sums.y[a][b][lane];
        moments.w[a][b] = sums.w[a][b][lane];
      }
      moments.squares[a] = sums.squares[a][lane];
    }
    moments.count = static_cast<int>(sums.count[lane]);
    const AffineFit<D> fit = local.fit_plain(moments);
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t b = 0; b < D; ++b) fits.gradient[a][b][lane] = fit.gradient[a][b];
    }
    fits.d2min[lane] = fit.d2min;
    fits.is_plain[lane] = fit.valid ? 1.0 : 0.0;
  }
}

// NOLINTBEGIN(*-avoid-c-arrays, readability-duplicate-include): std::array drops their alignment.
namespace avx2 {

struct Lanes {
  using Pack = __m256d;
  using Screen = Avx2Screen;
  static constexpr int width = 4;

  struct Axes {
    Pack axes[3];
  };

  [[AMORPHA_AVX2]] static Pack fma(Pack a, Pack b, Pack c) { return _mm256_fmadd_pd(a, b, c); }
  [[AMORPHA_AVX2]] static void store(Pack values, double* to) { _mm256_storeu_pd(to, values); }

  /// The first three numbers of each lane's record. Whole loads and a transposition are several
  /// times quicker than the gather instruction.
  template <std::size_t Record, class Place>
  [[AMORPHA_AVX2]] static Axes gather(const double* records, const Place* places, Index stride) {
    Pack rows[width];
    for (int lane = 0; lane < width; ++lane) {
      rows[lane] =
          _mm256_loadu_pd(records + Record * static_cast<std::size_t>(places[lane * stride]));
    }
    const Pack xz01 = _mm256_unpacklo_pd(rows[0], rows[1]);
    const Pack xz23 = _mm256_unpacklo_pd(rows[2], rows[3]);
    return {{_mm256_permute2f128_pd(xz01, xz23, 0x20),
             _mm256_permute2f128_pd(_mm256_unpackhi_pd(rows[0], rows[1]),
                                    _mm256_unpackhi_pd(rows[2], rows[3]), 0x20),
             _mm256_permute2f128_pd(xz01, xz23, 0x31)}};
  }
};

#define AMORPHA_LANES AMORPHA_AVX2
#include "particles/strain_lanes.inc"
#undef AMORPHA_LANES

}  // namespace avx2

namespace avx512 {

struct Lanes {
  using Pack = __m512d;
  using Screen = Avx512Screen;
  static constexpr int width = 8;

  struct Axes {
    Pack axes[3];
  };

  [[AMORPHA_AVX512]] static Pack fma(Pack a, Pack b, Pack c) { return _mm512_fmadd_pd(a, b, c); }
  [[AMORPHA_AVX512]] static void store(Pack values, double* to) { _mm512_storeu_pd(to, values); }

  template <std::size_t Record, class Place>
  [[AMORPHA_AVX512]] static Axes gather(const double* records, const Place* places, Index stride) {
    Pack pairs[width / 2];
    for (int lane = 0; lane < width; lane += 2) {
      const double* low = records + Record * static_cast<std::size_t>(places[lane * stride]);
      const double* high = records + Record * static_cast<std::size_t>(places[(lane + 1) * stride]);
      pairs[lane / 2] = _mm512_mask_broadcast_f64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(low)),
                                                    0xF0, _mm256_loadu_pd(high));
    }
    const __m512i xy = _mm512_setr_epi64(0, 4, 8, 12, 1, 5, 9, 13);
    const __m512i zz = _mm512_setr_epi64(2, 6, 10, 14, 2, 6, 10, 14);
    const __m512i lows = _mm512_setr_epi64(0, 1, 2, 3, 8, 9, 10, 11);
    const __m512i highs = _mm512_setr_epi64(4, 5, 6, 7, 12, 13, 14, 15);
    const Pack first = _mm512_permutex2var_pd(pairs[0], xy, pairs[1]);
    const Pack second = _mm512_permutex2var_pd(pairs[2], xy, pairs[3]);
    return {{_mm512_permutex2var_pd(first, lows, second),
             _mm512_permutex2var_pd(first, highs, second),
             _mm512_mask_blend_pd(0xF0, _mm512_permutex2var_pd(pairs[0], zz, pairs[1]),
                                  _mm512_permutex2var_pd(pairs[2], zz, pairs[3]))}};
  }
};

#define AMORPHA_LANES AMORPHA_AVX512
#include "particles/strain_lanes.inc"
#undef AMORPHA_LANES

}  // namespace avx512
// NOLINTEND(*-avoid-c-arrays, readability-duplicate-include)

/// The results land in shuffled rows; a group's sums take long enough to hide fetching them.
template <std::size_t D>
void prefetch_results(const StrainKernel<Cpu, D>& kernel, int slot) {
  const auto row = static_cast<std::size_t>(std::max(kernel.result_rows[slot], 0));
  prefetch(kernel.d2min + row);
  prefetch(kernel.gradient + row * D * D);
  prefetch(kernel.gradient + row * D * D + (D * D - 1));
  prefetch(kernel.neighbors + row);
}

/// A slot whose bonds are not all listed gets a negative count.
template <class Instructions, std::size_t D>
void sum_group(const StrainKernel<Cpu, D>& kernel, const ShiftTable& shifts, CandidateLists& lists,
               Group& group, GroupSums<D>& sums) {
  if (const BondLists& kept = kernel.kept; kept.starts != nullptr) {
    const Index start = kept.starts[group.slots[0] / group_size];
    group.others = kept.others + start;
    group.images = kept.images + start;
    group.lane_stride = 1;
    group.step_stride = group_size;
    std::ranges::transform(group.slots, group.lengths.begin(),
                           [&](int slot) { return kept.counts[slot]; });
    group.wraps = std::ranges::any_of(group.slots, [&](int slot) { return kept.wraps[slot]; });
    return Instructions::template sum<Test::none>(kernel, group, shifts, sums);
  }
  const Reach& reach = kernel.searcher.reach;
  Instructions::search(kernel.searcher, lists, group);
  if (reach.is_fixed()) {
    Instructions::template sum<Test::fixed>(kernel, group, shifts, sums);
  } else {
    Instructions::template sum<Test::by_pair>(kernel, group, shifts, sums);
  }
  for (int lane = 0; lane < group_size; ++lane) {
    if (!group.has_codes[lane]) sums.count[lane] = -1.0;
  }
}

template <class Instructions, std::size_t D>
void fit_groups(const StrainKernel<Cpu, D> kernel, const ShiftTable& shifts, Index begin, Index end,
                Findings* findings) {
  CandidateLists lists;
  Group group{};
  GroupSums<D> sums{};
  GroupFits<D> fits{};
  for (Index first = begin; first < end; first += group_size) {
    for (int lane = 0; lane < group_size; ++lane) {
      group.slots[lane] = static_cast<int>(std::min(first + lane, end - 1));
      prefetch_results(kernel, group.slots[lane]);
    }
    sum_group<Instructions>(kernel, shifts, lists, group, sums);
    Instructions::fit(kernel, sums, fits);
    for (int lane = 0; lane < group_size; ++lane) {
      const int slot = group.slots[lane];
      const bool is_done = fits.is_plain[lane] != 0.0 && kernel.may_be_plain(slot);
      findings[slot] = is_done ? 0 : needs_care;
      if (!is_done) continue;
      AffineFit<D> fit{.d2min = fits.d2min[lane], .valid = true};
      for (std::size_t a = 0; a < D; ++a) {
        for (std::size_t b = 0; b < D; ++b) fit.gradient[a][b] = fits.gradient[a][b][lane];
      }
      kernel.store(slot, fit, static_cast<int>(sums.count[lane]));
    }
  }
}

}  // namespace
#endif

namespace {

template <std::size_t D>
void fit_with_best_simd(Cpu backend, const StrainKernel<Cpu, D>& kernel, Index n,
                        Findings* findings) {
#if AMORPHA_X86
  if (simd_level() >= Simd::avx2) {
    ShiftTable shifts{};
    for (std::uint32_t code = 0; code < shifts.size(); ++code) {
      std::ranges::copy(kernel.searcher.shift_of(Image<D>::of_code(code)), shifts[code].begin());
    }
    const auto fit = simd_level() == Simd::avx512 ? fit_groups<avx512::Instructions, D>
                                                  : fit_groups<avx2::Instructions, D>;
    for_each_chunk(backend, n, 4 * search_chunk,
                   [&](Index begin, Index end) { fit(kernel, shifts, begin, end, findings); });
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
