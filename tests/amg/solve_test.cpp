#include <amorpha/amg/solve.hpp>
#include <numeric>

#include "amg/problems.hpp"
#include "core/simd.hpp"
#include "sparse/reference.hpp"

namespace amorpha::testing {
namespace {

using amg::Status;

/// A x, without the library.
std::vector<double> applied(const Problem& a, const std::vector<double>& x) {
  std::vector<double> y(x.size());
  const Index size = a.block;
  for (Index line = 0; line < a.rows(); ++line) {
    for (Index entry = a.offsets[line / size]; entry < a.offsets[line / size + 1]; ++entry) {
      for (Index c = 0; c < size; ++c) {
        y[line] +=
            a.values[(entry * size + line % size) * size + c] * x[a.columns[entry] * size + c];
      }
    }
  }
  return y;
}

/// The Laplacian of a graph, plus a little of the identity.
Problem network(Index nodes, const std::vector<std::pair<int, int>>& links) {
  std::vector<std::map<int, double>> rows(nodes);
  for (int node = 0; node < nodes; ++node) rows[node][node] = 1e-3;
  for (const auto& [from, to] : links) {
    ++rows[from][from], ++rows[to][to], --rows[from][to], --rows[to][from];
  }
  Problem problem;
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) {
      problem.columns.push_back(column);
      problem.values.push_back(value);
    }
    problem.offsets.push_back(static_cast<std::int32_t>(problem.columns.size()));
  }
  return problem;
}

/// Upwind transport along the last axis.
Problem convection(Point sides) {
  return diffusion(sides,
                   {.conductance = [](Point a, Point b) { return b[2] < a[2] ? 9.0 : 1.0; }});
}

class Multigrid : public SparseTest {
 protected:
  /// In the range of the matrix.
  std::vector<double> consistent(const Problem& a) {
    std::vector<double> x(a.rows());
    for (double& number : x) number = std::normal_distribution<>()(random);
    return applied(a, x);
  }

  [[nodiscard]] amg::Solution run(const amg::Hierarchy& hierarchy, const std::vector<double>& b,
                                  const amg::SolveOptions& options = {}) const {
    const auto column = to_device(exec, View<const double, 2>(b.data(), {std::ssize(b), 1}));
    return amg::solve(exec, hierarchy, column.view(), options);
  }

  void expect_solved(const amg::Hierarchy& hierarchy, const Problem& a, Index most_iterations) {
    const std::vector<double> b = consistent(a);
    const amg::Solution solution = run(hierarchy, b);
    const std::vector<double> ax = applied(a, download(exec, solution.x));
    double rest = 0.0;
    double whole = 0.0;
    for (std::size_t k = 0; k < b.size(); ++k) {
      rest = std::hypot(rest, b[k] - ax[k]);
      whole = std::hypot(whole, b[k]);
    }
    EXPECT_TRUE(solution.converged());
    EXPECT_LE(rest / whole, 1e-8);
    EXPECT_NEAR(solution.residual(), rest / whole, 1e-13);
    EXPECT_LE(solution.iterations(), most_iterations) << to_string(hierarchy);
  }

  amg::Hierarchy solved(const Problem& a, Index most_iterations,
                        const amg::HierarchyOptions& options = {}) {
    amg::Hierarchy hierarchy(exec, a.on(exec), options);
    expect_solved(hierarchy, a, most_iterations);
    return hierarchy;
  }
};

TEST_P(Multigrid, EverySmootherCycleAndPrecisionConverges) {
  const Problem a = diffusion({1, 36, 36});
  int turn = 0;
  for (const auto smoother :
       {amg::Smoother::chebyshev, amg::Smoother::l1_jacobi, amg::Smoother::block_jacobi}) {
    for (const auto cycle : {amg::Cycle::v, amg::Cycle::w}) {
      for (const auto precision : {sparse::Precision::float32, sparse::Precision::float64}) {
        const int sweeps = std::array{1, 2, 8}[turn++ % 3];
        solved(a, sweeps == 8 ? 9 : 20,
               {.smoother = smoother,
                .sweeps = sweeps,
                .cycle = cycle,
                .precision = precision,
                .coarsest_rows = 10});
      }
    }
  }
}

TEST_P(Multigrid, EveryCoarseningConvergesOnDiffusionTransportAndHubs) {
  std::vector<std::pair<int, int>> links;
  for (int node = 1; node < 3000; ++node) {
    links.emplace_back(node, random() % node);
    links.emplace_back(node, node % 7 == 0 ? 0 : random() % node);
  }
  using enum amg::Coarsening;
  for (const Problem& a : {diffusion({12, 12, 12}), diffusion({1, 40, 40}, {.is_insulated = true}),
                           convection({1, 40, 40}), network(3000, links)}) {
    for (const amg::Coarsening coarsening : {aggregation, classical, ideal}) {
      EXPECT_EQ(solved(a, 22, {.coarsening = coarsening}).coarsening(), coarsening);
    }
  }
  for (const amg::Coarsening coarsening : {classical, ideal}) {
    solved(elasticity({7, 7, 7}), 30, {.coarsening = coarsening});
  }
}

/// The GPU has its own kernels for the prolongator and for R A P.
TEST_P(Multigrid, TheCycleIsTheHostsToRounding) {
  std::vector<std::pair<int, int>> links;
  for (int node = 1; node < 1200; ++node) {
    links.emplace_back(node, node - 1);
    if (node % 3 == 0) links.emplace_back(node, random() % 5);
  }
  using enum amg::Coarsening;
  for (const Problem& a :
       {diffusion({12, 13, 14}), convection({1, 50, 40}), network(1200, links)}) {
    const std::vector<double> r = consistent(a);
    const auto cycled = [&](const Executor& on) {
      const amg::Hierarchy hierarchy(on, a.on(on),
                                     {.precision = sparse::Precision::float64,
                                      .coarsest_rows = 400,
                                      .coarsening = aggregation});
      Array<double, 2> z(on, {a.rows(), 1});
      hierarchy.precondition(
          on, to_device(on, View<const double, 2>(r.data(), {a.rows(), 1})).view(), z.view());
      return download(on, z);
    };
    const std::vector<double> expected = cycled(Executor::cpu(1));
    const std::vector<double> found = cycled(exec);
    for (std::size_t k = 0; k < r.size(); ++k) ASSERT_NEAR(found[k], expected[k], 1e-8) << k;
  }
}

TEST_P(Multigrid, ARefreshTakesAPartOfThePatternOrAnother) {
  const auto ring = [](int links) {
    std::vector<std::pair<int, int>> list;
    list.reserve(links);
    for (int node = 0; node < links; ++node) list.emplace_back(node, (node + 1) % 600);
    return network(600, list);
  };
  amg::Hierarchy hierarchy = solved(ring(600), 14);
  for (const Problem& a : {ring(599), ring(600), diffusion({1, 20, 30})}) {
    hierarchy.refresh(exec, a.on(exec));
    expect_solved(hierarchy, a, 14);
  }
}

TEST_P(Multigrid, ElasticityConvergesClampedOrFreeInBlocksOfAnySize) {
  for (const bool is_free : {false, true}) {
    const Problem body = elasticity({9, 6, 6}, is_free);
    const View<const double, 2> points(body.coordinates.data(), {body.rows() / 3, 3});
    const auto modes = amg::rigid_body_modes(exec, to_device(exec, points).view());
    solved(body, 18, {.near_null = modes.view(), .coarsest_rows = 1});
    solved(body, 18, {.near_null = modes.view(), .block_size = 9});
    const amg::Hierarchy in_numbers(exec, without_blocks(exec, body.on(exec)),
                                    {.near_null = modes.view()});
    expect_solved(in_numbers, body, 25);
    // Some aggregates of single rows cannot hold six modes.
    EXPECT_NE(in_numbers.levels()[1].rows % 6, 0);
  }
}

TEST_P(Multigrid, TheSizeOfTheNumbersDoesNotMatter) {
  for (const double scale : {1e200, -1e-200}) {
    for (Problem a : {diffusion({1, 30, 30}, {true}), convection({1, 30, 30})}) {
      for (double& value : a.values) value *= scale;
      EXPECT_EQ(solved(a, 20).precision(), sparse::Precision::float32);
    }
  }
}

TEST_P(Multigrid, AFunctionTooSoftForFloat32RaisesThePrecision) {
  for (const double shift : {1e-4, 1e-12}) {
    Problem a = diffusion({1, 40, 40}, {true});
    for (double& value : a.values) value += value > 0 ? shift : 0.0;
    EXPECT_EQ(solved(a, 16).precision(),
              shift > 1e-9 ? sparse::Precision::float32 : sparse::Precision::float64);
  }
}

TEST_P(Multigrid, HubsAndRandomGraphsDoNotFillTheLevels) {
  constexpr int nodes = 5000;  // The hub's row is a long one.
  std::vector<std::pair<int, int>> wheel;
  std::vector<std::pair<int, int>> tangle;
  for (int node = 1; node < nodes; ++node) {
    wheel.insert(wheel.end(), {{0, node}, {node - 1, node}});
    for (int k = 0; k < 4; ++k) tangle.emplace_back(node, random() % nodes);
  }
  EXPECT_LT(solved(network(nodes, wheel), 20).operator_complexity(), 2.0);
  EXPECT_LT(solved(network(nodes, tangle), 20).operator_complexity(), 2.0);
}

TEST_P(Multigrid, ARefreshWithTheSameAggregatesEqualsANewSetUp) {
  for (Problem a : {diffusion({11, 11, 11}), convection({1, 30, 30})}) {
    amg::Hierarchy kept(exec, a.on(exec), {.coarsest_rows = 20});
    for (double& value : a.values) value *= 4.0;
    kept.refresh(exec, a.on(exec));
    const std::vector<double> b = consistent(a);
    EXPECT_EQ(download(exec, run(kept, b).x),
              download(exec, run({exec, a.on(exec), {.coarsest_rows = 20}}, b).x));
  }
}

TEST_P(Multigrid, ARefreshFollowsAChangeOfSymmetryAndSurvivesARefusal) {
  amg::Hierarchy hierarchy = solved(diffusion({1, 30, 30}), 14);
  const Problem moving = convection({1, 30, 30});
  hierarchy.refresh(exec, moving.on(exec));
  EXPECT_FALSE(hierarchy.is_symmetric());
  Problem broken = moving;
  broken.values.back() = NAN;
  EXPECT_REFUSED(hierarchy.refresh(exec, broken.on(exec)), InvalidArgument,
                 "row 899 of the matrix holds NaN");
  expect_solved(hierarchy, moving, 20);
}

TEST_P(Multigrid, ThreadsAndInstructionSetsChangeNoBit) {
  const Problem a = diffusion({24, 24, 24});
  const std::vector<double> b = consistent(a);
  exec = exec.with_threads(3);
  const std::vector<double> first = download(exec, run({exec, a.on(exec)}, b).x);
  exec = exec.with_threads(1);
  limit_simd(Simd::portable);
  EXPECT_EQ(download(exec, run({exec, a.on(exec)}, b).x), first);
  limit_simd(Simd::avx512);
}

TEST_P(Multigrid, SaysWhyItDidNotConverge) {
  const Problem insulated = diffusion({1, 25, 25}, {true});
  const amg::Hierarchy hierarchy(exec, insulated.on(exec));
  std::vector<double> b = consistent(insulated);
  const auto status = [&](const amg::SolveOptions& options) {
    const amg::Solution solution = run(hierarchy, b, options);
    EXPECT_LT(solution.iterations(), 130);
    EXPECT_LE(solution.residual(), 1.0);
    return solution.columns[0].status;
  };
  EXPECT_EQ(status({.max_iterations = 2}), Status::max_iterations);
  EXPECT_EQ(status({.callback = [](const auto& step) { return step.number == 2; }}),
            Status::stopped);
  EXPECT_EQ(status({.rtol = 0.0}), Status::rounding_floor);
  b[0] += 1.0;
  EXPECT_EQ(status({}), Status::stagnated);
  EXPECT_EQ(status({.method = amg::Method::gmres}), Status::stagnated);
}

TEST_P(Multigrid, AnIndefiniteMatrixGoesOnWithGmres) {
  Problem helmholtz = diffusion({1, 20, 20});
  for (double& value : helmholtz.values) value -= value > 0 ? 0.15 : 0.0;
  const amg::Hierarchy hierarchy = solved(helmholtz, 60);
  const std::vector<double> b = consistent(helmholtz);
  EXPECT_EQ(run(hierarchy, b).columns[0].method, amg::Method::gmres);
  EXPECT_EQ(run(hierarchy, b, {.method = amg::Method::cg}).columns[0].status, Status::indefinite);
}

TEST_P(Multigrid, TakesWideIndicesThatFitAndRefusesOthers) {
  const Problem a = diffusion({1, 15, 15});
  expect_solved({exec, with_other_indices(exec, a.on(exec))}, a, 12);
  sparse::set_narrow_limit(1000);
  EXPECT_REFUSED(amg::Hierarchy(exec, a.on(exec)), InvalidArgument, "at most 1000");
}

TEST_P(Multigrid, OneSolveNeedsLessThanSixTimesTheMatrix) {
  const Problem problem = diffusion({1, 120, 120});
  const Array<double, 1> b = upload(exec, consistent(problem));
  const std::size_t before = take_memory_use().current;
  const sparse::Matrix a = problem.on(exec);
  const std::size_t matrix = take_memory_use().current - before;
  const View<const double, 2> column(b.data(), {b.size(), 1}, {8, 8}, b.device());
  EXPECT_TRUE(amg::solve(exec, a, column).converged());
  EXPECT_LT(take_memory_use().peak - before, 6 * matrix);
}

AMORPHA_ON_EACH_DEVICE(Multigrid);

}  // namespace
}  // namespace amorpha::testing
