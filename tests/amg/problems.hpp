#pragma once

// Model problems on grids, for tests and benchmarks.

#include <amorpha/sparse/assembly.hpp>
#include <cmath>
#include <functional>
#include <vector>

namespace amorpha::testing {

using Point = std::array<int, 3>;

/// Compressed rows on the host.
struct Problem {
  Index block = 1;
  std::vector<std::int32_t> offsets = {0};
  std::vector<std::int32_t> columns = {};
  std::vector<double> values = {};
  std::vector<double> coordinates = {};

  [[nodiscard]] Index rows() const { return (std::ssize(offsets) - 1) * block; }

  [[nodiscard]] sparse::Matrix on(const Executor& exec) const {
    const auto sent = [&](const auto& vector) {
      using Element = std::remove_reference_t<decltype(vector[0])>;
      return to_device(exec, View<Element, 1>(vector.data(), {std::ssize(vector)}));
    };
    return sparse::from_csr(exec, sent(offsets).view(), sent(columns).view(), sent(values).view(),
                            {rows(), rows()}, {.block = {block, block}})
        .matrix;
  }
};

inline void for_each_point(Point first, Point past, const std::function<void(Point)>& visit) {
  for (int x = first[0]; x < past[0]; ++x) {
    for (int y = first[1]; y < past[1]; ++y) {
      for (int z = first[2]; z < past[2]; ++z) visit({x, y, z});
    }
  }
}

/// A point's number on a grid, or −1 outside it.
inline int number_of(Point point, Point sides) {
  for (int axis = 0; axis < 3; ++axis) {
    if (point[axis] < 0 || point[axis] >= sides[axis]) return -1;
  }
  return (point[0] * sides[1] + point[1]) * sides[2] + point[2];
}

struct Medium {
  bool is_insulated = false;  ///< Neumann walls in place of Dirichlet ones.
  /// Of the link from one point to the next.
  std::function<double(Point, Point)> conductance = {};
};

/// Five or seven points; an axis of length 1 is left out.
inline Problem diffusion(Point sides, const Medium& medium = {}) {
  Problem problem;
  for_each_point({}, sides, [&](Point point) {
    double own = 0.0;
    std::size_t diagonal = 0;
    for (const int step : {-3, -2, -1, 0, 1, 2, 3}) {
      Point next = point;
      if (step == 0) {
        diagonal = problem.values.size();
      } else {
        next[3 - std::abs(step)] += step < 0 ? -1 : 1;
        if (sides[3 - std::abs(step)] == 1) continue;
      }
      const double link = step == 0            ? 0.0
                          : medium.conductance ? medium.conductance(point, next)
                                               : 1;
      const int column = number_of(next, sides);
      if (column >= 0 || !medium.is_insulated) own += link;
      if (column < 0) continue;
      problem.columns.push_back(column);
      problem.values.push_back(-link);
    }
    problem.values[diagonal] = own;
    problem.offsets.push_back(static_cast<std::int32_t>(problem.columns.size()));
  });
  return problem;
}

/// ∫ ∂ᵢφ ∂ⱼψ over the unit cube, for the trilinear functions of two of its corners.
inline double gradient_product(Point from, Point to, int i, int j) {
  double product = 1.0;
  for (int axis = 0; axis < 3; ++axis) {
    const double left = 2 * from[axis] - 1;
    const double right = 2 * to[axis] - 1;
    if (axis == i && axis == j) {
      product *= left * right;
    } else if (axis == i || axis == j) {
      product *= (axis == i ? left : right) / 2;
    } else {
      product *= left == right ? 1.0 / 3 : 1.0 / 6;
    }
  }
  return product;
}

/// Unit hexahedra with Poisson's ratio 0.3, in 3 × 3 blocks. Unless the body is free, a further
/// layer joins its low x side to a wall.
inline Problem elasticity(Point sides, bool is_free = false) {
  constexpr double lambda = 0.3 / (1.3 * 0.4);
  constexpr double mu = 0.5 / 1.3;
  std::array<std::array<double, 9>, 64> element{};
  for (int pair = 0; pair < 64; ++pair) {
    const Point from{pair >> 5, pair >> 4 & 1, pair >> 3 & 1};
    const Point to{pair >> 2 & 1, pair >> 1 & 1, pair & 1};
    const auto integral = [&](int i, int j) { return gradient_product(from, to, i, j); };
    for (int k = 0; k < 9; ++k) {
      const double trace = k % 4 == 0 ? integral(0, 0) + integral(1, 1) + integral(2, 2) : 0.0;
      element[pair][k] = lambda * integral(k / 3, k % 3) + mu * (integral(k % 3, k / 3) + trace);
    }
  }

  Problem problem{.block = 3};
  for_each_point({}, sides, [&](Point point) {
    std::array<std::array<double, 9>, 27> sums{};
    for (int pair = 0; pair < 64; ++pair) {
      const Point cell{point[0] - (pair >> 5), point[1] - (pair >> 4 & 1),
                       point[2] - (pair >> 3 & 1)};
      const int wall = is_free ? 0 : 1;
      if (number_of({cell[0] + wall, cell[1], cell[2]},
                    {sides[0] - 1 + wall, sides[1] - 1, sides[2] - 1}) < 0)
        continue;
      const Point offset{cell[0] + (pair >> 2 & 1) - point[0] + 1,
                         cell[1] + (pair >> 1 & 1) - point[1] + 1,
                         cell[2] + (pair & 1) - point[2] + 1};
      for (int k = 0; k < 9; ++k) sums[number_of(offset, {3, 3, 3})][k] += element[pair][k];
    }
    for (int near = 0; near < 27; ++near) {
      const int column = number_of(
          {point[0] + near / 9 - 1, point[1] + near / 3 % 3 - 1, point[2] + near % 3 - 1}, sides);
      if (column < 0) continue;
      problem.columns.push_back(column);
      problem.values.insert(problem.values.end(), sums[near].begin(), sums[near].end());
    }
    problem.offsets.push_back(static_cast<std::int32_t>(problem.columns.size()));
    problem.coordinates.insert(problem.coordinates.end(), point.begin(), point.end());
  });
  return problem;
}

}  // namespace amorpha::testing
