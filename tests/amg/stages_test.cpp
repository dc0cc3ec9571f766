#include <amorpha/amg/stages.hpp>
#include <set>

#include "amg/problems.hpp"
#include "sparse/reference.hpp"

namespace amorpha::testing {
namespace {

using Numbers = std::vector<double>;

class Stages : public SparseTest {
 protected:
  Numbers dense(const sparse::Matrix& a) {
    return download(exec, std::get<Array<double, 1>>(sparse::to_dense(exec, a)));
  }

  Array<double, 2> table(const Numbers& numbers, Index columns) {
    return to_device(
        exec, View<const double, 2>(numbers.data(), {std::ssize(numbers) / columns, columns}));
  }

  Numbers times(const sparse::Matrix& a, const Array<double, 2>& x) {
    Array<double, 2> y(exec, {a.shape().rows, x.extent(1)});
    sparse::multiply(exec, a, x.view(), y.view());
    return download(exec, y);
  }
};

auto near_to(const Numbers& expected, double tolerance) {
  return ::testing::Pointwise(::testing::DoubleNear(tolerance), expected);
}

TEST_P(Stages, StrengthFollowsTheAnisotropyAndLeavesOutDirichletRows) {
  Problem problem = diffusion(
      {1, 6, 6}, {.conductance = [](Point a, Point b) { return a[1] == b[1] ? 1 : 0.01; }});
  for (int entry = 1; entry < problem.offsets[1]; ++entry) problem.values[entry] = 0.0;
  const Entries strong = entries_of(exec, amg::strength(exec, problem.on(exec)));
  EXPECT_EQ(strong.size(), 2 * (6 * 5 - 1));
  for (const auto& [place, value] : strong) {
    EXPECT_EQ(std::abs(place.first - place.second), 1);
    EXPECT_NE(place.first, 0);
    EXPECT_NEAR(value, 1 / 2.02, 1e-6);
  }
}

TEST_P(Stages, AggregatesAreStarsOfRadiusTwoAndTheSameOnEachDevice) {
  Sample graph{{3000, 3000}};
  graph.scatter(4000, random);
  std::vector<std::set<Index>> neighbors(3000);
  for (const auto& [place, value] : graph.expected()) {
    if (place.first == place.second) continue;
    neighbors[place.first].insert(place.second);
    neighbors[place.second].insert(place.first);
  }
  const amg::Aggregates found = amg::aggregate(exec, graph.assemble(exec).matrix);
  const std::vector<std::int32_t> of_node = download(exec, found.of_node);
  const Executor alone = Executor::cpu(1);
  EXPECT_EQ(of_node, download(alone, amg::aggregate(alone, graph.assemble(alone).matrix).of_node));

  std::vector<std::set<Index>> members(found.count);
  for (Index node = 0; node < 3000; ++node) {
    ASSERT_EQ(of_node[node] < 0, neighbors[node].empty()) << node;
    if (of_node[node] >= 0) members.at(of_node[node]).insert(node);
  }
  for (const std::set<Index>& group : members) {
    const auto is_root = [&](Index root) {
      std::set<Index> reach = neighbors[root];
      for (const Index next : neighbors[root])
        reach.insert(neighbors[next].begin(), neighbors[next].end());
      return std::ranges::includes(group, neighbors[root]) && std::ranges::includes(reach, group);
    };
    EXPECT_TRUE(std::ranges::any_of(group, is_root));
  }
}

TEST_P(Stages, FitZeroesWhatAnAggregateLacksAtAnyScale) {
  // Aggregate 0 is full, 1 is unused, 2 has parallel candidates, and 3 has one row.
  const auto aggregates = upload<std::int32_t>(exec, {0, 2, -1, 0, 2, 3});
  for (const double scale : {1.0, 1e200, 1e-200}) {
    Numbers candidates{3, 1, 3, 6, 7, 7, 4, 0, 4, 8, -2, 5};
    for (double& number : candidates) number *= scale;
    const Array<double, 2> given = table(candidates, 2);
    const auto [q, r] = amg::fit_candidates(exec, aggregates.view(), given.view());
    Numbers triangles = download(exec, r);
    for (double& number : triangles) number /= scale;
    EXPECT_THAT(triangles, near_to({5, 0.6, 0, 0.8, 0, 0, 0, 0, 5, 10, 0, 0, 2, -5, 0, 0}, 1e-14));
    EXPECT_THAT(download(exec, to_device(exec, q.values())),
                near_to({0.6, 0.8, 0.6, 0, 0.8, -0.6, 0.8, 0, -1, 0}, 1e-15));
    EXPECT_EQ(download(exec, to_device(exec, q.columns())), (std::vector{0, 2, 0, 2, 3}));
  }
}

TEST_P(Stages, TheRadiusIsEstimatedFromAbove) {
  // The eigenvalues of D⁻¹ A on a grid of side n are 1 ± cos(π / (n + 1)).
  const double exact = 1 + std::cos(std::acos(-1.0) / 13);
  EXPECT_THAT(amg::spectral_radius(exec, diffusion({12, 12, 12}).on(exec)),
              ::testing::AllOf(::testing::Ge(exact), ::testing::Le(1.1 * exact)));
}

TEST_P(Stages, SmoothingKeepsRigidBodyModesWhateverItDrops) {
  const Problem body = elasticity({6, 5, 5}, true);
  const sparse::Matrix a = body.on(exec);
  const Array<double, 2> modes = amg::rigid_body_modes(exec, table(body.coordinates, 3).view());
  EXPECT_THAT(times(a, modes), near_to(Numbers(modes.size(), 0.0), 1e-13));
  const amg::Aggregates aggregates = amg::aggregate(exec, amg::strength(exec, a));
  const auto [q, r] = amg::fit_candidates(exec, aggregates.of_node.view(), modes.view(), 3);
  Index entries = a.entries();
  for (const double drop : {0.0, 0.7, 1.0}) {
    const sparse::Matrix p = amg::smooth_prolongator(exec, a, q, r.view(), {.drop = drop});
    EXPECT_THAT(times(p, r), near_to(download(exec, modes), 1e-12));
    EXPECT_THAT(times(amg::galerkin_product(exec, a, p), r),
                near_to(Numbers(r.size(), 0.0), 1e-12));
    EXPECT_LT(p.entries(), entries);
    entries = p.entries();
  }
  EXPECT_EQ(entries, q.entries());
}

TEST_P(Stages, SmoothingWithoutDroppingIsOneJacobiStep) {
  const sparse::Matrix a = diffusion({1, 9, 8}).on(exec);
  const Array<double, 2> ones = table(Numbers(72, 1.0), 1);
  const amg::Aggregates aggregates = amg::aggregate(exec, a);
  const auto [q, r] = amg::fit_candidates(exec, aggregates.of_node.view(), ones.view());
  const double step = 4.0 / 3.0 / amg::spectral_radius(exec, a) / 4.0;
  EXPECT_THAT(dense(amg::smooth_prolongator(exec, a, q, r.view(), {.drop = 0.0})),
              near_to(dense(subtract(exec, q, scale(exec, multiply(exec, a, q), step))), 1e-15));
}

TEST_P(Stages, TheCoarsestInverseIsAGeneralizedOne) {
  for (const Problem& problem : {elasticity({3, 2, 4}, true), diffusion({1, 7, 9}, {true})}) {
    const sparse::Matrix a = problem.on(exec);
    const Numbers ax = times(a, amg::coarsest_inverse(exec, a));
    const Index n = problem.rows();
    Numbers transposed(ax.size());
    for (Index k = 0; k < n * n; ++k) transposed[k] = ax[k % n * n + k / n];
    EXPECT_THAT(times(a, table(transposed, n)), near_to(dense(a), 1e-11));  // A Xᵀ A
  }
}

TEST_P(Stages, BlocksRegroupTheSameNumbers) {
  const sparse::Matrix a = Sample{{12, 18}}.scatter(30, random).assemble(exec).matrix;
  const sparse::Matrix blocks = with_blocks(exec, with_blocks(exec, a, {4, 2}), {2, 3});
  EXPECT_EQ(blocks.block(), (sparse::Shape{2, 3}));
  EXPECT_EQ(dense(blocks), dense(a));
  std::set<std::pair<Index, Index>> touched;
  for (const auto& [place, value] : entries_of(exec, a))
    touched.emplace(place.first / 3, place.second / 2);
  EXPECT_EQ(with_blocks(exec, a, {3, 2}).entries(), std::ssize(touched));
  EXPECT_REFUSED(with_blocks(exec, a, {5, 2}), InvalidArgument, "do not divide");
}

AMORPHA_ON_EACH_DEVICE(Stages);

}  // namespace
}  // namespace amorpha::testing
