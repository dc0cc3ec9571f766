#include "glass/elastic/spline.hpp"

namespace amorpha::glass {
namespace {

/// At point `at` of four, from Lagrange's form.
double slope_of_cubic(std::span<const double> x, std::span<const double> y, std::size_t at) {
  double slope = 0.0;
  for (std::size_t k = 0; k < 4; ++k) {
    if (k == at) continue;
    double term = (y[k] - y[at]) / (x[k] - x[at]);
    for (std::size_t m = 0; m < 4; ++m) {
      if (m != k && m != at) term *= (x[at] - x[m]) / (x[k] - x[m]);
    }
    slope += term;
  }
  return slope;
}

}  // namespace

std::vector<std::array<double, 4>> spline(std::span<const double> x, std::span<const double> y,
                                          std::array<double, 2> ends) {
  const std::size_t pieces = x.size() - 1;
  const auto width = [&](std::size_t k) { return x[k + 1] - x[k]; };
  const auto chord = [&](std::size_t k) { return (y[k + 1] - y[k]) / width(k); };

  // Equal curvatures at the inner knots are a tridiagonal system for the slopes. Elimination leaves
  // slopes[k] + next[k] · slopes[k + 1] on the left.
  std::vector<double> slopes(x.size(), ends[0]);
  std::vector<double> next(x.size());
  for (std::size_t k = 1; k < pieces; ++k) {
    const double pivot = 2.0 * (width(k - 1) + width(k)) - width(k) * next[k - 1];
    const double load = 3.0 * (width(k) * chord(k - 1) + width(k - 1) * chord(k));
    next[k] = width(k - 1) / pivot;
    slopes[k] = (load - width(k) * slopes[k - 1]) / pivot;
  }
  slopes.back() = ends[1];
  std::vector<std::array<double, 4>> cubics(pieces);
  for (std::size_t k = pieces; k-- > 0;) {
    slopes[k] -= next[k] * slopes[k + 1];
    const double bend = (slopes[k] + slopes[k + 1] - 2.0 * chord(k)) / width(k);
    cubics[k] = {y[k], slopes[k], (chord(k) - slopes[k]) / width(k) - bend, bend / width(k)};
  }
  return cubics;
}

std::array<double, 2> end_slopes(std::span<const double> x, std::span<const double> y) {
  return {slope_of_cubic(x.first(4), y.first(4), 0), slope_of_cubic(x.last(4), y.last(4), 3)};
}

}  // namespace amorpha::glass
