#pragma once

// Finds all words of a text first, so that reading one need not wait for the end of the last.

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/simd.hpp"
#include "io/text.hpp"

#if AMORPHA_X86
#include <emmintrin.h>
#endif

namespace amorpha::io {

class WordStarts {
 public:
  /// The text ends with a line feed. False unless each line has so many words, none of them quoted.
  bool find(std::string_view text, std::size_t columns) {
    stride_ = columns + 1;
    rows_ = 0;
    std::size_t count = 0;
    std::uint64_t quotes = 0;
    std::uint64_t follows_gap = 1;
    starts_.resize(text.size() / 4 + 2 * block);
    for (std::size_t first = 0; first < text.size(); first += block) {
      const Marks marks = marks_in(text.substr(first));
      const std::uint64_t gaps = marks.gaps | marks.feeds;
      std::uint64_t starts = (~gaps & (gaps << 1U | follows_gap)) | marks.feeds;
      follows_gap = gaps >> 63U;
      quotes |= marks.quotes;
      rows_ += std::popcount(marks.feeds);
      if (starts_.size() < count + block) starts_.resize(2 * starts_.size());
      std::uint32_t* next = &starts_[count];
      count += std::popcount(starts);
      // Writing a few too many spares a branch that depends on the text.
      for (; starts != 0; next += 8) {
        for (int k = 0; k < 8; ++k, starts &= starts - 1)
          next[k] = static_cast<std::uint32_t>(first + std::countr_zero(starts));
      }
    }
    bool fits = quotes == 0 && count == rows_ * stride_;
    for (std::size_t row = 0; row < rows_ && fits; ++row) fits = text[at(row, columns)] == '\n';
    return fits;
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t at(std::size_t row, std::size_t column) const {
    return starts_[row * stride_ + column];
  }

 private:
  static constexpr std::size_t block = 64;

  /// A bit for each byte of a block.
  struct Marks {
    std::uint64_t gaps = 0;
    std::uint64_t feeds = 0;
    std::uint64_t quotes = 0;
  };

  /// Past the text's end are gaps.
  static Marks marks_in(std::string_view text) {
    Marks marks;
#if AMORPHA_X86
    if (text.size() >= block) {
      for (std::size_t k = 0; k < block; k += 16) {
        const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&text[k]));
        const auto is = [&](char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); };
        const auto bits = [&](__m128i flags) {
          return std::uint64_t{static_cast<std::uint32_t>(_mm_movemask_epi8(flags))} << k;
        };
        marks.gaps |= bits(is(' ') | is('\t') | is('\r'));
        marks.feeds |= bits(is('\n'));
        marks.quotes |= bits(is('"'));
      }
      return marks;
    }
#endif
    for (std::size_t k = 0; k < block; ++k) {
      const char c = k < text.size() ? text[k] : ' ';
      marks.gaps |= std::uint64_t{is_gap(c)} << k;
      marks.feeds |= std::uint64_t{c == '\n'} << k;
      marks.quotes |= std::uint64_t{c == '"'} << k;
    }
    return marks;
  }

  std::vector<std::uint32_t> starts_;  ///< Of the words and line feeds.
  std::size_t stride_ = 0;
  std::size_t rows_ = 0;
};

}  // namespace amorpha::io
