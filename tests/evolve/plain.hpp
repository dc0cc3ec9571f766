#pragma once

// The model as it is defined, with a byte for each bit and every mutant evaluated in full. It
// shares no code with the library, not even the cipher or the exponential.

#include <algorithm>
#include <amorpha/evolve/evaluate.hpp>
#include <amorpha/evolve/population.hpp>
#include <bit>
#include <cmath>
#include <memory>
#include <numbers>
#include <numeric>
#include <string>

namespace amorpha::testing {

class PlainModel {
 public:
  explicit PlainModel(const evolve::Model& model)
      : is_2018(model.rules == evolve::Rules::mini2018),
        w_max(model.w_max.value_or(is_2018 ? 0.03 : 0.1)),
        k(model.k.value_or(is_2018 ? 100 : 1000)) {
    for (int i = 0; i < 300; ++i) {
      double sum = 0;
      for (const auto& [height, center, width] : model.gaussians) {
        const double x = i / 300.0;
        sum += height * std::exp(-(x - center) * (x - center) / (2 * width * width));
      }
      target.push_back(std::clamp(sum, 0.0, 1.0));
    }
  }

  [[nodiscard]] evolve::Evaluation evaluate(const std::string& genome) const {
    const int size = static_cast<int>(genome.size());
    const std::string g = genome + genome + genome + genome;
    evolve::Evaluation result;
    std::vector<char> distances(size);
    for (int i = 0; i < 22; ++i) {  // In this order it vectorizes, as befits a baseline.
      const char wanted = "0101011001110010010110"[i];
      const char* bits = &g[i];
      char* sums = distances.data();
      for (int p = 0; p < size; ++p) sums[p] = static_cast<char>(sums[p] + (bits[p] ^ wanted));
    }
    for (int p = 0; p < size; ++p) {
      const char mismatches = distances[p];
      if (mismatches > 4) continue;
      const char* b = &g[p + 22];
      int j = 0;
      while (j < size && !is_terminator(b + j)) ++j;
      const int n = is_2018 ? (j + 32) % size - 21 : (j + 11) % size;
      if (j == size || n <= 0) continue;
      result.rnas.push_back({0, p, n, 1 - mismatches / 5.0, false});
      if (n >= 22) translate(b, size, result);
    }
    result.phenotype = phenotype(result.proteins);
    const auto gap = [&](int i) { return std::abs(result.phenotype[i] - target[i]); };
    for (int i = 0; i < (is_2018 ? 299 : 300); ++i) {
      result.metabolic_error += is_2018 ? (gap(i) + gap(i + 1)) / 600 : gap(i) / 300;
    }
    result.fitness = std::exp(-k * result.metabolic_error);
    return result;
  }

  bool is_2018;
  double w_max;
  double k;
  std::vector<double> target;

 private:
  static bool is_terminator(const char* t) {
    return t[0] != t[10] && t[1] != t[9] && t[2] != t[8] && t[3] != t[7];
  }

  void translate(const char* b, int size, evolve::Evaluation& result) const {
    evolve::Rna& rna = result.rnas.back();
    const std::string_view transcript(b, rna.length);
    for (int i = 0; i + 13 <= rna.length; ++i) {
      if (transcript.substr(i, 6) != "011011" || transcript.substr(i + 10, 3) != "000") continue;
      std::vector<std::string_view> codons;
      int at = i + 13;
      for (; at + 3 <= rna.length && transcript.substr(at, 3) != "001"; at += 3) {
        codons.push_back(transcript.substr(at, 3));
      }
      if (at + 3 > rna.length || codons.empty()) continue;
      rna.coding = true;
      const int position = (rna.promoter + 22 + i) % size;
      const auto known = std::ranges::find(result.proteins, position, &evolve::Protein::position);
      if (known != result.proteins.end()) {
        known->concentration += rna.expression;
        continue;
      }
      codons.resize(std::min<std::size_t>(codons.size(), is_2018 ? 64 : 52));
      std::string m;
      std::string w;
      std::string h;
      for (const std::string_view codon : codons) {
        (codon.starts_with("10") ? m : (codon.starts_with("01") ? w : h)) += codon[2];
      }
      evolve::Protein protein{0,
                              position,
                              static_cast<int>(codons.size()),
                              decoded(m, 0.5),
                              w_max * decoded(w, 0),
                              2 * decoded(h, 0.5) - 1,
                              rna.expression};
      protein.functional =
          !m.empty() && !w.empty() && !h.empty() && protein.w != 0 && protein.h != 0;
      result.proteins.push_back(protein);
    }
  }

  static double decoded(const std::string& gray, double if_empty) {
    int bit = 0;
    double v = 0;
    for (const char digit : gray) v = 2 * v + (bit ^= digit - '0');
    return gray.empty() ? if_empty : v / (std::ldexp(1.0, static_cast<int>(gray.size())) - 1);
  }

  [[nodiscard]] std::vector<double> phenotype(const std::vector<evolve::Protein>& proteins) const {
    std::vector<double> up(300);
    std::vector<double> down(300);
    for (const evolve::Protein& protein : proteins) {
      if (protein.functional) add_triangle(protein, protein.h > 0 ? up : down);
    }
    for (int i = 0; i < 300; ++i) {
      up[i] = std::clamp(std::min(up[i], 1.0) + std::max(down[i], -1.0), 0.0, 1.0);
    }
    return up;
  }

  void add_triangle(const evolve::Protein& protein, std::vector<double>& curve) const {
    if (is_2018 && (protein.w < 1e-15 || std::abs(protein.h) < 1e-15)) return;
    const double a = protein.h * protein.concentration;
    const auto index = [&](double x) {
      return is_2018 ? std::clamp(static_cast<int>(x * 300), 0, 299) : static_cast<int>(x * 300);
    };
    const int i0 = index(protein.m - protein.w);
    const int i1 = index(protein.m);
    const int i2 = index(protein.m + protein.w);
    for (int i = std::max(i0, 0); i <= std::min(i2, 299); ++i) {
      if (is_2018) {
        if (i0 < i && i < i1) curve[i] += (a / (i1 - i0)) * (i - i0);
        if (i == i1) curve[i] += a;
        if (i1 < i && i < i2) curve[i] += a - (a / (i2 - i1)) * (i - i1);
      } else if (i < i2) {
        const int foot = i < i1 ? i0 : i2;
        const double r = a / (i1 - foot);
        curve[i] += r * i + (-foot * r);
      }
    }
  }
};

class PlainPopulation {
 public:
  struct Organism {
    std::string genome;
    evolve::Traits traits;
  };

  /// Searches for a founder, unless one is given.
  PlainPopulation(const evolve::Parameters& parameters, std::uint32_t seed,
                  std::string founder = {})
      : counts(2 * parameters.width * parameters.height),
        model_(parameters.model),
        width_(static_cast<int>(parameters.width)),
        height_(static_cast<int>(parameters.height)),
        size_(static_cast<int>(parameters.genome_size)),
        rate_(parameters.mutation_rate),
        seed_(seed) {
    const std::vector<double>& t = model_.target;
    double bare = 0;
    for (int i = 0; i < (model_.is_2018 ? 298 : 300); ++i) {
      bare += model_.is_2018 ? (t[i] + t[i + 1]) / 600 : t[i] / 300;
    }
    while (founder.empty()) {
      for (int i = 0; i < size_; ++i) founder += uniform(width_ * height_) < 0.5 ? '0' : '1';
      if (std::round((model_.evaluate(founder).metabolic_error - bare) * 1e10) >= 0) founder = "";
    }
    cells.assign(counts.size() / 2, born(founder));
  }

  evolve::Statistics step() {
    const int n = width_ * height_;
    auto children = cells;
    evolve::Statistics statistics;
    for (int cell = 0; cell < n; ++cell) {
      auto child = cells[parent_of(cell)];
      int flips = binomial(n + cell, rate_);
      if (flips > 0) {
        std::string genome = child->genome;
        for (int i = 0; i < flips; ++i) {
          if (model_.is_2018) uniform(n + cell);
          genome[static_cast<int>(uniform(n + cell) * size_)] ^= 1;
        }
        child = born(genome);
      }
      if (model_.is_2018 && cell == 0) {
        flips = 0;
      } else {
        children[cell] = child;
      }
      evolve::Traits traits = children[cell]->traits;
      traits.mutations = flips;
      if (cell == 0 || traits.metabolic_error < statistics.best.metabolic_error) {
        statistics.best = traits;
      }
      for (const auto trait : all_traits) statistics.mean.*trait += traits.*trait;
    }
    for (const auto trait : all_traits) statistics.mean.*trait /= n;
    cells = std::move(children);
    return statistics;
  }

  static constexpr std::array all_traits{&evolve::Traits::fitness,
                                         &evolve::Traits::metabolic_error,
                                         &evolve::Traits::genome_size,
                                         &evolve::Traits::coding_rnas,
                                         &evolve::Traits::non_coding_rnas,
                                         &evolve::Traits::functional_genes,
                                         &evolve::Traits::non_functional_genes,
                                         &evolve::Traits::mutations};

  std::vector<std::shared_ptr<const Organism>> cells;
  std::vector<std::uint64_t> counts;

 private:
  [[nodiscard]] std::shared_ptr<const Organism> born(const std::string& genome) const {
    const evolve::Evaluation found = model_.evaluate(genome);
    evolve::Traits traits{found.fitness, found.metabolic_error, static_cast<double>(size_)};
    for (const auto& rna : found.rnas) ++(rna.coding ? traits.coding_rnas : traits.non_coding_rnas);
    for (const auto& protein : found.proteins) {
      ++(protein.functional ? traits.functional_genes : traits.non_functional_genes);
    }
    return std::make_shared<Organism>(Organism{genome, traits});
  }

  double uniform(int stream) {
    constexpr std::array rotations{16, 42, 12, 31, 16, 32, 24, 21};
    const std::array<std::uint64_t, 3> keys{0, seed_, seed_ ^ 0x1BD11BDAA9FC1A22};
    std::uint64_t x0 = stream + keys[0];
    std::uint64_t x1 = ++counts[stream] + keys[1];
#pragma GCC unroll 20
    for (int round = 0; round < 20; ++round) {
      x0 += x1;
      x1 = std::rotl(x1, rotations[round % 8]) ^ x0;
      if (round % 4 == 3) {
        const int u = (round + 1) / 4;
        x0 += keys[u % 3];
        x1 += keys[(u + 1) % 3] + u;
      }
    }
    return static_cast<double>(x0 & 0xFFFFFFFFFFFF) * 0x1p-48;
  }

  int parent_of(int cell) {
    std::array<int, 9> around{};
    std::array<double, 9> weights{};
    double least = 1;
    for (int i = 0; i < 9; ++i) {
      around[i] = (cell / height_ + i / 3 - 1 + width_) % width_ * height_ +
                  (cell % height_ + i % 3 - 1 + height_) % height_;
      weights[i] = cells[around[i]]->traits.fitness;
      least = std::min(least, cells[around[i]]->traits.metabolic_error);
    }
    for (int i = 0; i < 9 && model_.k * least > 300; ++i) {
      weights[i] = std::exp(-model_.k * (cells[around[i]]->traits.metabolic_error - least));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    double u = 0;
    while (u == 0) u = uniform(cell);
    int chosen = 0;
    while ((u -= weights.at(chosen) / total) > 0) ++chosen;
    return around[chosen];
  }

  int binomial(int stream, double p) {
    if (p > 0.5) return size_ - binomial(stream, 1 - p);
    const double n = size_;
    int count = 0;
    if (size_ < 25) {
      for (int i = 0; i < size_; ++i) count += uniform(stream) < p ? 1 : 0;
      return count;
    }
    if (n * p < 1) {
      double product = uniform(stream);
      for (; product >= std::exp(-n * p); ++count) product *= uniform(stream);
      return std::min(count, size_);
    }
    const double sigma = std::sqrt(2 * n * p * (1 - p));
    for (;;) {
      const double y = std::tan(std::numbers::pi * uniform(stream));
      const double z = std::floor(sigma * y + n * p);
      if (z < 0 || z > n) continue;
      const double mass =
          std::exp(std::lgamma(n + 1) - std::lgamma(z + 1) - std::lgamma(n - z + 1) +
                   z * std::log(p) + (n - z) * std::log(1 - p));
      if (uniform(stream) <= 1.2 * sigma * (1 + y * y) * mass) return static_cast<int>(z);
    }
  }

  PlainModel model_;
  int width_;
  int height_;
  int size_;
  double rate_;
  std::uint64_t seed_;
};

}  // namespace amorpha::testing
