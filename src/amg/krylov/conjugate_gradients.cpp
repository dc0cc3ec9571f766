// Each direction is conjugate to the last (Notay, SIAM J. Sci. Comput. 22, 1444, 2000). For a
// Hermitian matrix every factor is real, so complex vectors count as real ones of twice the length.
// The residual can grow, and does so without bound on an inconsistent system, so x ends where that
// was least.

#include "amg/krylov/iterate.hpp"

namespace amorpha::amg::krylov {
namespace {

class ConjugateGradients {
 public:
  explicit ConjugateGradients(Iterate& it) : it_(it), p_(it.new_panel()), q_(it.new_panel()) {}

  void run(const Columns& columns) {
    it_.refresh_residual();
    it_.r_is_true = false;
    for (const int c : columns) {
      estimates_[c] = it_[c].sizes;
      least_[c] = start_[c] = it_[c].error(it_[c].sizes);
      x_is_best_[c] = true;
    }
    const auto goes_on = [&](int c) {
      return !it_[c].is_done(estimates_[c]) && least_[c] > epsilon * start_[c] && !it_[c].end;
    };
    bool is_first = true;
    for (Columns active = where(columns, goes_on); !active.empty();
         active = where(active, goes_on), is_first = false) {
      const Numbers slopes = find_directions(active, is_first);
      active = with_upward_curvature(active);
      if (!active.empty()) step(active, slopes);
    }
    finish(columns);
  }

 private:
  /// Sets p, q = A p and the curvatures p · q, and gives the slopes z · r.
  Numbers find_directions(const Columns& active, bool is_first) {
    const double* r = it_.r.data();
    const Correction z =
        it_.precondition(active, r, numbers_on(active, [&](int c) { return estimates_[c].plain; }));
    const Factors<2> dots = it_.panels->dots(z, r, is_first ? r : q_.data());
    const auto beta = [&](int c) { return -dots[1][c] / curvatures_[c]; };
    it_.panels->blend(constant_on(active, 1.0), z,
                      is_first ? Numbers{} : numbers_on(active, beta, 1.0), p_.data());
    it_.multiply(p_.data(), q_.data());
    curvatures_ = it_.panels->dot(p_.data(), q_.data(), {});
    return dots[0];
  }

  /// Ends the other columns, and those whose curvature is only rounding.
  Columns with_upward_curvature(const Columns& active) {
    const KrylovSystem& system = it_.task.system;
    const auto is_upward = [&](int c) {
      return (system.sign < 0.0 ? -curvatures_[c] : curvatures_[c]) > 0.0;
    };
    const Columns doubtful = where(active, [&](int c) { return !is_upward(c) || !x_is_best_[c]; });
    if (doubtful.empty()) return active;
    const Numbers masses = system.diagonal == nullptr
                               ? Numbers{}
                               : it_.panels->dot(p_.data(), p_.data(), {system.diagonal});
    for (const int c : doubtful) {
      if (!is_upward(c)) it_[c].end = Status::indefinite;
      if (!(std::abs(curvatures_[c]) > 2.0 * epsilon * masses[c])) it_[c].end = Status::stagnated;
    }
    return where(active, [&](int c) { return !it_[c].end; });
  }

  void step(const Columns& active, const Numbers& slopes) {
    const Numbers alphas = numbers_on(active, [&](int c) { return slopes[c] / curvatures_[c]; });
    const PerColumn<Sizes> sizes = it_.roots(
        it_.panels->advance(alphas, p_.data(), q_.data(), it_.x, it_.r.data(), it_.gauge()));
    Columns worsened;
    for (const int c : active) {
      const double error = it_[c].error(sizes[c]);
      const bool improves = error < least_[c] || it_[c].is_done(sizes[c]);
      if (x_is_best_[c] && !improves) worsened.push_back(c);
      x_is_best_[c] = improves;
      least_[c] = std::min(least_[c], error);
      estimates_[c] = sizes[c];
      last_alphas_[c] = alphas[c];
      it_[c].count(sizes[c]);
    }
    if (worsened.empty()) return;
    it_.keep_x(worsened, best_x_);
    it_.panels->blend(numbers_on(worsened, [&](int c) { return -alphas[c]; }), p_.data(),
                      for_all_columns(1.0), best_x_.data());
  }

  void finish(const Columns& columns) {
    it_.set_x(where(columns, [&](int c) { return !x_is_best_[c]; }), best_x_.data());
    it_.measure(columns);
    const Columns arrived = where(columns, [&](int c) {
      return x_is_best_[c] && !it_[c].end && it_[c].is_done(estimates_[c]) &&
             it_[c].is_done(it_[c].sizes);
    });
    const Numbers lengths = it_.lengths(arrived, p_.data());
    for (const int c : arrived) it_[c].last_step = std::abs(last_alphas_[c]) * lengths[c];
    // A whole run that does not halve the error has met rounding.
    for (const int c : columns) {
      const bool halves = it_[c].error(it_[c].sizes) < 0.5 * start_[c];
      if (!it_[c].end && !halves) it_[c].end = Status::stagnated;
    }
  }

  Iterate& it_;
  Array<double, 2> p_;
  Array<double, 2> q_;
  Array<double, 2> best_x_;
  PerColumn<Sizes> estimates_{};
  PerColumn<bool> x_is_best_{};
  Numbers start_{};
  Numbers least_{};
  Numbers curvatures_{};
  Numbers last_alphas_{};
};

}  // namespace

void run_conjugate_gradients(Iterate& it, const Columns& columns) {
  ConjugateGradients(it).run(columns);
}

}  // namespace amorpha::amg::krylov
