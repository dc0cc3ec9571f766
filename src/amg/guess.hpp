#pragma once

#include "amg/candidates_impl.hpp"
#include "amg/diagonal_impl.hpp"

namespace amorpha::amg {

struct Guessed {
  Guess guess = Guess::constant;
  bool is_rough = false;  ///< The matrix is far from annihilating it.
};

/// The guess that `a`, the surveyed matrix or its transpose, comes nearest to annihilating.
[[nodiscard]] Guessed best_guess(const Executor& exec, const Matrix& a, const Survey& survey);

/// One candidate for each row of a node. Rough ones are smoothed.
[[nodiscard]] Array<double, 2> guessed_candidates(const Executor& exec, const Matrix& a,
                                                  const Survey& survey, Guessed guessed,
                                                  const Diagonal& diagonal, double radius);

/// The scaling under which a matrix with this right guess looks like a plain discretization.
[[nodiscard]] inline Scaling scaling_for(const Survey& survey, Guessed guessed) {
  return survey.sign != 0.0 || guessed.guess == Guess::inverse_root ? Scaling::both_sides
                                                                    : Scaling::rows;
}

}  // namespace amorpha::amg
