#pragma once

// A genome with its RNAs and genes. Only strand 0 is stored, and strand 1 is read from it.
// Positions are along each feature's own strand.

#include <amorpha/evolve/genome.hpp>

#include "evolve/strand.hpp"

namespace amorpha::evolve::standard {

inline Word reverse_complement(Word word) {
  word = __builtin_bswap64(word);
  word = ((word >> 4) & 0x0F0F0F0F0F0F0F0F) | ((word & 0x0F0F0F0F0F0F0F0F) << 4);
  word = ((word >> 2) & 0x3333333333333333) | ((word & 0x3333333333333333) << 2);
  return ~(((word >> 1) & 0x5555555555555555) | ((word & 0x5555555555555555) << 1));
}

/// The reverse complement of a strand.
struct Lagging {
  Strand leading;
  int length = leading.length;

  [[nodiscard]] int wrapped(int position) const { return leading.wrapped(position); }
  [[nodiscard]] Window at(int position) const {
    const Window window = leading.at(length - 128 - position);
    return {reverse_complement(window.high), reverse_complement(window.low)};
  }
};

/// Owns a strand's words.
struct Bits {
  std::vector<Word> words;
  int length = 0;

  Bits() = default;
  explicit Bits(int size) : words(static_cast<std::size_t>(words_for(size))), length(size) {}
  explicit Bits(const Genome& genome) : Bits(static_cast<int>(genome.size())) {
    std::copy(genome.words().begin(), genome.words().end(), words.begin());
    close_circle(words.data(), length);
  }

  [[nodiscard]] Strand strand() const { return {words.data(), length}; }
  [[nodiscard]] Genome genome() const { return {words, length}; }
};

struct Transcription {
  std::int32_t position;  ///< Of the transcript, just after its promoter.
  std::int32_t length;    ///< −1 if the strand has no terminator.
  std::uint8_t fifths;    ///< Of full expression.
  bool is_coding;
  bool has_functional_gene;
};

struct Gene {
  std::int32_t position;
  std::int32_t codons;
  std::int32_t fifths;  ///< Its concentration, which as an integer does not depend on any order.
  bool functional;
  double m;
  double w;
  double h;
};

/// Those of strand 0 and then those of strand 1, each by position.
template <class Feature>
struct Features {
  std::vector<Feature> all;
  std::size_t leading = 0;

  [[nodiscard]] std::span<const Feature> on(int strand) const {
    return strand == 0 ? std::span(all).first(leading) : std::span(all).subspan(leading);
  }
};

struct Annotation {
  Features<Transcription> rnas;
  Features<Gene> genes;
};

struct Organism {
  Bits bits;
  Annotation features;
};

}  // namespace amorpha::evolve::standard
