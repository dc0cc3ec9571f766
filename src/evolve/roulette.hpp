#pragma once

// The choice among the nine organisms around a cell.

#include <amorpha/random/elementary.hpp>
#include <array>

namespace amorpha::evolve {

inline constexpr int selection_phase = 0;
inline constexpr int mutation_phase = 1;
inline constexpr int phases = 2;

inline constexpr int neighbors = 9;
using Weights = std::array<double, neighbors>;

/// With a smaller total, a fitness that matters could have lost digits to underflow.
inline constexpr double least_total_fitness = 1e-280;

/// The roulette as it is defined, but the last candidate with any weight takes what rounding
/// leaves over. `u` is in (0, 1).
AMORPHA_HD inline int spin(const Weights& weights, double u) {
  double total = 0.0;
  for (const double weight : weights) total += weight;
  int chosen = 0;
  for (int i = 0; i < neighbors; ++i) {
    if (u > 0.0 && weights[i] > 0.0) {
      chosen = i;
      u -= weights[i] / total;
    }
  }
  return chosen;
}

/// What spin() would give, without a division or a branch; or −1 if `u` is so near a boundary that
/// rounding might decide, or if the weights are too small.
AMORPHA_HD inline Index quick_spin(Weights weights, double u) {
  constexpr double margin = 1e-13;
  for (int i = 1; i < neighbors; ++i) weights[i] += weights[i - 1];
  const double total = weights[neighbors - 1];
  const double low = (u - margin) * total;
  const double high = (u + margin) * total;
  Index surely_passed = 0;
  Index maybe_passed = 0;
  for (int i = 0; i < neighbors - 1; ++i) {
    surely_passed += weights[i] < low ? 1 : 0;
    maybe_passed += weights[i] < high ? 1 : 0;
  }
  // NOLINTNEXTLINE(readability-implicit-bool-conversion): && would keep this from vectorizing.
  const bool is_sure = (surely_passed == maybe_passed) & (u > 0.0) & (total >= least_total_fitness);
  return is_sure ? surely_passed : -1;
}

/// The fitnesses or, if they underflow, their ratios to the greatest.
AMORPHA_HD inline Weights proportionate(Weights fitness, const Weights& errors, double k) {
  double total = 0.0;
  double least = errors[0];
  for (int i = 0; i < neighbors; ++i) {
    total += fitness[i];
    least = errors[i] < least ? errors[i] : least;
  }
  if (total >= least_total_fitness) return fitness;
  for (int i = 0; i < neighbors; ++i) {
    fitness[i] = errors[i] == least ? 1.0 : random::exp(-k * (errors[i] - least));
  }
  return fitness;
}

/// The i-th cell around (x, y), on a torus.
AMORPHA_HD inline int neighbor_cell(int width, int height, int x, int y, int i) {
  const auto around = [](int at, int size) { return at < 0 ? size - 1 : (at == size ? 0 : at); };
  return around(x + i / 3 - 1, width) * height + around(y + i % 3 - 1, height);
}

}  // namespace amorpha::evolve
