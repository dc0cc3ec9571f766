#pragma once

// A circular string of packed bits. Its words go on round the circle for another 128 bits or more,
// so that a window at any position is a plain read.

#include <amorpha/core/config.hpp>
#include <cstdint>

#include "core/bits.hpp"

namespace amorpha::evolve {

using Word = std::uint64_t;

/// The lowest `count` bits of a word, or all. `count` is not negative.
AMORPHA_HD inline Word first_bits(Word word, int count) {
  return count < 64 ? word & ((Word{1} << count) - 1) : word;
}

/// 128 consecutive bits, the first being the lowest.
struct Window {
  Word low;
  Word high;

  /// The 64 that start at `offset` < 64.
  [[nodiscard]] AMORPHA_HD Word from(int offset) const {
    return (low >> offset) | (high << 1 << (63 - offset));
  }
};

/// An even number, so that strands in a row can be copied 16 bytes at a time.
AMORPHA_HD inline int words_for(int length) { return ((length - 1) / 64 + 4) & ~1; }

struct Strand {
  const Word* words;
  int length;

  /// For a position within a few turns of the circle.
  [[nodiscard]] AMORPHA_HD int wrapped(int position) const {
    while (position < 0) position += length;
    while (position >= length) position -= length;
    return position;
  }

  [[nodiscard]] AMORPHA_HD Window at(int position) const {
    const auto start = static_cast<unsigned>(wrapped(position));
    const Word* near = words + start / 64;
    const auto offset = static_cast<int>(start % 64);
    return {Window{near[0], near[1]}.from(offset), Window{near[1], near[2]}.from(offset)};
  }
};

/// Fills the words after the first `length` bits, whatever they held.
AMORPHA_HD inline void close_circle(Word* words, int length) {
  const int last = length / 64;
  words[last] = first_bits(words[last], length % 64);
  for (int word = last + 1; word < words_for(length); ++word) words[word] = 0;
  for (int bit = length; bit < 64 * words_for(length);) {
    const int room = 64 - bit % 64;
    const int count = room < length ? room : length;
    const int source = bit % length;
    const Word bits = Window{words[source / 64], words[source / 64 + 1]}.from(source % 64);
    words[bit / 64] |= first_bits(bits, count) << (bit % 64);
    bit += count;
  }
}

AMORPHA_HD inline void flip(Word* words, int length, int position) {
  for (int bit = position; bit < 64 * words_for(length); bit += length) {
    words[bit / 64] ^= Word{1} << (bit % 64);
  }
}

}  // namespace amorpha::evolve
