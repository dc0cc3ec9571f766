#include "amg/systems/factors.hpp"

#include <algorithm>
#include <amorpha/amg/solve.hpp>
#include <cmath>
#include <numeric>
#include <vector>

#include "amg/blocks.hpp"
#include "amg/systems/matching.hpp"

// As in glass/elastic/dense.cpp, with which this file shares Eigen's functions.
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_NO_CPUID
#define Eigen amorpha_eigen
#include <Eigen/SparseLU>

namespace amorpha::amg {
namespace {

using Columns = Eigen::SparseMatrix<double>;
using Vector = Eigen::VectorXd;
using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;
using Lu = Eigen::SparseLU<Columns, Eigen::NaturalOrdering<int>>;

/// Calls `visit(row, column, value)` for each stored number.
template <class Sparse, class Visit>
void for_each_stored(Sparse& a, const Visit& visit) {
  for (int column = 0; column < a.cols(); ++column) {
    for (int k = a.outerIndexPtr()[column]; k < a.outerIndexPtr()[column + 1]; ++k) {
      visit(a.innerIndexPtr()[k], column, a.valuePtr()[k]);
    }
  }
}

/// The nonzeros.
Columns columns_of(const Matrix& matrix) {
  const Blocks a = blocks_of(matrix);
  const auto n = static_cast<int>(matrix.shape().rows);
  std::vector<Eigen::Triplet<double>> triplets;
  for (int line = 0; line < n; ++line) {
    const int node = line / a.height;
    for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
      for (int c = 0; c < a.width; ++c) {
        const double value = a.block(entry)[line % a.height * a.width + c];
        if (value != 0.0) triplets.emplace_back(line, a.rows.columns[entry] * a.width + c, value);
      }
    }
  }
  Columns result(n, n);
  result.setFromTriplets(triplets.begin(), triplets.end());
  return result;
}

/// With each row and column at its new place, and the whole diagonal stored.
Columns permuted(const Columns& a, const std::vector<int>& rows, const std::vector<int>& columns) {
  std::vector<Eigen::Triplet<double>> triplets;
  for_each_stored(a, [&](int row, int column, double value) {
    triplets.emplace_back(rows[row], columns[column], value);
  });
  for (int row = 0; row < a.rows(); ++row) triplets.emplace_back(row, row, 0.0);
  Columns result(a.rows(), a.cols());
  result.setFromTriplets(triplets.begin(), triplets.end());
  return result;
}

/// Scales rows and columns towards absolute sums of 1, so that pivots do not follow the units.
void equilibrate(Columns& a, Vector& row_scales, Vector& column_scales) {
  constexpr int most_sweeps = 60;
  row_scales = column_scales = Vector::Ones(a.rows());
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    Vector rows = Vector::Zero(a.rows());
    Vector columns = rows;
    for_each_stored(a, [&](int row, int column, double value) {
      rows[row] += std::abs(value);
      columns[column] += std::abs(value);
    });
    bool is_balanced = true;
    for (Vector* sums : {&rows, &columns}) {
      for (double& sum : *sums) {
        sum = sum > 0.0 ? 1.0 / std::sqrt(sum) : 1.0;
        is_balanced &= std::abs(sum - 1.0) < 0.02;
      }
    }
    if (is_balanced) return;
    for_each_stored(a, [&](int row, int column, double& value) {
      value = value * rows[row] * columns[column];
    });
    row_scales.array() *= rows.array();
    column_scales.array() *= columns.array();
  }
}

/// Whether nine in ten pivots can be expected on the diagonal.
bool has_strong_diagonal(const Columns& a) {
  Index strong = 0;
  for_each_stored(a, [&](int row, int column, double value) {
    strong += row == column && std::abs(value) > 0.01 ? 1 : 0;
  });
  return 10 * strong >= 9 * a.rows();
}

struct Cost {
  double numbers = 0.0;
  double work = 0.0;

  [[nodiscard]] bool is_within_limits() const {
    return numbers <= max_direct_numbers && work <= max_direct_work;
  }
};

/// The cost of factors L and U that have the pattern of a Cholesky factor: that of A + Aᵀ if the
/// pivots are on the diagonal, and at worst that of Aᵀ A (George and Ng, 1987). Row k of that
/// factor is the union of the paths to k in the elimination tree from the earlier neighbours of k.
Cost cost_of(const Columns& a, const Permutation& order, bool pivots_on_diagonal) {
  const auto n = static_cast<int>(a.rows());
  const auto& place = order.indices();
  std::vector<int> first(n, n);  // Linking a row's columns to its first gives the fill of Aᵀ A.
  for_each_stored(a, [&](int row, int column, double) {
    first[row] = pivots_on_diagonal ? place[row] : std::min(first[row], place[column]);
  });
  std::vector<Eigen::Triplet<double>> links;
  for_each_stored(a, [&](int row, int column, double) {
    const auto [low, high] = std::minmax(first[row], place[column]);
    links.emplace_back(low, high, 1.0);
  });
  Columns earlier(n, n);
  earlier.setFromTriplets(links.begin(), links.end());

  Cost cost{static_cast<double>(n), 0.0};
  std::vector<int> parent(n, -1);
  std::vector<int> reached_by(n, -1);
  std::vector<int> below(n, 0);
  for (int k = 0; k < n && cost.is_within_limits(); ++k) {
    reached_by[k] = k;
    for (Columns::InnerIterator link(earlier, k); link; ++link) {
      for (int i = link.index(); reached_by[i] != k; i = parent[i]) {
        if (parent[i] < 0) parent[i] = k;
        reached_by[i] = k;
        cost.numbers += 2.0;
        cost.work += 4.0 * below[i]++ + 2.0;  // A column of c numbers takes 2 c² operations.
      }
    }
  }
  return cost;
}

double noise_at(Index number) { return scrambled(number + 1) * 0x1p-30 - 1.0; }

/// By how much a solve amplifies relative noise in A's numbers: a power iteration for A⁻¹ |A| with
/// random signs, which no scaling of the rows or columns changes.
double amplification_of(const Columns& a, const Lu& lu) {
  Vector x = Vector::Ones(a.rows());
  double growth = 0.0;
  for (Index step = 0; step < 5; ++step) {
    Vector terms = Vector::Zero(a.rows());
    for_each_stored(
        a, [&](int row, int column, double value) { terms[row] += std::abs(value * x[column]); });
    for (Index row = 0; row < a.rows(); ++row) terms[row] *= noise_at(row + step * a.rows());
    x = lu.solve(terms);
    if (!x.allFinite()) return HUGE_VAL;
    const double largest = x.lpNorm<Eigen::Infinity>();
    x /= largest;
    if (step >= 2) growth = std::max(growth, largest);
  }
  return growth;
}

/// [[A, δ I], [−δ I, Aᵀ]], with the two halves interleaved. For the right-hand side (b, 0), the
/// first half of its solution is (Aᵀ A + δ² I)⁻¹ Aᵀ b, which tends to that of the pseudoinverse.
Columns regularized(const Columns& a) {
  constexpr double delta = 1e-7;
  std::vector<Eigen::Triplet<double>> triplets;
  for_each_stored(a, [&](int row, int column, double value) {
    triplets.emplace_back(2 * row, 2 * column, value);
    triplets.emplace_back(2 * column + 1, 2 * row + 1, value);
    if (row != column) return;
    triplets.emplace_back(2 * row, 2 * row + 1, delta);
    triplets.emplace_back(2 * row + 1, 2 * row, -delta);
  });
  Columns result(2 * a.rows(), 2 * a.cols());
  result.setFromTriplets(triplets.begin(), triplets.end());
  return result;
}

/// With the factors of A, or of its regularized form.
Vector solved_with(Lu& lu, const Vector& b, bool is_transposed) {
  const Index stride = lu.rows() / b.size();
  Vector whole = Vector::Zero(lu.rows());
  for (Index i = 0; i < b.size(); ++i) whole[stride * i] = b[i];
  whole = is_transposed ? Vector(lu.transpose().solve(whole)) : Vector(lu.solve(whole));
  Vector x(b.size());
  for (Index i = 0; i < b.size(); ++i) x[i] = whole[stride * i];
  return x;
}

/// Takes from noise what the factors can solve for. Gives the place of the largest number of what
/// remains if A annihilates that, and else −1: A then has small singular values that are not 0.
Index peak_of_null_vector(const Columns& a, Lu& lu, bool is_transposed = false) {
  const auto times = [&](const Vector& x) {
    return is_transposed ? Vector(a.transpose() * x) : Vector(a * x);
  };
  Vector x(a.rows());
  for (Index row = 0; row < a.rows(); ++row) x[row] = noise_at(row);
  Eigen::Index peak = 0;
  for (int step = 0; step < 4; ++step) {
    x -= solved_with(lu, times(x), is_transposed);
    x /= x.cwiseAbs().maxCoeff(&peak);
  }
  return x.allFinite() && times(x).lpNorm<Eigen::Infinity>() < 1e-14 ? peak : -1;
}

}  // namespace

struct Factors::State {
  Columns a;  ///< Scaled and ordered, until it is factored.
  Vector row_scales, column_scales;
  std::vector<int> row_places, column_places;
  bool pivots_on_diagonal = false;
  Cost cost;
  std::unique_ptr<Lu> lu;  ///< Null for a singular matrix that is too large to regularize.
  bool is_singular = false;

  /// Null if a pivot is 0.
  [[nodiscard]] std::unique_ptr<Lu> factors_of(const Columns& matrix) const {
    auto made = std::make_unique<Lu>();
    made->isSymmetric(pivots_on_diagonal);
    made->setPivotThreshold(pivots_on_diagonal ? 1e-3 : 1.0);
    made->compute(matrix);
    if (!made->lastErrorMessage().empty() || made->info() != Eigen::Success) return nullptr;
    return made;
  }

  void factorize() {
    constexpr double harmless = 1e10;
    constexpr double ruinous = 3e13;
    lu = factors_of(a);
    const double amplification = lu ? amplification_of(a, *lu) : HUGE_VAL;
    if (amplification <= harmless) return;
    const Index column = lu ? peak_of_null_vector(a, *lu) : -1;
    is_singular = column >= 0 || amplification > ruinous;
    // With one null vector, one more number fixes an unknown in place of a redundant equation.
    if (const Index row = column < 0 ? -1 : peak_of_null_vector(a, *lu, true); row >= 0) {
      Columns pinned = a;
      pinned.coeffRef(row, column) += 1.0;
      pinned.makeCompressed();
      std::unique_ptr<Lu> other = factors_of(pinned);
      if (other && amplification_of(pinned, *other) <= harmless) {
        lu = std::move(other);
        return;
      }
    }
    // A singular system often has no solution, so it gets a tenth of the time.
    if (!is_singular || !Cost{4.0 * cost.numbers, 80.0 * cost.work}.is_within_limits()) return;
    std::unique_ptr<Lu> other = factors_of(regularized(a));
    if (!lu || (other && peak_of_null_vector(a, *other) >= 0)) lu = std::move(other);
  }
};

Factors::Factors(const Matrix& a) : state_(std::make_unique<State>()) {
  State& it = *state_;
  Columns scaled = columns_of(a);
  const auto n = static_cast<std::size_t>(scaled.rows());
  const auto stored = static_cast<std::size_t>(scaled.nonZeros());
  if (n == 0) return;
  equilibrate(scaled, it.row_scales, it.column_scales);
  it.row_places = matched_columns({{scaled.outerIndexPtr(), n + 1},
                                   {scaled.innerIndexPtr(), stored},
                                   {scaled.valuePtr(), stored}});
  it.column_places.resize(n);
  std::iota(it.column_places.begin(), it.column_places.end(), 0);
  const Columns matched = permuted(scaled, it.row_places, it.column_places);

  Permutation order;  // The new place of each row and column.
  it.pivots_on_diagonal = has_strong_diagonal(matched);
  if (it.pivots_on_diagonal) {
    Permutation sequence;
    Eigen::AMDOrdering<int>()(matched, sequence);
    order = sequence.inverse();
  } else {
    Eigen::COLAMDOrdering<int>()(matched, order);
  }
  it.cost = cost_of(matched, order, it.pivots_on_diagonal);
  if (!is_within_limits()) return;
  for (std::vector<int>* places : {&it.row_places, &it.column_places}) {
    for (int& place : *places) place = order.indices()[place];
  }
  it.a = permuted(scaled, it.row_places, it.column_places);
}

Factors::~Factors() = default;

bool Factors::is_within_limits() const { return state_->cost.is_within_limits(); }

double Factors::work() const { return state_->cost.work; }

bool Factors::is_singular() const { return state_->is_singular; }

void Factors::factorize() {
  if (state_->a.rows() > 0) state_->factorize();
  Columns().swap(state_->a);
}

void Factors::solve(double* x, bool is_transposed) const {
  const State& it = *state_;
  if (!it.lu) return;
  const Vector& before = is_transposed ? it.column_scales : it.row_scales;
  const Vector& after = is_transposed ? it.row_scales : it.column_scales;
  const std::vector<int>& inward = is_transposed ? it.column_places : it.row_places;
  const std::vector<int>& outward = is_transposed ? it.row_places : it.column_places;
  Vector b(before.size());
  for (Index i = 0; i < b.size(); ++i) b[inward[i]] = before[i] * x[i];
  const Vector y = solved_with(*it.lu, b, is_transposed);
  for (Index i = 0; i < b.size(); ++i) x[i] = after[i] * y[outward[i]];
}

}  // namespace amorpha::amg
