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

/// Both screens append those of the 16 slots from `first` that are in `wanted` and pass, and
/// return the new end of the list. They may write 16 entries past the old one.
struct Avx2Screen {
  [[AMORPHA_AVX2]] static int* append(const std::uint32_t* coarse, int first, unsigned wanted,
                                      std::uint32_t probe, int limit, int* list) {
    for (int half = first; half < first + screen_width; half += 8, wanted >>= 8U) {
      const __m256i words = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(coarse + half));
      const __m256i biased =
          _mm256_add_epi32(words, _mm256_set1_epi32(static_cast<int>(digit_bias - probe)));
      const __m256i steps = _mm256_abs_epi8(biased ^ _mm256_set1_epi8(-128));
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
    const __m512i biased =
        _mm512_add_epi32(_mm512_loadu_si512(coarse + first),
                         _mm512_set1_epi32(static_cast<int>(digit_bias - probe)));
    const __m512i steps = _mm512_abs_epi8(biased ^ _mm512_set1_epi8(-128));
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

/// The same for the slots from `begin` to `end`.
template <class Screen>
int* append_run(const std::uint32_t* coarse, int begin, int end, std::uint32_t probe, int limit,
                int* list) {
  for (; end - begin > screen_width; begin += screen_width) {
    list = Screen::append(coarse, begin, 0xFFFFU, probe, limit, list);
  }
  return Screen::append(coarse, begin, (1U << (end - begin)) - 1U, probe, limit, list);
}

}  // namespace amorpha::particles
