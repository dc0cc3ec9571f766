#pragma once

// The screen of screen.hpp with AVX2 and AVX-512, giving a list of slots instead of a mask.

#include <immintrin.h>

#include <array>

#include "core/simd.hpp"
#include "particles/screen.hpp"

namespace amorpha::particles {

inline constexpr int screen_width = 16;

/// For each 8-bit mask, the places of its set bits, one per byte.
inline constexpr std::array<std::uint64_t, 256> set_bit_places = [] {
  std::array<std::uint64_t, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (unsigned bit = 8; bit-- > 0;) {
      if ((mask >> bit & 1U) != 0) table[mask] = table[mask] << 8U | bit;
    }
  }
  return table;
}();

/// In both screens, `test` gives a bit for each of 16 slots that passes. `append` lists those, and
/// returns the new end of the list; it may write 16 entries past the old one.
struct Avx2Screen {
  [[AMORPHA_AVX2]] static unsigned test(const std::uint32_t* coarse, std::uint32_t probe,
                                        int limit) {
    unsigned passed = 0;
    for (unsigned half = 0; half < screen_width; half += 8) {
      const __m256i words = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(coarse + half));
      const __m256i biased =
          _mm256_add_epi32(words, _mm256_set1_epi32(static_cast<int>(digit_bias - probe)));
      const __m256i steps = _mm256_abs_epi8(biased ^ _mm256_set1_epi8(-128));
      // The second factor is read as signed, so 128 must not reach it.
      const __m256i capped = _mm256_min_epu8(steps, _mm256_set1_epi8(127));
      const __m256i squares =
          _mm256_madd_epi16(_mm256_maddubs_epi16(capped, capped), _mm256_set1_epi16(1));
      const __m256i near = _mm256_cmpgt_epi32(_mm256_set1_epi32(limit), squares);
      passed |= static_cast<unsigned>(_mm256_movemask_ps(_mm256_castsi256_ps(near))) << half;
    }
    return passed;
  }

  [[AMORPHA_AVX2]] static int* append(int first, unsigned passed, int* list) {
    const __m128i low =
        _mm_cvtsi64_si128(static_cast<std::int64_t>(set_bit_places[passed & 0xFFU]));
    const __m128i high = _mm_cvtsi64_si128(static_cast<std::int64_t>(set_bit_places[passed >> 8U]));
    const __m256i firsts = _mm256_set1_epi32(first);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(list),
                        _mm256_add_epi32(_mm256_cvtepu8_epi32(low), firsts));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(list + __builtin_popcount(passed & 0xFFU)),
                        _mm256_add_epi32(_mm256_cvtepu8_epi32(high | _mm_set1_epi8(8)), firsts));
    return list + __builtin_popcount(passed);
  }
};

struct Avx512Screen {
  [[AMORPHA_AVX512]] static unsigned test(const std::uint32_t* coarse, std::uint32_t probe,
                                          int limit) {
    const __m512i biased = _mm512_add_epi32(
        _mm512_loadu_si512(coarse), _mm512_set1_epi32(static_cast<int>(digit_bias - probe)));
    const __m512i steps = _mm512_abs_epi8(biased ^ _mm512_set1_epi8(-128));
    const __m512i capped = _mm512_min_epu8(steps, _mm512_set1_epi8(127));
    const __m512i squares =
        _mm512_madd_epi16(_mm512_maddubs_epi16(capped, capped), _mm512_set1_epi16(1));
    return _mm512_cmplt_epi32_mask(squares, _mm512_set1_epi32(limit));
  }

  [[AMORPHA_AVX512]] static int* append(int first, unsigned passed, int* list) {
    const __m512i places = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    const __m512i slots = _mm512_add_epi32(places, _mm512_set1_epi32(first));
    _mm512_storeu_si512(list,
                        _mm512_mask_compress_epi32(slots, static_cast<__mmask16>(passed), slots));
    return list + __builtin_popcount(passed);
  }
};

/// Calls `visit(first, passed)` for each 16 of the slots from `begin` to `end`.
template <class Screen, class Visit>
void screen_run(const std::uint32_t* coarse, int begin, int end, std::uint32_t probe, int limit,
                Visit visit) {
  for (; end - begin > screen_width; begin += screen_width)
    visit(begin, Screen::test(coarse + begin, probe, limit));
  visit(begin, Screen::test(coarse + begin, probe, limit) & ((1U << (end - begin)) - 1U));
}

/// Lists those that pass.
template <class Screen>
int* append_run(const std::uint32_t* coarse, int begin, int end, std::uint32_t probe, int limit,
                int* list) {
  screen_run<Screen>(coarse, begin, end, probe, limit, [&](int first, unsigned passed) {
    list = Screen::append(first, passed, list);
  });
  return list;
}

}  // namespace amorpha::particles
