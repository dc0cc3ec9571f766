// The kinds of system beyond a real matrix with a full diagonal.

#include <amorpha/amg/solve.hpp>
#include <amorpha/sparse/algebra.hpp>
#include <map>
#include <numeric>

#include "amg/problems.hpp"
#include "sparse/reference.hpp"

namespace amorpha::testing {
namespace {

using Scalar = std::complex<double>;
using Entries = std::map<std::pair<Index, Index>, Scalar>;

/// With row and column i at `places[i]`, or left out for −1.
Entries entries_of(const Problem& a, Scalar factor = 1.0, const std::vector<Index>& places = {}) {
  Entries entries;
  const auto place = [&](Index line) { return places.empty() ? line : places[line]; };
  for (Index line = 0; line < a.rows(); ++line) {
    for (Index entry = a.offsets[line / a.block]; entry < a.offsets[line / a.block + 1]; ++entry) {
      for (Index c = 0; c < a.block; ++c) {
        const std::pair at(place(line), place(a.columns[entry] * a.block + c));
        if (at.first < 0 || at.second < 0) continue;
        entries[at] = factor * a.values[(entry * a.block + line % a.block) * a.block + c];
      }
    }
  }
  return entries;
}

Entries adjoint_entries(const Entries& a) {
  Entries result;
  for (const auto& [at, value] : a) result[{at.second, at.first}] = std::conj(value);
  return result;
}

std::vector<Scalar> product_of(const Entries& a, const std::vector<Scalar>& x) {
  std::vector<Scalar> y(x.size());
  for (const auto& [at, value] : a) y[at.first] += value * x[at.second];
  return y;
}

class Systems : public SparseTest {
 protected:
  template <class T>
  [[nodiscard]] Array<T, 2> sent(const std::vector<T>& numbers, Index columns = 1) const {
    return to_device(exec,
                     View<const T, 2>(numbers.data(), {std::ssize(numbers) / columns, columns}));
  }

  /// It is real if its numbers are.
  [[nodiscard]] sparse::Matrix matrix_of(const Entries& a, Index size) const {
    std::vector<Index> rows;
    std::vector<Index> columns;
    std::vector<Scalar> values;
    for (const auto& [at, value] : a) {
      rows.push_back(at.first), columns.push_back(at.second), values.push_back(value);
    }
    sparse::Matrix matrix =
        sparse::from_triplets(exec, {sent(rows).view(), sent(columns).view(), sent(values).view()},
                              {size, size})
            .matrix;
    const bool is_real = std::ranges::all_of(values, [](Scalar z) { return z.imag() == 0.0; });
    return is_real ? sparse::real_part(exec, matrix) : std::move(matrix);
  }

  amg::Convergence expect_solved(const amg::Hierarchy& hierarchy, const Entries& a, Index most) {
    std::vector<Scalar> x(hierarchy.matrix().shape().rows);
    for (Scalar& z : x) z = {std::normal_distribution<>()(random), 1.0};
    const std::vector<Scalar> b = product_of(a, x);
    const amg::ComplexSolution solution = amg::solve(exec, hierarchy, sent(b).view());
    const std::vector<Scalar> found = product_of(a, download(exec, solution.x));
    double rest = 0.0;
    double whole = 0.0;
    for (std::size_t k = 0; k < b.size(); ++k) {
      rest += std::norm(b[k] - found[k]), whole += std::norm(b[k]);
    }
    EXPECT_TRUE(solution.converged());
    EXPECT_LE(std::sqrt(rest / whole), 1e-8);
    EXPECT_NEAR(solution.residual(), std::sqrt(rest / whole), 1e-13);
    EXPECT_LE(solution.iterations(), most) << to_string(hierarchy);
    return solution.columns.front();
  }
};

TEST_P(Systems, ComplexMatricesAndTheirAdjoints) {
  for (const Scalar factor : {Scalar(1.0, 0.2), Scalar(0.0, 1.0)}) {
    const Entries a = entries_of(diffusion({1, 20, 20}), factor);
    const auto ones = sent(std::vector<Scalar>(400, {0.0, 2.0}));
    const amg::Hierarchy hierarchy(exec, matrix_of(a, 400), {.complex_near_null = ones.view()});
    EXPECT_EQ(hierarchy.levels()[0].rows, 400);
    expect_solved(hierarchy, a, 16);
    expect_solved(hierarchy.adjoint(exec), adjoint_entries(a), 16);
    EXPECT_REFUSED(amg::solve(exec, hierarchy, sent(std::vector<double>(400)).view()),
                   InvalidArgument, "complex");
  }
}

TEST_P(Systems, AZeroDiagonalIsFactoredOnceForBothDirections) {
  Entries a;
  for (const auto& [at, value] : entries_of(diffusion({1, 12, 12}))) {
    a[{(at.first + 50) % 144, at.second}] = value * (1.0 + static_cast<double>(at.first));
  }
  const amg::Hierarchy hierarchy(exec, matrix_of(a, 144));
  EXPECT_EQ(hierarchy.approach(), amg::Approach::direct);
  EXPECT_EQ(expect_solved(hierarchy, a, 1).method, amg::Method::direct);
  expect_solved(hierarchy.adjoint(exec), adjoint_entries(a), 1);
}

TEST_P(Systems, SaddlePoints) {
  const Problem moving = diffusion(
      {1, 20, 20}, {.conductance = [](Point a, Point b) { return b[2] < a[2] ? 1.5 : 1; }});
  for (Entries k : {entries_of(moving), entries_of(diffusion({1, 20, 20}), {1.0, 0.3})}) {
    for (Index tie = 0; tie < 30; ++tie) {
      k[{400 + tie, 13 * tie}] = k[{13 * tie, 400 + tie}] = 1.0;
      k[{400 + tie, 13 * tie + 1}] = k[{13 * tie + 1, 400 + tie}] = -1.0;
    }
    const amg::Hierarchy hierarchy(exec, matrix_of(k, 430));
    EXPECT_EQ(hierarchy.approach(), amg::Approach::saddle_point);
    EXPECT_EQ(expect_solved(hierarchy, k, 35).method, amg::Method::gmres);
  }
}

TEST_P(Systems, IsolatedNodes) {
  std::vector<Index> places(400);
  for (Index row = 0; row < 400; ++row) places[row] = row + row / 4;
  const Entries a = entries_of(diffusion({1, 20, 20}, {true}), 1.0, places);
  const amg::Hierarchy hierarchy(exec, matrix_of(a, 500));
  EXPECT_EQ(expect_solved(hierarchy, a, 16).method, amg::Method::cg);
  EXPECT_EQ(&hierarchy.adjoint(exec).data(), &hierarchy.data());
  EXPECT_REFUSED(amg::solve(exec, hierarchy, sent(std::vector<double>(500, 1.0)).view()),
                 InvalidArgument, "row 4 of the matrix is empty");
}

TEST_P(Systems, NodesInAnyOrderWithComponentsMissing) {
  const Problem body = elasticity({7, 4, 4});
  std::vector<Index> places(body.rows(), -1);
  std::vector<std::int32_t> nodes;
  for (int component = 0; component < 3; ++component) {
    for (int node = 0; node < body.rows() / 3; ++node) {
      if (component == 1 && node % 16 == 0) continue;
      places[3 * node + component] = std::ssize(nodes) / 2;
      nodes.insert(nodes.end(), {node, component});
    }
  }
  const auto map = sent(nodes, 2);
  const auto modes = amg::rigid_body_modes(exec, sent(body.coordinates, 3).view(), map.view());
  const Entries a = entries_of(body, 1.0, places);
  const amg::Hierarchy hierarchy(exec, matrix_of(a, map.extent(0)),
                                 {.near_null = modes.view(), .nodes = map.view()});
  EXPECT_EQ(hierarchy.levels()[0].block_size, 3);
  expect_solved(hierarchy, a, 18);
}

TEST_P(Systems, OnlyTheFirstCycleTakesVectors) {
  for (const Scalar factor : {Scalar(1.0), Scalar(1.0, 0.2)}) {
    const amg::Hierarchy hierarchy(exec,
                                   matrix_of(entries_of(diffusion({1, 60, 60}), factor), 3600));
    const auto r = sent(std::vector<Scalar>(3600, {1.0, 2.0}));
    Array<Scalar, 2> z(exec, r.shape());
    hierarchy.precondition(exec, r.view(), z.view());
    const std::vector<Scalar> first = download(exec, z);
    const std::size_t before = take_memory_use().current;
    hierarchy.precondition(exec, r.view(), z.view());
    // A sum on a GPU takes a few numbers from the stream's pool.
    EXPECT_LE(take_memory_use().peak - before, exec.is_cuda() ? 4096 : 0);
    EXPECT_EQ(download(exec, z), first);
  }
}

TEST_P(Systems, AComplexFitInSinglePrecision) {
  const std::vector<std::complex<float>> candidates{{0, 3}, {1, 0}, {4, 0}, {0, 0}};
  const auto aggregates = upload(exec, std::vector<std::int32_t>{0, 0});
  const auto fit = amg::fit_candidates(exec, aggregates.view(), sent(candidates, 2).view());
  const std::vector<std::complex<float>> expected{{5, 0}, {0, -0.6F}, {0, 0}, {0.8F, 0}};
  const auto r = download(exec, fit.r);
  for (std::size_t k = 0; k < 4; ++k) EXPECT_LT(std::abs(r[k] - expected[k]), 1e-6F);
}

AMORPHA_ON_EACH_DEVICE(Systems);

}  // namespace
}  // namespace amorpha::testing
