#pragma once

// How far the solve of one right-hand side has come, and the test for its end.

#include <amorpha/amg/solve.hpp>
#include <cmath>

#include "amg/krylov_system.hpp"

namespace amorpha::amg::krylov {

/// The rounding of float64. An estimate that has fallen by this has lost touch with the residual.
inline constexpr double epsilon = 0x1p-53;

/// |r|, and |r| with each row over its size, which is 0 if the rows are of about one size.
struct Sizes {
  double plain = 0.0;
  double balanced = 0.0;
};

class Progress {
 public:
  /// `first_stopped` is shared by all columns: the first whose callback asked to stop.
  Progress(const SolveOptions& options, Index number, Index& first_stopped)
      : options_(&options), number_(number), first_stopped_(&first_stopped) {}

  [[nodiscard]] double relative(Sizes residual) const { return residual.plain / b_sizes.plain; }

  /// Boundary rows with large numbers can make up nearly all of |b|, and hide the others. So each
  /// row is also measured over its size Σⱼ |aᵢⱼ|, which no scaling of the equations changes. Of all
  /// such weights, these bound the error of x most tightly (van der Sluis, 1969).
  [[nodiscard]] double balanced(Sizes residual) const {
    return b_sizes.balanced > 0.0 ? residual.balanced / b_sizes.balanced : relative(residual);
  }

  /// By which iterates are ranked. While the error is too large, the plain residual may already be
  /// all rounding.
  [[nodiscard]] double error(Sizes residual) const {
    return balanced_goal ? balanced(residual) : std::max(relative(residual), balanced(residual));
  }

  /// With a `leeway` above 1, whether it is within that factor of being done.
  [[nodiscard]] bool is_done(Sizes residual, double leeway = 1.0) const {
    const double goal = balanced_goal.value_or(balance_slack * options_->rtol);
    return (relative(residual) <= leeway * options_->rtol && balanced(residual) <= leeway * goal) ||
           residual.plain <= leeway * options_->atol;
  }

  [[nodiscard]] std::optional<Status> exhaustion() const {
    if (number_ >= *first_stopped_) return Status::stopped;
    if (result.iterations < options_->max_iterations) return std::nullopt;
    return Status::max_iterations;
  }

  /// Counts an iteration, and sets `end` if it must be the last.
  void count(Sizes estimate) {
    result.history.push_back(relative(estimate));
    least_.push_back(least_.empty() ? balanced(estimate)
                                    : std::min(least_.back(), balanced(estimate)));
    const Iteration iteration{number_, ++result.iterations, result.history.back()};
    if (number_ < *first_stopped_ && options_->callback && options_->callback(iteration)) {
      *first_stopped_ = number_;
    }
    end = exhaustion();
  }

  /// The iterations that it took the residual to fall by e, in the later half of them.
  [[nodiscard]] double iterations_per_fold() const {
    if (least_.size() < 2) return 0.0;
    const std::size_t later = least_.size() / 2;
    const double folds = std::log(least_[least_.size() - 1 - later] / least_.back());
    return static_cast<double>(later) / std::max(1.0, folds);
  }

  Sizes units{1.0, 1.0};  ///< About b's largest numbers; squares are taken over them.
  Sizes b_sizes;
  Sizes sizes;                          ///< Of x's true residual.
  std::optional<double> balanced_goal;  ///< Set once the residual is small but the error is not.
  /// |Δx| of the step that led to x, if CG took it. That is about the error before the step.
  std::optional<double> last_step;
  std::optional<Status> end;  ///< A reason not to run the method again.
  Convergence result;

 private:
  const SolveOptions* options_;
  Index number_;
  Index* first_stopped_;
  std::vector<double> least_;  ///< The least balanced residual up to each iteration.
};

}  // namespace amorpha::amg::krylov
