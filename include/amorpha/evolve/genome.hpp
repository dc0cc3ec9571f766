#pragma once

#include <amorpha/core/config.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::evolve {

inline constexpr Index max_genome_size = 500'000'000;
/// Of a random founder, and so of all genomes under the reduced rule sets.
inline constexpr Index max_founder_size = 10'000'000;

/// A circular string of bits, on the host.
class Genome {
 public:
  Genome() = default;

  /// From the digits 0 and 1. White space is skipped.
  /// @throws InvalidArgument for any other character.
  explicit Genome(std::string_view digits);

  /// Takes `size` bits. Bit i is bit i mod 64 of word i / 64.
  Genome(std::span<const std::uint64_t> words, Index size);

  [[nodiscard]] Index size() const { return size_; }
  /// The bits past the end are 0.
  [[nodiscard]] std::span<const std::uint64_t> words() const { return words_; }
  [[nodiscard]] std::string digits() const;

  friend bool operator==(const Genome&, const Genome&) = default;

 private:
  std::vector<std::uint64_t> words_;
  Index size_ = 0;
};

}  // namespace amorpha::evolve
