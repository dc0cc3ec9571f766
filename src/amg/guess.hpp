#pragma once

#include "amg/candidates_impl.hpp"
#include "amg/diagonal_impl.hpp"

namespace amorpha::amg {

struct Guessed {
  Guess guess = Guess::constant;
  bool is_rough = false;  ///< The matrix is far from annihilating it.
  double mismatch = 0.0;  ///< See CandidateKernels::mismatch().
};

/// Whether the user scaled the diagonal to 1, which leaves no trace of what the constant became.
[[nodiscard]] inline bool has_unit_diagonal(const Survey& survey) {
  return survey.sizes.low > 0.9999 && survey.sizes.high < 1.0001;
}

/// The guess that `a`, the surveyed matrix or its transpose, comes nearest to annihilating.
[[nodiscard]] Guessed best_guess(const Executor& exec, const Matrix& a, const Survey& survey);

/// One candidate for each row of a node. Rough ones are smoothed.
[[nodiscard]] Array<double, 2> guessed_candidates(const Executor& exec, const Matrix& a,
                                                  const Survey& survey, Guessed guessed,
                                                  const Diagonal& diagonal, double radius);

}  // namespace amorpha::amg
