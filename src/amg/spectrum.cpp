#include "amg/spectrum.hpp"

#include <algorithm>
#include <numbers>

#include "amg/kernels.hpp"
#include "amg/panel.hpp"

namespace amorpha::amg {
namespace {

constexpr int estimate_steps = 10;

/// Estimates approach the radius from below, and a smoother diverges if it is much too low.
constexpr double estimate_margin = 1.1;

/// Gershgorin's bound is taken as soon as an estimate has reached this share of it.
constexpr double close_to_bound = 0.85;

/// The largest eigenvalue of a symmetric tridiagonal matrix, by bisection: λ is above all if T − λ
/// has negative pivots.
double largest_eigenvalue(const std::vector<double>& diagonal, const std::vector<double>& beside) {
  double low = std::ranges::max(diagonal);
  double high = low + 2.0 * std::ranges::max(beside);
  for (int halving = 0; halving < 30; ++halving) {
    const double middle = (low + high) / 2.0;
    double pivot = -1.0;
    for (std::size_t k = 0; k < diagonal.size() && pivot < 0.0; ++k) {
      pivot = diagonal[k] - middle - beside[k] * beside[k] / pivot;
    }
    (pivot < 0.0 ? high : low) = middle;
  }
  return high;
}

/// Lanczos in the inner product of D⁻¹ for a symmetric matrix, and else the power method. It stops
/// early on reaching `enough`.
template <class Backend>
double iterate_for_radius(Backend backend, const Operator& level, double enough) {
  using Vectors = VectorKernels<Backend>;
  const Index n = level.a.shape().rows;
  Array<double, 2> storage(backend.exec, {4, n});
  double* r = storage.data();
  double* z = r + n;
  double* earlier = z + n;
  double* next = earlier + n;
  const auto divide = [&] {
    divide_panel(backend.exec, n, 1, {level.diagonal.inverses.data(), level.diagonal.size, 1.0}, r,
                 {1.0}, z);
  };
  Vectors::write_noise(backend, n, level.scales, r);

  double estimate = 1.0;
  if (level.sign == 0.0) {
    // A matrix that is scaled on both sides is measured so, or its softest rows would hide the
    // rest.
    const auto measure = [&](double unit) {
      return level.scaling == Scaling::both_sides
                 ? Vectors::scaled_norm(backend, n, r, level.scales)
                 : Vectors::norm(backend, n, z, unit);
    };
    divide();
    double length = measure(larger(Vectors::largest(backend, n, z), 1e-300));
    for (int step = 0; step < estimate_steps && length > 0.0; ++step) {
      combine(backend, level.a, level.stencil, z, {.of_product = 1.0 / length}, r);
      divide();
      length = estimate = measure(1.0);
    }
    return estimate;
  }

  std::vector<double> diagonal;
  std::vector<double> beside;
  double earlier_length = 1.0;
  for (int step = 0; step < estimate_steps && estimate < enough; ++step) {
    divide();
    const double length = std::sqrt(level.sign * Vectors::dot(backend, n, r, z));
    if (!(length > 1e-8)) break;  // The space is exhausted, or D is indefinite.
    combine(backend, level.a, level.stencil, z,
            {1.0 / length, 0.0, -length / earlier_length, step == 0 ? nullptr : earlier}, next);
    diagonal.push_back(level.sign * Vectors::dot(backend, n, next, z) / length);
    beside.push_back(step == 0 ? 0.0 : length);
    estimate = largest_eigenvalue(diagonal, beside);
    Vectors::add(backend, n, 1.0, next, -diagonal.back() / length, r, earlier);
    std::swap(r, earlier);
    earlier_length = length;
  }
  return estimate;
}

}  // namespace

double estimate_radius(const Executor& exec, const Operator& level) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    const double bound = level.a.has_blocks() ? std::numeric_limits<double>::infinity()
                                              : DiagonalKernels<Backend>::gershgorin_bound(
                                                    backend, level.a, level.scales, level.scaling);
    // The trace of D⁻¹ A shows that the radius is at least 1.
    const double estimate = larger(1.0, iterate_for_radius(backend, level, close_to_bound * bound));
    return estimate >= close_to_bound * bound ? bound : estimate_margin * estimate;
  });
}

std::vector<double> step_weights(Smoother smoother, int sweeps, double radius) {
  // Dividing by the rows' absolute sums leaves a radius of at most 1.
  if (smoother == Smoother::l1_jacobi) radius = 1.0;
  std::vector<double> weights(static_cast<std::size_t>(sweeps), 4.0 / (3.0 * radius));
  if (smoother != Smoother::chebyshev) return weights;
  // The reciprocal roots of the polynomial that is least on the upper part of the spectrum. Large
  // and small ones alternate, so that no partial product grows much.
  const double low = radius / (3.0 * sweeps);
  for (int step = 0; step < sweeps; ++step) {
    const int root = step % 2 == 0 ? step / 2 : sweeps - 1 - step / 2;
    const double cosine = std::cos(std::numbers::pi * (root + 0.5) / sweeps);
    weights[static_cast<std::size_t>(step)] = 2.0 / (radius + low + (radius - low) * cosine);
  }
  return weights;
}

}  // namespace amorpha::amg
