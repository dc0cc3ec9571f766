#include "evolve/standard/census.hpp"

#include <algorithm>
#include <numeric>

#include "core/widest.hpp"
#include "evolve/signals.hpp"

namespace amorpha::evolve::standard {
namespace {

/// A set of the positions on a circle.
class Cover {
 public:
  explicit Cover(int length) : length_(length), words_(static_cast<std::size_t>(length / 64 + 1)) {}

  /// `position` is along the strand, and within a few turns.
  void add(int strand, int position, int count) {
    const int begin = Strand{nullptr, length_}.wrapped(strand == 0 ? position : -position - count);
    const int end = begin + std::min(count, length_);
    fill(begin, std::min(end, length_));
    fill(0, end - length_);
  }

  /// How many are in neither set.
  [[nodiscard]] double outside(const Cover& other) const {
    int inside = 0;
    for (std::size_t i = 0; i < words_.size(); ++i)
      inside += count_bits(words_[i] | other.words_[i]);
    return length_ - inside;
  }

 private:
  void fill(int begin, int end) {
    for (; begin < end; begin += 64 - begin % 64) {
      words_[begin / 64] |= first_bits(~Word{0}, end - begin) << (begin % 64);
    }
  }

  int length_;
  std::vector<Word> words_;
};

template <class Numbers>
Numbers divided(Numbers numbers, double count) {
  for (double& number : numbers) number /= count;
  return numbers;
}

}  // namespace

Census census_of(const Annotation& features) {
  std::array<Index, 4> counts{0, std::ssize(features.rnas.all), 0, std::ssize(features.genes.all)};
  std::array<Index, 4> lengths{};  // The odd entries start as totals.
  for (const Transcription& rna : features.rnas.all) {
    counts[0] += static_cast<Index>(rna.is_coding);
    lengths[0] += static_cast<Index>(rna.is_coding) * rna.length;
    lengths[1] += rna.length;
  }
  for (const Gene& gene : features.genes.all) {
    counts[2] += static_cast<Index>(gene.functional);
    lengths[2] += static_cast<Index>(gene.functional) * 3 * gene.codons;
    lengths[3] += 3 * gene.codons;
  }
  Census census;
  for (int i = 0; i < 4; ++i) {
    census.counts[i] = static_cast<double>(counts[i] - (i % 2 == 1 ? counts[i - 1] : 0));
    census.mean_lengths[i] = static_cast<double>(lengths[i] - (i % 2 == 1 ? lengths[i - 1] : 0)) /
                             std::max(census.counts[i], 1.0);
  }
  return census;
}

Outside outside_of(const Organism& organism) {
  const Cover empty(organism.bits.length);
  std::array genes{empty, empty};  // Those that are not functional, and those that are.
  std::array rnas{empty, empty};   // Likewise for coding.
  std::array essential{empty, empty};
  Outside outside;
  with_avx2([&] {
    for (const int strand : {0, 1}) {
      for (const Gene& gene : organism.features.genes.on(strand)) {
        const int length = start_size + 3 * (gene.codons + 1);
        genes[gene.functional ? 1 : 0].add(strand, gene.position, length);
        essential[gene.functional ? 1 : 0].add(strand, gene.position, length);
      }
      for (const Transcription& rna : organism.features.rnas.on(strand)) {
        const int promoter = rna.position - promoter_size;
        rnas[rna.is_coding ? 1 : 0].add(strand, promoter, promoter_size + std::max(rna.length, 0));
        if (!rna.is_coding) continue;
        Cover& signals = essential[rna.has_functional_gene ? 1 : 0];
        signals.add(strand, promoter, promoter_size);
        signals.add(strand, rna.position + rna.length - terminator_size, terminator_size);
      }
    }
    outside = {genes[0].outside(genes[1]),  genes[1].outside(empty),
               genes[0].outside(empty),     rnas[0].outside(rnas[1]),
               rnas[1].outside(empty),      rnas[0].outside(empty),
               essential[1].outside(empty), essential[0].outside(essential[1])};
  });
  return outside;
}

Traits Record::traits(double count) const {
  const auto [coding, non_coding, functional, non_functional] = divided(census.counts, count);
  return {fitness / count,     error / count,
          genome_size / count, coding,
          non_coding,          functional,
          non_functional,      std::reduce(events.begin(), events.end()) / count};
}

Details Record::details(const Outside& outside, double count) const {
  const auto [coding, non_coding, functional, non_functional] = divided(census.mean_lengths, count);
  return {parent_error / count,
          coding,
          non_coding,
          functional,
          non_functional,
          divided(events, count),
          divided(outside, count)};
}

}  // namespace amorpha::evolve::standard
