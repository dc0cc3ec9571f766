#pragma once

#include <amorpha/amg/solve.hpp>

#include "amg/cycle.hpp"

namespace amorpha::amg {

/// Solves for one right-hand side. The methods are flexible, as a cycle in float32 is linear only
/// to its rounding. Each runs until its own estimate of the residual is small enough, and starts
/// again from the true residual if that is not.
template <class Backend, class T>
class Krylov {
  using Vectors = VectorKernels<Backend>;
  using Mixed = MixedKernels<Backend, T>;
  using Vector = Array<double, 1>;

 public:
  Krylov(Backend backend, const Hierarchy::Data& data, Cycler<Backend, T>& cycler,
         const SolveOptions& options, Index column, const double* b, double* x)
      : backend_(backend),
        data_(data),
        cycler_(cycler),
        options_(options),
        column_(column),
        n_(data.a->shape().rows),
        b_(b),
        x_(x),
        r_(new_vector()) {}

  /// Improves x, unless the callback `was_stopped` in an earlier column.
  Convergence run(bool was_stopped) {
    result_.method =
        options_.method.value_or(data_.survey.sign != 0.0 ? Method::cg : Method::gmres);
    const double largest = Vectors::largest(backend_, n_, b_);
    if (largest == 0.0) {
      Vectors::clear(backend_, n_, x_);
      result_.history = {0.0};
      return result_;
    }
    unit_ = unit_for(largest);
    b_size_ = Vectors::norm(backend_, n_, b_, unit_);
    target_ = std::max(options_.rtol * b_size_, options_.atol);
    // Then no residual has a part there, and CG sees only the symmetric rest of the matrix.
    if (data_.survey.dirichlet_rows > 0 && !was_stopped) {
      Vectors::satisfy_dirichlet(backend_, data_.survey, b_, x_);
    }
    size_ = true_residual(x_);
    result_.history = {size_ / b_size_};

    std::optional<Status> end = was_stopped ? Status::stopped : exhaustion();
    while (!(size_ <= target_) && !end) {
      const double before = size_;
      const bool is_cg = result_.method == Method::cg;
      end = is_cg ? conjugate_gradients() : gmres();
      if (end == Status::indefinite && !options_.method) {
        result_.method = Method::gmres;
        end = exhaustion();
      } else if (!end && !(size_ < (is_cg ? 0.5 : 0.97) * before)) {
        end = Status::stagnated;
      }
    }
    result_.status = size_ <= target_ ? Status::converged : *end;
    result_.residual = size_ / b_size_;
    return result_;
  }

 private:
  [[nodiscard]] Vector new_vector() const { return {backend_.exec, {n_}}; }

  /// Sets r = b − A x, and gives its size.
  double true_residual(const double* x) {
    combine<double>(backend_, *data_.a, x, {-1.0, 0.0, 1.0, b_}, r_.data());
    return Vectors::norm(backend_, n_, r_.data(), unit_);
  }

  /// Below this, an estimate has lost touch with the true residual.
  [[nodiscard]] double goal() const { return std::max(target_, 0x1p-53 * size_); }

  [[nodiscard]] std::optional<Status> exhaustion() const {
    if (result_.iterations < options_.max_iterations) return std::nullopt;
    return Status::max_iterations;
  }

  /// Counts an iteration, and gives a reason if it must be the last.
  std::optional<Status> count(double estimate) {
    result_.history.push_back(estimate / b_size_);
    const Iteration iteration{column_, ++result_.iterations, result_.history.back()};
    if (options_.callback && options_.callback(iteration)) return Status::stopped;
    return exhaustion();
  }

  /// With each direction conjugate to the last (Notay, SIAM J. Sci. Comput. 22, 1444, 2000). On an
  /// inconsistent system the directions turn into null vectors while the residual grows; x then
  /// goes back to where that was least.
  std::optional<Status> conjugate_gradients() {
    Vector p = new_vector();
    Vector q = new_vector();
    Vector best_x;
    double* r = r_.data();
    const double enough = goal();
    double estimate = size_;
    double least = size_;
    bool x_is_best = true;
    double curvature = 0.0;
    std::optional<Status> end;
    for (bool is_first = true; estimate > enough && !end; is_first = false) {
      const T* z = cycler_.apply(r, estimate);
      const DotPair dots = Mixed::dots(backend_, n_, z, r, is_first ? r : q.data());
      Mixed::blend(backend_, n_, 1.0, z, is_first ? 0.0 : -dots.second / curvature, p.data());
      combine<double>(backend_, *data_.a, p.data(), {}, q.data());
      curvature = Vectors::dot(backend_, n_, p.data(), q.data());
      const bool is_upward = curvature * (data_.survey.sign < 0.0 ? -1.0 : 1.0) > 0.0;
      if (!is_upward || !x_is_best) {
        const double mass =
            Vectors::weighted_squares(backend_, n_, data_.survey.diagonal.data(), p.data());
        if (!is_upward) end = Status::indefinite;
        if (!(std::abs(curvature) > 0x1p-52 * mass)) end = Status::stagnated;
        if (end) break;
      }
      const double alpha = dots.first / curvature;
      estimate = Vectors::advance(backend_, n_, alpha, p.data(), q.data(), x_, r, unit_);
      if (x_is_best && !(estimate < least)) {
        if (best_x.empty()) best_x = new_vector();
        Vectors::add(backend_, n_, 1.0, x_, -alpha, p.data(), best_x.data());
      }
      x_is_best = estimate < least;
      least = std::min(least, estimate);
      end = count(estimate);
    }
    if (!x_is_best && end != Status::max_iterations && end != Status::stopped) copy_to_x(best_x);
    size_ = true_residual(x_);
    return end;
  }

  /// One run up to a restart (Saad, SIAM J. Sci. Comput. 14, 461, 1993). Givens rotations keep the
  /// Hessenberg matrix triangular, and leave the residual in the last element of `rest`.
  std::optional<Status> gmres() {
    std::vector<Vector> basis;
    std::vector<Vector> directions;
    std::vector<std::vector<double>> columns;
    std::vector<std::pair<double, double>> rotations;
    std::vector<double> rest{size_};
    Vectors::add(backend_, n_, 1.0 / size_, r_.data(), 0.0, r_.data(),
                 basis.emplace_back(new_vector()).data());
    std::optional<Status> end;
    while (std::ssize(columns) < options_.restart && std::abs(rest.back()) > goal() && !end) {
      const std::size_t j = columns.size();
      double* z = directions.emplace_back(new_vector()).data();
      Mixed::blend(backend_, n_, 1.0 / cycler_.gain(), cycler_.apply(basis[j].data(), 1.0), 0.0, z);
      double* w = basis.emplace_back(new_vector()).data();
      combine<double>(backend_, *data_.a, z, {}, w);
      std::vector<double> h{Vectors::dot(backend_, n_, w, basis[0].data())};
      for (std::size_t i = 0; i <= j; ++i) {  // The last dot product is that of w with itself.
        h.push_back(
            Vectors::subtract_and_dot(backend_, n_, h[i], basis[i].data(), w, basis[i + 1].data()));
      }
      const double length = std::sqrt(h.back());
      for (std::size_t i = 0; i < j; ++i) {
        const auto [cosine, sine] = rotations[i];
        std::tie(h[i], h[i + 1]) =
            std::pair(cosine * h[i] + sine * h[i + 1], cosine * h[i + 1] - sine * h[i]);
      }
      const double pivot = std::hypot(h[j], length);
      if (!(pivot > 0.0 && std::isfinite(pivot))) break;
      const auto [cosine, sine] = rotations.emplace_back(h[j] / pivot, length / pivot);
      h[j] = pivot;
      columns.push_back(std::move(h));
      rest.push_back(-sine * rest[j]);
      rest[j] *= cosine;
      end = count(std::abs(rest.back()));
      if (length > 0.0) Vectors::add(backend_, n_, 1.0 / length, w, 0.0, w, w);
    }

    // Rounding can spoil the last steps on a singular matrix, so fewer are tried until one helps.
    Vector& trial = basis.front();
    for (std::size_t steps = columns.size(); steps > 0; steps /= 2) {
      std::vector<double> weights = rest;
      for (std::size_t j = steps; j-- > 0;) {
        weights[j] /= columns[j][j];
        for (std::size_t i = 0; i < j; ++i) weights[i] -= weights[j] * columns[j][i];
        Vectors::add(backend_, n_, 1.0, j + 1 == steps ? x_ : trial.data(), weights[j],
                     directions[j].data(), trial.data());
      }
      if (const double size = true_residual(trial.data());
          size < size_ && (size <= target_ || !is_mostly_null(trial.data(), size))) {
        size_ = size;
        copy_to_x(trial);
        break;
      }
    }
    return end;
  }

  /// Whether x is so large that its rounding shows in a residual that is still of the order of b.
  [[nodiscard]] bool is_mostly_null(const double* x, double residual) const {
    if (residual < 1e-4 * b_size_) return false;
    const double terms = Vectors::largest_product(backend_, n_, data_.survey.diagonal.data(), x);
    return 0x1p-53 * terms > 1e-5 * residual;
  }

  void copy_to_x(const Vector& from) {
    copy_bytes(backend_.exec, from.data(), from.device(), x_, from.device(),
               static_cast<std::size_t>(n_) * sizeof(double));
  }

  Backend backend_;
  const Hierarchy::Data& data_;
  Cycler<Backend, T>& cycler_;
  const SolveOptions& options_;
  Index column_;
  Index n_;
  const double* b_;
  double* x_;
  Vector r_;
  double unit_ = 1.0;    ///< The size of b's numbers.
  double b_size_ = 0.0;  ///< |b|
  double target_ = 0.0;
  double size_ = 0.0;  ///< Of the true residual.
  Convergence result_;
};

}  // namespace amorpha::amg
