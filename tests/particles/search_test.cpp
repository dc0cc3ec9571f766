// Neighbour lists and clusters against brute force.

#include <algorithm>
#include <amorpha/particles/statistics.hpp>
#include <numeric>

#include "particles/brute_force.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

using namespace particles;

class Search : public OnEachDevice {
 protected:
  NeighborList search(const Configuration& frame, const NeighborOptions& options) {
    return neighbor_list(exec, Uploaded(exec, frame).frame, options);
  }

  /// Returns the number of bonds.
  std::size_t expect_brute_force(const Configuration& frame, const NeighborOptions& options) {
    const NeighborList list = search(frame, options);
    const auto i = download(exec, list.i);
    const auto j = download(exec, list.j);
    const auto shifts = download(exec, list.shifts);
    const auto vectors = download(exec, list.vectors);
    const auto distances = download(exec, list.distances);
    const auto offsets = download(exec, list.offsets);
    const auto dimension = static_cast<std::size_t>(frame.cell.dimension);
    std::vector<Bond> found;
    for (std::size_t k = 0; k < i.size(); ++k) {
      Bond& bond = found.emplace_back(Bond{i[k], j[k], {}, {}});
      std::copy_n(&shifts[k * dimension], dimension, bond.shift.begin());
      std::copy_n(&vectors[k * dimension], dimension, bond.vector.begin());
      const Point& v = bond.vector;
      EXPECT_NEAR(distances[k],
                  double(std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0L))),
                  1e-14);
      EXPECT_TRUE(offsets[i[k]] <= Index(k) && Index(k) < offsets[i[k] + 1]);
    }
    std::vector<Bond> expected = all_bonds(frame, options);
    const auto key = [](const Bond& bond) { return std::tuple(bond.i, bond.j, bond.shift); };
    std::ranges::sort(found, {}, key);
    std::ranges::sort(expected, {}, key);
    EXPECT_TRUE(std::ranges::equal(found, expected, {}, key, key))
        << found.size() << " for " << expected.size();
    for (std::size_t k = 0; k < found.size() && !HasFailure(); ++k) {
      for (int a = 0; a < 4; ++a)
        EXPECT_NEAR(double(found[k].vector[a]), double(expected[k].vector[a]), 1e-9);
    }
    EXPECT_EQ(
        j,
        download(exec, neighbor_list(exec.host(), Uploaded(exec.host(), frame).frame, options).j));
    return expected.size();
  }

  std::mt19937_64 random{1};
};
AMORPHA_ON_EACH_DEVICE(Search);

TEST_P(Search, MatchesBruteForceOnRandomProblems) {
  std::size_t bonds = 0;
  for (unsigned seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Problem problem = random_problem(seed);
    bonds += expect_brute_force(problem.reference, problem.options.neighbor_options());
  }
  EXPECT_GT(bonds, 50'000U);
}

TEST_P(Search, FindsTheBondsOfAFewLargeParticles) {
  Cell cell = Cell::box({12, 11, 10});
  cell.vectors[1][0] = 4.0;
  cell.periodic[2] = false;
  Configuration frame = scattered(cell, 1500, random);
  frame.diameters.assign(1500, 1.0);
  std::ranges::copy(std::array{10.0, 7.0, 7.0, 2.0}, frame.diameters.begin() + 900);
  for (const DiameterRule rule : {DiameterRule::scale, DiameterRule::shift})
    EXPECT_GT(expect_brute_force(frame, {.cutoff = 1.3, .diameter_rule = rule}), 15'000U);
}

TEST_P(Search, AHalfListHasEachBondOnceAndOnlyWhatIsAsked) {
  using Key = std::tuple<int, int, std::array<int, 4>>;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Problem problem = random_problem(seed);
    const NeighborOptions options = problem.options.neighbor_options();
    const Uploaded uploaded(exec, problem.reference);
    const NeighborList half = neighbor_list(exec, uploaded.frame, options,
                                            {.vectors = false, .distances = false, .half = true});
    EXPECT_TRUE(half.vectors.empty() && half.distances.empty());
    const auto i = download(exec, half.i);
    const auto j = download(exec, half.j);
    const auto shifts = download(exec, half.shifts);
    const auto dimension = static_cast<std::size_t>(problem.reference.cell.dimension);
    std::vector<Key> found;
    for (std::size_t k = 0; k < i.size(); ++k) {
      ASSERT_LE(i[k], j[k]);
      std::array<int, 4> shift{};
      std::copy_n(&shifts[k * dimension], dimension, shift.begin());
      found.emplace_back(i[k], j[k], shift);
      found.emplace_back(j[k], i[k], std::array{-shift[0], -shift[1], -shift[2], -shift[3]});
    }
    std::vector<Key> expected;
    for (const Bond& bond : all_bonds(problem.reference, options))
      expected.emplace_back(bond.i, bond.j, bond.shift);
    std::ranges::sort(found);
    std::ranges::sort(expected);
    ASSERT_EQ(found, expected) << seed;

    const ListOptions lengths{.i = false, .j = false, .shifts = false, .vectors = false};
    const NeighborList alone = neighbor_list(exec, uploaded.frame, options, lengths);
    EXPECT_TRUE(alone.i.empty() && alone.j.empty() && alone.shifts.empty());
    ASSERT_EQ(download(exec, alone.distances),
              download(exec, search(problem.reference, options).distances));
  }
}

TEST_P(Search, CountsLatticeShellsWithParticlesOnTheFaces) {
  // One to four bins on an axis, and a cutoff exactly at a shell, which is then left out.
  for (const int side : {1, 2, 3, 4}) {
    Configuration lattice{.cell = Cell::box({double(side), double(side), double(side)})};
    for (int k = 0; k < side * side * side; ++k) {
      const std::div_t rest = std::div(k / side, side);
      lattice.positions.push_back({k % side + 1.0, double(rest.rem), -double(rest.quot)});
    }
    for (const auto& [cutoff, each] : {std::pair{1.0, 0}, {1.0000001, 6}, {1.5, 18}, {2.0, 26}}) {
      EXPECT_EQ(search(lattice, {.cutoff = cutoff}).i.size(), each * std::ssize(lattice.positions));
    }
  }
}

TEST_P(Search, HandlesCellsThatLeanFarOver) {
  for (const double tilt : {0.5, 0.99, 3.3, -50.2}) {
    Cell cell = Cell::box({6, 5, 4});
    cell.vectors[1][0] = 6 * tilt;
    cell.vectors[2][1] = 2.4;
    EXPECT_GT(expect_brute_force(scattered(cell, 100, random), {.cutoff = 1.4}), 0U);
  }
}

TEST_P(Search, MemoryFollowsTheParticlesInAnAlmostEmptyBox) {
  Configuration frame = scattered(Cell::box({6, 6, 6}), 200, random);
  frame.cell = Cell::box({1e6, 1e6, 1e6});
  for (int k = 0; k < 200; k += 2)
    frame.positions[k][0] -= k % 4 == 0 ? 6 : 6 - 1e6;  // Across a face.
  frame.positions[1] = {5e5, 4e5, 3e5};
  const std::size_t before = take_memory_use().current;
  EXPECT_GT(expect_brute_force(frame, {.cutoff = 1.5}), 500U);
  EXPECT_LT(take_memory_use().peak - before, 1'000'000U);
}

TEST_P(Search, AcceptsNoParticlesCoincidentOnesAndNoCell) {
  EXPECT_EQ(download(exec, search({.cell = Cell::box({1, 1})}, {.cutoff = 1}).offsets),
            std::vector<Index>{0});
  const Configuration open{.cell = {.dimension = 2, .periodic = {}},
                           .positions = {{3, 3}, {3, 3}, {3, 9}}};
  EXPECT_EQ(download(exec, search(open, {.cutoff = 1}).j), (std::vector{1, 0}));
}

TEST_P(Search, RefusesBadInput) {
  const Configuration good = scattered(Cell::box({5, 5, 5}), 50, random);
  const auto refuses = [&](const Configuration& frame, const NeighborOptions& options,
                           const char* text) {
    EXPECT_REFUSED(search(frame, options), InvalidArgument, text);
  };
  refuses(good, {.cutoff = 0}, "must be positive");
  refuses(good, {.cutoff = std::nan("")}, "must be positive");
  refuses(good, {.cutoff = 80}, "the limit is 100000");
  refuses(good, {.cutoff = 1e9}, "the limit is 100000");
  refuses(good, {.cutoff = 1, .diameter_rule = DiameterRule::scale}, "no diameters");
  Configuration bad = good;
  bad.positions[17][2] = std::numeric_limits<double>::infinity();
  refuses(bad, {.cutoff = 1}, "row 17 is not finite");
  bad = good;
  bad.cell.vectors[2] = {5, 5, 0};
  refuses(bad, {.cutoff = 1}, "singular");
  bad = good;
  bad.diameters.assign(50, 1.0);
  bad.diameters[3] = -1;
  refuses(bad, {.cutoff = 1, .diameter_rule = DiameterRule::shift}, "diameter in row 3");
  bad.types.assign(50, 1);
  bad.types[9] = 4;
  refuses(bad, {.pair_cutoffs = {{1, 1, 1.0}}}, "between types 1 and 4");
}

TEST_P(Search, ClustersMatchAFloodFill) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Problem problem = random_problem(seed);
    const Configuration& frame = problem.reference;
    const NeighborOptions options = problem.options.neighbor_options();
    const std::vector<double>& values = frame.diameters;
    const auto n = static_cast<int>(values.size());
    Array<bool, 1> selected(exec.host(), {n});
    std::vector<int> first_row(values.size());
    for (int i = 0; i < n; ++i) {
      selected(i) = i % 7 != 3;
      first_row[i] = selected(i) && values[i] > 1.1 ? i : -1;
    }
    const std::vector<Bond> bonds = all_bonds(frame, options);
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Bond& bond : bonds) {
        if (first_row[bond.j] < 0 || first_row[bond.j] >= first_row[bond.i]) continue;
        first_row[bond.i] = first_row[bond.j];
        changed = true;
      }
    }
    std::vector<std::pair<int, int>> ranked;
    for (int i = 0; i < n; ++i) {
      if (first_row[i] == i) ranked.emplace_back(-std::ranges::count(first_row, i), i);
    }
    std::ranges::sort(ranked);
    std::vector<int> labels(values.size());
    std::vector<int> sizes;
    for (const auto& [minus_size, root] : ranked) {
      sizes.push_back(-minus_size);
      for (int i = 0; i < n; ++i) labels[i] = first_row[i] == root ? int(sizes.size()) : labels[i];
    }
    const Clusters found =
        find_clusters(exec, Uploaded(exec, frame).frame, upload(exec, values).view(),
                      to_device(exec, selected.view()).view(), 1.1, options);
    ASSERT_EQ(download(exec, found.labels), labels) << seed;
    ASSERT_EQ(download(exec, found.sizes), sizes) << seed;
  }
}

}  // namespace
}  // namespace amorpha::testing
