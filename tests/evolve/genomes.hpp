#pragma once

// Genomes that are far richer in signals than random ones.

#include <algorithm>
#include <random>
#include <string>

namespace amorpha::testing {

/// Runs of promoters and genes, rotated so that anything may span the origin. With few
/// terminators, RNAs overlap, share genes and run round the circle.
inline std::string crowded_genome(std::mt19937& random, std::size_t size, bool few_terminators) {
  std::string g;
  const auto closes_hairpin = [&] {
    const char* t = &g[g.size() - 11];
    return t[0] != t[10] && t[1] != t[9] && t[2] != t[8] && t[3] != t[7];
  };
  const auto add_free_bit = [&] {
    g += random() % 2 == 0 ? '0' : '1';
    if (few_terminators && g.size() >= 11 && closes_hairpin()) g.back() ^= 1;
  };
  while (g.size() < size) {
    if (random() % 2 == 0) {
      g += "0101011001110010010110";
      for (auto errors = random() % 6; errors > 0; --errors) g[g.size() - 1 - random() % 22] ^= 1;
    } else {
      g += "011011";
      for (int i = 0; i < 4; ++i) add_free_bit();
      g += "000";
      for (auto codons = random() % (random() % 8 == 0 ? 80 : 12); codons > 0; --codons) {
        for (int i = 0; i < 3; ++i) add_free_bit();
        if (g.ends_with("001")) g.back() = '0';
      }
      g += "001";
    }
    for (auto gap = random() % 8; gap > 0; --gap) add_free_bit();
  }
  g.resize(size);
  std::ranges::rotate(g, g.begin() + static_cast<int>(random() % size));
  return g;
}

}  // namespace amorpha::testing
