#pragma once

#include "amg/krylov/iteration.hpp"

namespace amorpha::amg {

/// One run from the true residual, with each direction conjugate to the last (Notay, SIAM J. Sci.
/// Comput. 22, 1444, 2000). The residual can grow, and does so without bound on an inconsistent
/// system, so x ends where that was least. Gives a reason not to run again.
template <class Backend>
std::optional<Status> conjugate_gradients(Iterate<Backend>& it, Preconditioner& cycler) {
  using Vectors = VectorKernels<Backend>;
  const Backend backend = it.backend;
  const KrylovSystem& survey = it.data;
  Array<double, 1> p = it.new_vector();
  Array<double, 1> q = it.new_vector();
  Array<double, 1> best_x;
  double* r = it.r.data();
  const double start = it.error(it.sizes);
  Sizes estimate = it.sizes;
  double least = start;
  bool x_is_best = true;
  double curvature = 0.0;
  double alpha = 0.0;
  std::optional<Status> end;
  for (bool is_first = true; !it.is_done(estimate) && least > epsilon * start && !end;
       is_first = false) {
    const Correction z = cycler.apply(backend.exec, r, {estimate.plain});
    const DotPair dots = std::visit(
        [&]<class T>(const T* from) {
          return MixedKernels<Backend, T>::dots(backend, it.n, from, r, is_first ? r : q.data());
        },
        z);
    blend(backend, it.n, 1.0, z, is_first ? 0.0 : -dots.second / curvature, p.data());
    it.multiply(p.data(), {}, q.data());
    curvature = Vectors::dot(backend, it.n, p.data(), q.data());
    const bool is_upward = curvature * (survey.sign < 0.0 ? -1.0 : 1.0) > 0.0;
    if (!is_upward || !x_is_best) {
      const double mass = Vectors::weighted_squares(backend, it.n, survey.diagonal, p.data());
      if (!is_upward) end = Status::indefinite;
      if (!(std::abs(curvature) > 2.0 * epsilon * mass)) end = Status::stagnated;
      if (end) break;
    }
    alpha = dots.first / curvature;
    estimate = Vectors::advance(backend, it.n, alpha, p.data(), q.data(), it.x, r, it.gauge);
    const bool improves = it.error(estimate) < least || it.is_done(estimate);
    if (x_is_best && !improves) {
      if (best_x.empty()) best_x = it.new_vector();
      Vectors::add(backend, it.n, 1.0, it.x, -alpha, p.data(), best_x.data());
    }
    x_is_best = improves;
    least = std::min(least, it.error(estimate));
    end = it.count(estimate);
  }
  if (!x_is_best) it.copy(best_x.data(), it.x);
  it.sizes = it.true_residual(it.x);
  if (x_is_best && !end && it.is_done(estimate) && it.is_done(it.sizes)) {
    it.last_step = std::abs(alpha) * it.length(p.data());
  }
  // A whole run that does not halve the error has met rounding.
  if (!end && !(it.error(it.sizes) < 0.5 * start)) return Status::stagnated;
  return end;
}

}  // namespace amorpha::amg
