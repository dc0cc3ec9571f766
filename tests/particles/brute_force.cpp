#include "particles/brute_force.hpp"

#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace amorpha::testing {
namespace {

using particles::Cell;
using particles::DiameterRule;

Point widened(const particles::CellVector& v) { return {v[0], v[1], v[2], v[3]}; }

Tensor vectors_of(const Cell& cell) {
  Tensor h{};
  for (int a = 0; a < 4; ++a) {
    for (int b = 0; b < 4; ++b) {
      h[a][b] = a < cell.dimension && b < cell.dimension ? cell.vectors[a][b] : double(a == b);
    }
  }
  return h;
}

Point plus(Point a, long double factor, const Point& b) {
  for (int k = 0; k < 4; ++k) a[k] += factor * b[k];
  return a;
}

long double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

Point times(const Point& v, const Tensor& m) {
  Point result{};
  for (int k = 0; k < 4; ++k) result = plus(result, v[k], m[k]);
  return result;
}

/// By Gram–Schmidt: m = L Q, so the rows of L⁻¹ m are orthogonal.
Tensor inverse(const Tensor& m) {
  Tensor rows = m;
  Tensor steps = vectors_of({.dimension = 0});
  Tensor result{};
  for (int k = 0; k < 4; ++k) {
    for (int j = 0; j < k; ++j) {
      const long double along = dot(rows[k], rows[j]) / dot(rows[j], rows[j]);
      rows[k] = plus(rows[k], -along, rows[j]);
      steps[k] = plus(steps[k], -along, steps[j]);
    }
    for (int a = 0; a < 4; ++a)
      result[a] = plus(result[a], rows[k][a] / dot(rows[k], rows[k]), steps[k]);
  }
  return result;
}

double reach_of(const Configuration& frame, const particles::NeighborOptions& options, int i,
                int j) {
  if (options.diameter_rule != DiameterRule::none) {
    const double mean = (frame.diameters[i] + frame.diameters[j]) / 2;
    return options.diameter_rule == DiameterRule::scale ? options.cutoff * mean
                                                        : options.cutoff + mean - 1;
  }
  for (const particles::PairCutoff& pair : options.pair_cutoffs) {
    if (std::minmax(pair.first, pair.second) == std::minmax(frame.types[i], frame.types[j]))
      return pair.cutoff;
  }
  return options.cutoff;
}

/// Two-sided Jacobi. Leaves the eigenvalues on the diagonal and returns the vectors as rows.
Tensor diagonalize(Tensor& y) {
  Tensor vectors = vectors_of({.dimension = 0});
  for (int step = 0; step < 8 * 16; ++step) {
    const int p = step / 4 % 4;
    const int q = step % 4;
    if (p >= q || y[p][q] == 0) continue;
    const long double angle = std::atan(2 * y[p][q] / (y[p][p] - y[q][q])) / 2;
    const long double c = std::cos(angle);
    const long double s = std::sin(angle);
    const auto turn = [&](long double& a, long double& b) {
      std::tie(a, b) = std::pair(c * a + s * b, c * b - s * a);
    };
    for (int k = 0; k < 4; ++k) turn(y[p][k], y[q][k]);
    for (int k = 0; k < 4; ++k) turn(y[k][p], y[k][q]);
    for (int k = 0; k < 4; ++k) turn(vectors[p][k], vectors[q][k]);
  }
  return vectors;
}

ExpectedStrain fit(const std::vector<std::pair<Point, Point>>& bonds, int dimension) {
  ExpectedStrain result{.neighbors = static_cast<int>(bonds.size())};
  Tensor y{};
  for (const auto& [before, after] : bonds) {
    for (int a = 0; a < 4; ++a) y[a] = plus(y[a], before[a], before);
  }
  const Tensor vectors = diagonalize(y);
  const long double largest = std::max({y[0][0], y[1][1], y[2][2], y[3][3]});
  int rank = 0;
  for (int k = 0; k < 4; ++k) {
    result.is_borderline |= y[k][k] > 0.9e-10L * largest && y[k][k] < 1.1e-10L * largest;
    result.is_borderline |= std::abs(y[k][k] - 1e-3L * largest) < 1e-9L * largest;
    if (y[k][k] <= 1e-10L * largest) continue;
    rank += y[k][k] >= 1e-3L * largest ? 1 : 0;
    result.condition = std::max(result.condition, largest / y[k][k]);
    for (const auto& [before, after] : bonds) {
      for (int a = 0; a < 4; ++a) {
        result.gradient[a] =
            plus(result.gradient[a], after[a] * dot(before, vectors[k]) / y[k][k], vectors[k]);
      }
    }
  }
  result.valid = rank == dimension && result.neighbors > dimension;
  for (const auto& [before, after] : bonds) {
    result.bond_squares += dot(after, after);
    for (int a = 0; a < 4; ++a)
      result.d2min += std::pow(after[a] - dot(result.gradient[a], before), 2);
  }
  return result;
}

}  // namespace

Uploaded::Uploaded(const Executor& exec, const Configuration& source)
    : positions_(upload(exec, source.positions)),
      ids_(upload(exec, source.ids)),
      types_(upload(exec, source.types)),
      diameters_(upload(exec, source.diameters)) {
  frame = {.positions = View<const double, 2>(reinterpret_cast<const double*>(positions_.data()),
                                              {positions_.size(), source.cell.dimension}, {32, 8},
                                              exec.device()),
           .cell = source.cell,
           .unflipped = source.unflipped,
           .ids = ids_.view(),
           .types = types_.view(),
           .diameters = diameters_.view()};
}

std::vector<Bond> all_bonds(const Configuration& frame, const particles::NeighborOptions& options) {
  const Tensor h = vectors_of(frame.cell);
  const Tensor fractions = inverse(h);
  Point per_width{};
  for (int a = 0; a < 4; ++a) {
    per_width[a] = std::hypot(std::hypot(fractions[0][a], fractions[1][a]),
                              std::hypot(fractions[2][a], fractions[3][a]));
  }
  std::vector<Bond> bonds;
  for (int i = 0; i < std::ssize(frame.positions); ++i) {
    for (int j = 0; j < std::ssize(frame.positions); ++j) {
      const double reach = reach_of(frame, options, i, j);
      const Point apart = plus(widened(frame.positions[j]), -1, widened(frame.positions[i]));
      const Point s = times(apart, fractions);
      std::array<int, 4> low{};
      std::array<int, 4> count{1, 1, 1, 1};
      for (int a = 0; a < frame.cell.dimension; ++a) {
        if (!frame.cell.periodic[a]) continue;
        const auto middle = static_cast<double>(-s[a]);
        const double spread = 1.001 * reach * static_cast<double>(per_width[a]);
        low[a] = static_cast<int>(std::ceil(middle - spread));
        count[a] = std::max(0, static_cast<int>(std::floor(middle + spread)) - low[a] + 1);
      }
      for (int k = 0; k < count[0] * count[1] * count[2] * count[3]; ++k) {
        Bond bond{i, j, low, apart};
        for (int a = 0, rest = k; a < 4; rest /= count[a++]) {
          bond.shift[a] += rest % count[a];
          bond.vector = plus(bond.vector, bond.shift[a], h[a]);
        }
        const bool is_itself = i == j && bond.shift == std::array<int, 4>{};
        if (!is_itself && std::sqrt(dot(bond.vector, bond.vector)) < reach) bonds.push_back(bond);
      }
    }
  }
  return bonds;
}

std::vector<ExpectedStrain> expected_strain(const Configuration& reference,
                                            const Configuration& current,
                                            const particles::StrainOptions& options) {
  const bool swapped = options.neighbors_from == particles::NeighborsFrom::current;
  const Configuration& from = swapped ? current : reference;
  const Configuration& to = swapped ? reference : current;
  const Tensor from_fractions = inverse(vectors_of(from.unflipped.value_or(from.cell)));
  const Tensor carrier = vectors_of(to.unflipped.value_or(to.cell));
  const Tensor stored = vectors_of(to.cell);
  const Tensor stored_fractions = inverse(stored);

  std::vector<std::vector<std::pair<Point, Point>>> by_particle(from.positions.size());
  for (const Bond& bond : all_bonds(from, options.neighbor_options())) {
    Point d = plus(widened(to.positions[bond.j]), -1, widened(to.positions[bond.i]));
    const Point images =
        times(plus(d, -1, times(times(bond.vector, from_fractions), carrier)), stored_fractions);
    for (int a = 0; a < to.cell.dimension; ++a) {
      if (to.cell.periodic[a]) d = plus(d, -std::rint(images[a]), stored[a]);
    }
    by_particle[bond.i].emplace_back(swapped ? d : bond.vector, swapped ? bond.vector : d);
  }
  std::vector<ExpectedStrain> result;
  result.reserve(by_particle.size());
  for (const auto& bonds : by_particle) result.push_back(fit(bonds, from.cell.dimension));
  return result;
}

Configuration scattered(const Cell& cell, int n, std::mt19937_64& random) {
  Configuration frame{.cell = cell};
  for (int i = 0; i < n; ++i) {
    particles::CellVector& x = frame.positions.emplace_back();
    for (int a = 0; a < cell.dimension; ++a) {
      const double s = std::uniform_real_distribution<double>(0, 1)(random);
      for (int b = 0; b < cell.dimension; ++b) x[b] += s * cell.vectors[a][b];
    }
  }
  return frame;
}

Configuration deformed(const Configuration& from, const Cell& to, double noise,
                       std::mt19937_64& random) {
  Configuration frame = from;
  frame.cell = to;
  const Tensor fractions = inverse(vectors_of(from.cell));
  for (particles::CellVector& x : frame.positions) {
    const Point moved = times(times(widened(x), fractions), vectors_of(to));
    for (int a = 0; a < to.dimension; ++a) {
      x[a] = static_cast<double>(moved[a]) + noise * std::normal_distribution<double>()(random);
    }
  }
  return frame;
}

Problem random_problem(unsigned seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution<double>(low, high)(random);
  };
  const auto one_in = [&](unsigned n) { return random() % n == 0; };
  const int dimension = std::array{3, 2, 3, 2, 1, 4}[seed % 6];
  Cell cell{.dimension = dimension};
  Cell later = cell;
  double volume = 1;
  for (int a = 0; a < dimension; ++a) {
    volume *= cell.vectors[a][a] = one_in(5) ? between(0.5, 2) : between(2, 14.0 - 2.5 * dimension);
    later.periodic[a] = cell.periodic[a] = !one_in(4);
    for (int b = 0; b < a; ++b)
      cell.vectors[a][b] = between(-0.3, 0.3) * std::min(cell.vectors[a][a], cell.vectors[b][b]);
    for (int b = 0; b <= a; ++b)
      later.vectors[a][b] = cell.vectors[a][b] +
                            between(-0.1, 0.1) * std::min(cell.vectors[a][a], cell.vectors[b][b]);
  }

  Problem problem;
  const int n = std::clamp(static_cast<int>(volume * between(0.3, 3)), 1, 120);
  problem.reference = scattered(cell, n, random);
  for (int i = 0; i < n; ++i) {
    problem.reference.types.push_back(static_cast<std::int32_t>(random() % 3) * 7 - 2);
    problem.reference.diameters.push_back(between(0.4, 1.5));
  }
  // Large noise makes bonds wrap.
  problem.current = deformed(problem.reference, later, one_in(4) ? 1.0 : 0.05, random);
  for (Configuration* frame : {&problem.reference, &problem.current}) {
    if (one_in(2)) continue;
    for (particles::CellVector& x : frame->positions) {  // Stored far outside the cell.
      for (int a = 0; a < dimension; ++a) {
        const double images = cell.periodic[a] ? std::round(between(-3, 3)) : 0.0;
        for (int b = 0; b < dimension; ++b) x[b] += images * frame->cell.vectors[a][b];
      }
    }
  }
  particles::StrainOptions& options = problem.options;
  options.cutoff = between(0.6, 2.2);
  if (one_in(2)) options.normalize = particles::Normalize::sum;
  if (one_in(5)) options.neighbors_from = particles::NeighborsFrom::current;
  if (one_in(4)) {
    options.diameter_rule = one_in(2) ? DiameterRule::shift : DiameterRule::scale;
    options.cutoff = std::max(options.cutoff, 0.7);
  } else if (one_in(3)) {
    options.pair_cutoffs = {{5, -2, between(0.5, 2.5)}, {5, 5, between(0.5, 2.5)}};
  }
  return problem;
}

}  // namespace amorpha::testing
