#pragma once

// Flexible GMRES (Saad, SIAM J. Sci. Comput. 14, 461, 1993). It minimizes |W r| for the weights W
// that undo the scaling of the rows, since restarts stall in a norm that hides most of them.

#include "amg/krylov/iteration.hpp"

namespace amorpha::amg {

/// One run from the true residual up to a restart.
template <class Backend>
class GmresRun {
  using Vectors = VectorKernels<Backend>;
  using Vector = Array<double, 1>;

 public:
  GmresRun(Iterate<Backend>& it, Preconditioner& cycler)
      : it_(it), backend_(it.backend), cycler_(cycler), power_(it.data.row_power.value_or(0)) {}

  /// Gives a reason not to run again.
  std::optional<Status> run() {
    double* first = basis_.emplace_back(it_.new_vector()).data();
    weigh(power_, it_.r.data(), first);
    unit_ = unit_for(Vectors::largest(backend_, it_.n, first));
    const double start = Vectors::norm(backend_, it_.n, first, unit_);
    if (!(start > 0.0)) return Status::stagnated;
    rest_ = {start};
    Vectors::add(backend_, it_.n, 1.0 / start, first, 0.0, first, first);

    // The residual follows r ← s² r + c γ W⁻¹ v, for each new rotation and basis vector.
    Vector unweighted = it_.new_vector();
    weigh(-power_, first, unweighted.data());
    Sizes estimate = it_.sizes;
    std::optional<Status> end;
    while (std::ssize(columns_) < it_.options.restart && !it_.is_done(estimate) &&
           std::abs(rest_.back()) > epsilon * start && !end && extend(unweighted.data())) {
      const auto [cosine, sine] = rotations_.back();
      weigh(-power_, basis_.back().data(), unweighted.data());
      Vectors::add(backend_, it_.n, sine * sine, it_.r.data(), cosine * rest_.back(),
                   unweighted.data(), it_.r.data());
      estimate = Vectors::sizes(backend_, it_.n, it_.r.data(), it_.gauge);
      end = it_.count(estimate);
    }
    // At this rate, the iterations would run out long before a digit is gained.
    constexpr double least_progress = 0.97;
    const bool progresses = update_x(start) < least_progress * start;
    return end || progresses ? end : Status::stagnated;
  }

 private:
  void weigh(int power, const double* from, double* to) const {
    Vectors::weigh(backend_, it_.n, it_.data.scales, power,
                   std::sqrt(it_.data.sizes.low) * std::sqrt(it_.data.sizes.high), from, to);
  }

  /// Adds a direction and a basis vector, unless that breaks down. Givens rotations keep the
  /// Hessenberg matrix triangular, and leave |W r| in the last element of `rest_`.
  bool extend(const double* unweighted) {
    const Index n = it_.n;
    const std::size_t j = columns_.size();
    double* z = directions_.emplace_back(it_.new_vector()).data();
    blend(backend_, n, 1.0 / cycler_.gain(), cycler_.apply(backend_.exec, unweighted, {1.0}), 0.0,
          z);
    double* w = basis_.emplace_back(it_.new_vector()).data();
    it_.multiply(z, {}, w);
    weigh(power_, w, w);
    std::vector<double> h{Vectors::dot(backend_, n, w, basis_[0].data())};
    for (std::size_t i = 0; i <= j; ++i) {  // The last dot product is that of w with itself.
      h.push_back(
          Vectors::subtract_and_dot(backend_, n, h[i], basis_[i].data(), w, basis_[i + 1].data()));
    }
    const double length = std::sqrt(h.back());
    for (std::size_t i = 0; i < j; ++i) {
      const auto [cosine, sine] = rotations_[i];
      std::tie(h[i], h[i + 1]) =
          std::pair(cosine * h[i] + sine * h[i + 1], cosine * h[i + 1] - sine * h[i]);
    }
    const double pivot = std::hypot(h[j], length);
    if (!(pivot > 0.0 && std::isfinite(pivot))) return false;
    const auto [cosine, sine] = rotations_.emplace_back(h[j] / pivot, length / pivot);
    h[j] = pivot;
    columns_.push_back(std::move(h));
    rest_.push_back(-sine * rest_[j]);
    rest_[j] *= cosine;
    if (length > 0.0) Vectors::add(backend_, n, 1.0 / length, w, 0.0, w, w);
    return true;
  }

  /// Rounding can spoil the last steps on a singular matrix, so fewer are tried until one helps.
  /// Gives the new |W r|.
  double update_x(double start) {
    Vector& trial = basis_.front();
    double* weighted = basis_.back().data();
    for (std::size_t steps = columns_.size(); steps > 0; steps /= 2) {
      std::vector<double> weights = rest_;
      for (std::size_t j = steps; j-- > 0;) {
        weights[j] /= columns_[j][j];
        for (std::size_t i = 0; i < j; ++i) weights[i] -= weights[j] * columns_[j][i];
        Vectors::add(backend_, it_.n, 1.0, j + 1 == steps ? it_.x : trial.data(), weights[j],
                     directions_[j].data(), trial.data());
      }
      const Sizes sizes = it_.true_residual(trial.data());
      weigh(power_, it_.r.data(), weighted);
      const double size = Vectors::norm(backend_, it_.n, weighted, unit_);
      if (it_.is_done(sizes) || (size < start && !is_mostly_null(trial.data(), sizes))) {
        it_.sizes = sizes;
        it_.copy(trial.data(), it_.x);
        return size;
      }
    }
    return start;
  }

  /// Whether x is so large that its rounding shows in a residual that is still of the order of b.
  [[nodiscard]] bool is_mostly_null(const double* x, Sizes residual) const {
    constexpr double large_residual = 1e-4;
    constexpr double visible_share = 1e-5;
    if (it_.relative(residual) < large_residual) return false;
    const double terms = Vectors::largest_product(backend_, it_.n, it_.data.diagonal, x);
    return epsilon * terms > visible_share * residual.plain;
  }

  Iterate<Backend>& it_;
  Backend backend_;
  Preconditioner& cycler_;
  int power_;          ///< W is |D| to minus half of this.
  double unit_ = 1.0;  ///< Of W r.
  std::vector<Vector> basis_;
  std::vector<Vector> directions_;
  std::vector<std::vector<double>> columns_;
  std::vector<std::pair<double, double>> rotations_;
  std::vector<double> rest_;
};

}  // namespace amorpha::amg
