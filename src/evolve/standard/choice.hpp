#pragma once

#include <amorpha/evolve/parameters.hpp>

#include "evolve/roulette.hpp"

namespace amorpha::evolve::standard {

/// The selection schemes, for completed parameters.
class ParentChoice {
 public:
  explicit ParentChoice(const Parameters& parameters)
      : scheme_(parameters.standard.selection), k_(*parameters.model.k) {
    double power = 1.0;
    for (int rank = neighbors - 1; rank >= 0; --rank) {
      by_rank_[rank] = scheme_ == Selection::linear_ranking ? 2 - k_ + rank * (k_ - 1) / 4 : power;
      power *= scheme_ == Selection::exponential_ranking ? k_ : 0.0;
    }
  }

  /// Of two with equal errors, the later neighbour ranks higher.
  [[nodiscard]] Weights weights(const Weights& fitness, const Weights& errors) const {
    if (scheme_ == Selection::fitness_proportionate) return proportionate(fitness, errors, k_);
    Weights ranked;
    for (int i = 0; i < neighbors; ++i) {
      int rank = 0;
      for (int j = 0; j < i; ++j) rank += errors[j] >= errors[i] ? 1 : 0;
      for (int j = i + 1; j < neighbors; ++j) rank += errors[j] > errors[i] ? 1 : 0;
      ranked[i] = by_rank_[rank];
    }
    return ranked;
  }

  /// `u` is in (0, 1].
  [[nodiscard]] int operator()(const Weights& fitness, const Weights& errors, double u) const {
    const Weights chances = weights(fitness, errors);
    const Index chosen = quick_spin(chances, u);
    return chosen >= 0 ? static_cast<int>(chosen) : spin(chances, u);
  }

 private:
  Selection scheme_;
  double k_;
  Weights by_rank_{};
};

}  // namespace amorpha::evolve::standard
