#pragma once

#include <amorpha/core/config.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::evolve {

/// The most bits of any genome.
inline constexpr Index max_genome_size = 500'000'000;
/// The most bits of a random founder, and so of all genomes under the reduced rule sets.
inline constexpr Index max_founder_size = 10'000'000;

/// A circular string of bits, on the host.
class Genome {
 public:
  Genome() = default;

  /// Reads the digits 0 and 1. White space is skipped.
  /// @throws InvalidArgument for any other character.
  explicit Genome(std::string_view digits);

  /// Takes `size` bits. Bit i is bit i mod 64 of word i / 64.
  /// @throws InvalidArgument if the words do not hold that many.
  Genome(std::span<const std::uint64_t> words, Index size);

  /// The number of bits.
  [[nodiscard]] Index size() const { return size_; }
  /// The bits, packed as for the constructor. Those past the end are 0.
  [[nodiscard]] std::span<const std::uint64_t> words() const { return words_; }
  /// The bits as the digits 0 and 1.
  [[nodiscard]] std::string digits() const;

  friend bool operator==(const Genome&, const Genome&) = default;

 private:
  std::vector<std::uint64_t> words_;
  Index size_ = 0;
};

}  // namespace amorpha::evolve
