#pragma once

#include "glass/elastic/bonds_impl.hpp"
#include "glass/elastic/panels.hpp"

namespace amorpha::glass {

/// The vectors of a minimisation, with a line for each row and axis of the frame.
struct Descent {
  double* moves;      ///< From the given positions to the accepted ones.
  double* gradient;   ///< There.
  double* direction;  ///< Of the next step.
  double* anchor;     ///< The moves at which the bonds were found.
  Panels history;     ///< The last steps s, and the changes y of the gradient.
  Panels trial;       ///< The gradient after the step on trial, its change, and the one before.
};

/// The weights of s and y in a direction, and then that of the gradient.
using DirectionWeights = Vector<2 * wide_panel + 1>;

template <class Backend, std::size_t D>
struct RelaxKernels {
  /// Gives the squared length of the longest move in the direction.
  static double aim(Backend backend, Descent state, DirectionWeights weights);
  /// The same for moves + length · direction − anchor.
  static double drift(Backend backend, Descent state, double length);
  /// The given positions plus those moves, which become the anchor.
  static Array<double, 2> anchor(Backend backend, particles::Positions given, Descent state,
                                 double length);
  /// Takes the bonds from `found`, their positions at the anchor, to that step, and keeps it as
  /// vector `place` of the history. Gives the largest force component, or infinity.
  static double try_step(Backend backend, Bonds& bonds, const double* found, Descent state,
                         double length, int place);
  static void accept(Backend backend, Descent state, double length);
};

template <class Backend, class Size>
double largest_of(Backend backend, Index n, Size size) {
  return reduce(backend, n, 0.0, size, Greatest{});
}

template <class Backend, std::size_t D>
double RelaxKernels<Backend, D>::aim(Backend backend, Descent state, DirectionWeights weights) {
  return largest_of(backend, state.trial.lines / Index{D}, [=] AMORPHA_HD(Index row) -> double {
    double square = 0.0;
    for (Index line = row * Index{D}; line < (row + 1) * Index{D}; ++line) {
      const double* s = state.history.at(0, line);
      const double* y = state.history.at(1, line);
      double sum = weights.back() * state.gradient[line];
      for (int k = 0; k < wide_panel; ++k)
        sum += weights[k] * s[k] + weights[wide_panel + k] * y[k];
      state.direction[line] = sum;
      square += sum * sum;
    }
    return square;
  });
}

template <class Backend, std::size_t D>
double RelaxKernels<Backend, D>::drift(Backend backend, Descent state, double length) {
  return largest_of(backend, state.trial.lines / Index{D}, [=] AMORPHA_HD(Index row) -> double {
    double square = 0.0;
    for (Index line = row * Index{D}; line < (row + 1) * Index{D}; ++line) {
      const double away = state.moves[line] + length * state.direction[line] - state.anchor[line];
      square += away * away;
    }
    return square;
  });
}

template <class Backend, std::size_t D>
Array<double, 2> RelaxKernels<Backend, D>::anchor(Backend backend, particles::Positions given,
                                                  Descent state, double length) {
  Array<double, 2> result(backend.exec, {given.size(), D});
  double* positions = result.data();
  for_each(backend, result.size(), [=] AMORPHA_HD(Index line) {
    state.anchor[line] = state.moves[line] + length * state.direction[line];
    positions[line] = given(line / Index{D}, line % Index{D}) + state.anchor[line];
  });
  return result;
}

template <class Backend, std::size_t D>
double RelaxKernels<Backend, D>::try_step(Backend backend, Bonds& bonds, const double* found,
                                          Descent state, double length, int place) {
  double* positions = bonds.positions.data();
  const std::int32_t* rows = bonds.rows.data();
  for_each(backend, state.trial.lines, [=] AMORPHA_HD(Index k) {
    const Index line = rows[k / Index{D}] * Index{D} + k % Index{D};
    positions[k] =
        found[k] + (state.moves[line] + length * state.direction[line] - state.anchor[line]);
  });
  const BondWalker<D> walker(bonds);
  const auto pull_one = [=] AMORPHA_HD(Index slot) {
    const Vector<D> force = walker.force_on(slot);
    for (std::size_t a = 0; a < D; ++a) {
      const Index line = rows[slot] * Index{D} + static_cast<Index>(a);
      state.trial.at(0, line)[0] = -force[a];
      state.trial.at(0, line)[1] = state.history.at(1, line)[place] =
          -force[a] - state.gradient[line];
      state.trial.at(0, line)[2] = state.gradient[line];
      state.history.at(0, line)[place] = length * state.direction[line];
    }
  };
  for_each(backend, bonds.slots(), pull_one, slot_chunk);
  return largest_of(backend, state.trial.lines, [=] AMORPHA_HD(Index line) -> double {
    const double size = std::abs(state.trial.at(0, line)[0]);
    return size < 1e150 ? size : std::numeric_limits<double>::infinity();
  });
}

template <class Backend, std::size_t D>
void RelaxKernels<Backend, D>::accept(Backend backend, Descent state, double length) {
  for_each(backend, state.trial.lines, [=] AMORPHA_HD(Index line) {
    state.moves[line] += length * state.direction[line];
    state.gradient[line] = state.trial.at(0, line)[0];
  });
}

}  // namespace amorpha::glass
