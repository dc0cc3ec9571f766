#include <amorpha/particles/order.hpp>
#include <amorpha/particles/voronoi.hpp>
#include <numeric>

#include "core/simd.hpp"
#include "particles/brute_force.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

using particles::Cell;

class Structure : public OnEachDevice {};
AMORPHA_ON_EACH_DEVICE(Structure);

/// A gas in a leaning cell, with a dense clump, a void, an open axis if asked, and one large
/// particle.
Configuration uneven(int dimension, bool is_open) {
  Cell cell = dimension == 2 ? Cell::box({40.0, 30.0}) : Cell::box({14.0, 9.0, 16.0});
  cell.vectors[1][0] = 3.0;
  cell.periodic[dimension - 1] = !is_open;
  std::mt19937_64 random(dimension);
  Configuration frame = scattered(cell, 1500, random);
  std::uniform_real_distribution<double> unit;
  for (std::size_t row = 0; row < frame.positions.size(); ++row) {
    for (double& x : frame.positions[row]) x *= row < 300 ? 0.001 : 1.0;
    frame.positions[row][dimension - 1] *= 0.4;
    frame.diameters.push_back(row == 400 ? 6.0 : (row < 300 ? 0.0 : unit(random)));
  }
  return frame;
}

TEST_P(Structure, TheNearestAreTheShortestOfAllBonds) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const Configuration frame = random_problem(seed).reference;
    const int count = 1 + static_cast<int>(seed % 9);
    const particles::NeighborList found =
        neighbor_list(exec, Uploaded(exec, frame).frame, {.nearest = count});
    const std::vector<double> distances = download(exec, found.distances);
    const std::vector<Index> offsets = download(exec, found.offsets);
    if (distances.empty()) continue;
    std::vector<std::vector<double>> expected(frame.positions.size());
    for (const Bond& bond : all_bonds(frame, {.cutoff = 1.001 * std::ranges::max(distances)})) {
      const auto& v = bond.vector;
      expected[bond.i].push_back(
          static_cast<double>(std::hypot(std::hypot(v[0], v[1]), v[2], v[3])));
    }
    for (std::size_t row = 0; row < expected.size(); ++row) {
      std::ranges::sort(expected[row]);
      expected[row].resize(std::min<std::size_t>(count, expected[row].size()));
      EXPECT_THAT(
          std::vector(distances.begin() + offsets[row], distances.begin() + offsets[row + 1]),
          ::testing::Pointwise(::testing::DoubleNear(1e-9), expected[row]));
    }
  }
}

TEST_P(Structure, CellsFillTheSpaceAndShareTheirFaces) {
  for (const int dimension : {2, 3}) {
    for (const bool radical : {false, true}) {
      const Uploaded source(exec, uneven(dimension, false));
      const particles::VoronoiOptions options{.radical = radical};
      const std::vector<double> volumes =
          download(exec, voronoi_cells(exec, source.frame, options).volume);
      EXPECT_NEAR(std::reduce(volumes.begin(), volumes.end()), dimension == 2 ? 1200 : 2016, 1e-8);

      const particles::NeighborList bonds =
          neighbor_list(exec, source.frame, {.voronoi = options}, {.areas = true});
      const std::vector<std::int32_t> i = download(exec, bonds.i);
      const std::vector<std::int32_t> j = download(exec, bonds.j);
      const std::vector<double> areas = download(exec, bonds.areas);
      std::map<std::pair<int, int>, double> imbalance;
      for (std::size_t k = 0; k < areas.size(); ++k) {
        if (i[k] != j[k]) imbalance[std::minmax(i[k], j[k])] += i[k] < j[k] ? areas[k] : -areas[k];
      }
      EXPECT_GT(imbalance.size(), 2000);
      for (const auto& [pair, excess] : imbalance) ASSERT_NEAR(excess, 0.0, 1e-8);
    }
  }
}

std::vector<double> all_structure(const Executor& exec, const Configuration& frame) {
  const Uploaded source(exec, frame);
  std::vector<double> numbers;
  const auto add = [&](const auto&... arrays) {
    (std::ranges::copy(download(exec, arrays), std::back_inserter(numbers)), ...);
  };
  const particles::VoronoiCells cells = voronoi_cells(exec, source.frame, {.radical = true});
  add(cells.volume, cells.faces, cells.index, cells.valid);
  std::array<particles::OrderOptions, 4> rules;
  rules[0].neighbors.nearest = 12;
  rules[0].averages = false;
  rules[1].neighbors.nearest = 7;
  rules[1].degrees = {5, 12};
  rules[2].neighbors.cutoff = 1.1;
  rules[3].neighbors.voronoi.emplace();
  rules[3].weighted = true;
  for (const particles::OrderOptions& options : rules) {
    const particles::BondOrder order = bond_order(exec, source.frame, options);
    add(order.neighbors, order.valid, neighbor_list(exec, source.frame, options.neighbors).j);
    for (const particles::OrderOfDegree& found : order.degrees)
      add(found.q, found.w, found.q_average, found.w_average);
  }
  return numbers;
}

TEST_P(Structure, HasTheBitsOfOnePortableThread) {
  Configuration grid{Cell::box({6.0, 5.0, 4.0})};  // Nothing but ties.
  for (int k = 0; k < 120; ++k) {
    const std::array site{k % 6, k / 6 % 5, k / 30};
    grid.positions.push_back({1.0 * site[0], 1.0 * site[1], 1.0 * site[2]});
    grid.diameters.push_back(1.0);
  }
  std::mt19937_64 random(1);
  Configuration even = scattered(Cell::box({9.0, 9.0, 9.0}), 900, random);
  even.diameters.assign(900, 0.5);
  for (const Configuration& frame :
       {uneven(2, true), uneven(3, false), uneven(3, true), grid, even}) {
    limit_simd(Simd::portable);
    const std::vector<double> expected = all_structure(Executor::cpu(1), frame);
    limit_simd(Simd::avx512);
    EXPECT_TRUE(all_structure(exec, frame) == expected);
  }
}

TEST_P(Structure, TakesFramesWithoutSpreadOrParticles) {
  for (const int count : {0, 1, 40}) {
    Configuration frame{Cell::box({2.0, 3.0, 4.0})};
    frame.positions.assign(count, {1.0, 1.0, 1.0});
    for (const bool is_periodic : {true, false}) {
      frame.cell.periodic.fill(is_periodic);
      const Uploaded source(exec, frame);
      std::vector<double> expected(count, 0.0);
      if (count > 0) expected[0] = 24.0;
      EXPECT_THAT(download(exec, voronoi_cells(exec, source.frame).volume),
                  ::testing::Pointwise(::testing::DoubleNear(1e-12), expected));
      EXPECT_EQ(download(exec, bond_order(exec, source.frame, {{.nearest = 6}}).valid),
                std::vector<bool>(count, count == 1 && is_periodic));
    }
  }
}

}  // namespace
}  // namespace amorpha::testing
