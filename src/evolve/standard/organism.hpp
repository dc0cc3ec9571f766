#pragma once

// A genome with its RNAs, genes and score, as it lies in an arena. Only strand 0 is stored, and
// strand 1 is read from it. Positions are along each feature's own strand.

#include <amorpha/evolve/genome.hpp>
#include <array>
#include <span>

#include "evolve/strand.hpp"

namespace amorpha::evolve::standard {

AMORPHA_HD inline Word reverse_complement(Word word) {
#ifdef __CUDA_ARCH__
  return ~__brevll(word);
#else
  word = __builtin_bswap64(word);
  word = ((word >> 4) & 0x0F0F0F0F0F0F0F0F) | ((word & 0x0F0F0F0F0F0F0F0F) << 4);
  word = ((word >> 2) & 0x3333333333333333) | ((word & 0x3333333333333333) << 2);
  return ~(((word >> 1) & 0x5555555555555555) | ((word & 0x5555555555555555) << 1));
#endif
}

/// Strand 0 or 1. The choice is a value, so that a warp reads both without parting.
struct EitherStrand {
  Strand leading;
  int strand;
  int length = leading.length;

  [[nodiscard]] AMORPHA_HD int wrapped(int position) const { return leading.wrapped(position); }
  [[nodiscard]] AMORPHA_HD Window at(int position) const {
    const Window window = leading.at(strand == 0 ? position : length - 128 - position);
    if (strand == 0) return window;
    return {reverse_complement(window.high), reverse_complement(window.low)};
  }
};

/// In one word, as a long genome has more of these than of anything else.
class alignas(8) Transcription {
 public:
  Transcription() = default;
  AMORPHA_HD Transcription(int position, int length, int fifths, bool is_coding)
      : place_(2 * position + (is_coding ? 1 : 0)), size_(8U * (length + 1) + fifths) {}

  /// The start of the transcript, just after its promoter.
  [[nodiscard]] AMORPHA_HD int position() const { return place_ >> 1; }
  /// −1 if the strand has no terminator.
  [[nodiscard]] AMORPHA_HD int length() const { return static_cast<int>(size_ >> 3) - 1; }
  /// The expression level, in fifths of the full one.
  [[nodiscard]] AMORPHA_HD int fifths() const { return static_cast<int>(size_ & 7); }
  [[nodiscard]] AMORPHA_HD bool is_coding() const { return (place_ & 1) != 0; }

  AMORPHA_HD void move(int shift) { place_ += 2 * shift; }

 private:
  std::int32_t place_;
  std::uint32_t size_;
};
static_assert(max_genome_size + 100 < 1 << 29,
              "a length, or a position within two turns, must fit");

struct Gene {
  std::int32_t start;
  std::int32_t codons;
  std::int32_t fifths;  ///< Its concentration, which as an integer does not depend on any order.
  std::int32_t functional;
  double m;
  double w;
  double h;

  [[nodiscard]] AMORPHA_HD int position() const { return start; }
  AMORPHA_HD void move(int shift) { start += shift; }
};

/// An organism's RNAs or genes: those of strand 0 and then those of strand 1, each by position.
template <class Feature>
struct Features {
  Feature* all;
  int leading;
  int count;

  [[nodiscard]] AMORPHA_HD std::span<Feature> on(int strand) const {
    return {all + (strand == 0 ? 0 : leading),
            static_cast<std::size_t>(strand == 0 ? leading : count - leading)};
  }
};

/// The number and the mean length of coding RNAs, other RNAs, functional genes and other genes.
struct Census {
  std::array<std::int32_t, 4> counts;
  std::array<double, 4> mean_lengths;
};

/// In the order of evolve::Outside.
using BitsOutside = std::array<std::int32_t, 8>;

inline constexpr std::int32_t no_heir = -1;

/// The cells with copies of one organism share it. Its genes and then its RNAs follow it in memory.
struct Organism {
  const Word* words;
  std::int32_t length;
  /// While the living move to another space: the order that takes this one along.
  mutable std::int32_t heir;
  Features<Transcription> rnas;
  Features<Gene> genes;
  std::uint64_t digest;  ///< Of its triangles. Equal digests are taken for equal phenotypes.
  double error;
  double fitness;
  Census census;
  BitsOutside outside;  ///< Zeros without `more_stats`.

  [[nodiscard]] AMORPHA_HD Strand strand() const { return {words, length}; }
};

/// The words of an organism with its features.
AMORPHA_HD inline Index record_words(Index genes, Index rnas) {
  return Index{sizeof(Organism) / sizeof(Word)} + genes * Index{sizeof(Gene) / sizeof(Word)} + rnas;
}

/// Points the features of an organism, whose counts are set, at the memory after `record`.
AMORPHA_HD inline void place_features(Organism& organism, Word* record) {
  organism.genes.all = reinterpret_cast<Gene*>(reinterpret_cast<Organism*>(record) + 1);
  organism.rnas.all = reinterpret_cast<Transcription*>(organism.genes.all + organism.genes.count);
}

/// Seeks the index of the first feature at or after each of some positions.
template <class Feature, int Count>
class Bisection {
 public:
  AMORPHA_HD Bisection(std::span<Feature> features, std::array<int, Count> positions)
      : all_(features.data()), left_(static_cast<int>(features.size())), positions_(positions) {
    for (const Feature*& first : firsts_) first = all_;
  }

  [[nodiscard]] AMORPHA_HD bool is_done() const { return left_ == 0; }

  /// By masks, as the compiler turns a choice into a branch that is a coin toss.
  AMORPHA_HD void halve() {
    const auto step = static_cast<std::ptrdiff_t>(sizeof(Feature)) * ((left_ + 1) >> 1);
    for (int i = 0; i < Count; ++i) {
      const std::ptrdiff_t is_before =
          (firsts_[i][(left_ - 1) >> 1].position() - positions_[i]) >> 31;
      firsts_[i] = reinterpret_cast<const Feature*>(reinterpret_cast<const char*>(firsts_[i]) +
                                                    (step & is_before));
    }
    left_ >>= 1;
  }

  [[nodiscard]] AMORPHA_HD std::array<int, Count> finish() {
    while (!is_done()) halve();
    std::array<int, Count> found;
    for (int i = 0; i < Count; ++i) found[i] = static_cast<int>(firsts_[i] - all_);
    return found;
  }

 private:
  const Feature* all_;
  int left_;
  std::array<int, Count> positions_;
  std::array<const Feature*, Count> firsts_;
};

}  // namespace amorpha::evolve::standard
