// g(r) against brute force, ideal gases, lattices and closed forms.

#include <amorpha/particles/rdf.hpp>
#include <numbers>
#include <numeric>

#include "core/simd.hpp"
#include "particles/brute_force.hpp"
#include "particles/lattice.hpp"
#include "particles/shells.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

using namespace particles;
using std::numbers::pi;

double ball_volume(int dimension, double r) {
  return std::array{2.0, pi, 4.0 * pi / 3.0, pi * pi / 2.0}[dimension - 1] * std::pow(r, dimension);
}

double shell_volume(int dimension, const RdfOptions& options, int shell) {
  const double width = options.rmax / options.bins;
  return ball_volume(dimension, (shell + 1) * width) - ball_volume(dimension, shell * width);
}

Cell with_open_axes(Cell cell, std::initializer_list<int> axes) {
  for (const int axis : axes) cell.periodic[axis] = false;
  return cell;
}

class RadialDistribution : public OnEachDevice {
 protected:
  void TearDown() override { limit_simd(Simd::avx512); }

  Rdf of(const Configuration& frame, const RdfOptions& options) {
    return rdf(exec, Uploaded(exec, frame).frame, options);
  }

  Configuration mixture(const Cell& cell, int n, int types) {
    Configuration frame = scattered(cell, n, random);
    for (int i = 0; i < n; ++i) frame.types.push_back(i % types);
    return frame;
  }

  /// Fills `filled`, and calls its cell `declared`.
  void expect_ideal(const Cell& filled, const Cell& declared, double rmax) {
    RdfAverage average(filled.dimension, {.rmax = rmax, .bins = 3});
    for (int frame = 0; frame < 30; ++frame) {
      Configuration gas = scattered(filled, 1000, random);
      gas.cell = declared;
      average.add(average.measure(exec, Uploaded(exec, gas).frame));
    }
    const Rdf result = average.result();
    for (int shell = 0; shell < 3; ++shell) EXPECT_NEAR(result.g(shell), 1.0, 0.02) << shell;
  }

  std::mt19937_64 random{1};
};
AMORPHA_ON_EACH_DEVICE(RadialDistribution);

TEST_P(RadialDistribution, MatchesBruteForceInAnyCell) {
  for (unsigned seed = 0; seed < 120 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Problem problem = random_problem(seed);
    Configuration frame = problem.reference;
    std::array<double, 3> of_type{};
    for (std::int32_t& type : frame.types) of_type[type = (type + 2) / 7] += 1.0;
    const RdfOptions options{.rmax = problem.options.cutoff, .bins = 7, .types = 3};
    std::array<std::array<std::array<double, 7>, 3>, 3> pairs{};
    for (const Bond& bond : all_bonds(frame, {.cutoff = options.rmax})) {
      const Point& v = bond.vector;
      const long double r = std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0L));
      pairs[frame.types[bond.i]][frame.types[bond.j]][int(r / options.rmax * 7)] += 1.0;
    }
    const int dimension = frame.cell.dimension;
    double volume = 1.0;  // The cell is triangular.
    for (int a = 0; a < dimension; ++a) {
      volume *= frame.cell.periodic[a] ? frame.cell.vectors[a][a] : 0.0;
    }

    const Rdf result = of(frame, options);
    const auto n = double(frame.positions.size());
    double within = 0.0;
    for (int shell = 0; shell < 7; ++shell) {
      const auto expect_g = [&](double g, double count, double possible) {
        if (possible <= 0.0) {
          EXPECT_TRUE(std::isnan(g));
        } else if (volume > 0.0) {
          EXPECT_NEAR(g, count * volume / possible / shell_volume(dimension, options, shell),
                      1e-12 * g);
        }
      };
      double total = 0.0;
      for (int a = 0; a < 3; ++a) {
        for (int b = 0; b < 3; ++b) {
          total += pairs[a][b][shell];
          expect_g(result.partial(a, b, shell), pairs[a][b][shell],
                   of_type[a] * (of_type[b] - (a == b ? 1 : 0)));
        }
      }
      expect_g(result.g(shell), total, n * (n - 1));
      within += total;
      EXPECT_EQ(result.coordination(shell), within / n);
      EXPECT_NEAR(result.r(shell), (shell + 0.5) * options.rmax / 7, 1e-15);
    }
  }
}

TEST_P(RadialDistribution, CountsTheShellsOfALatticeFromOneThinCell) {
  const Configuration fcc{.cell = Cell::box({1, 1, 1}),
                          .positions = {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}};
  // The shells are at √(k/2), and the edges at multiples of 0.165.
  EXPECT_THAT(download(exec.host(), of(fcc, {.rmax = 1.65, .bins = 10}).coordination),
              ::testing::ElementsAre(0, 0, 0, 0, 12, 12, 18, 42, 54, 78));
}

TEST_P(RadialDistribution, IsOneForAnIdealGasInASlabABarAndABox) {
  Cell tilted = Cell::box({6, 5, 4});
  tilted.vectors[1][0] = 3.0;
  tilted.vectors[2][1] = -2.5;
  expect_ideal(tilted, tilted, 1.8);
  for (const Cell& filled : {Cell::box({6, 5, 4}), Cell::box({12, 10, 0.2}), tilted}) {
    expect_ideal(filled, with_open_axes(filled, {2}), 1.8);
    expect_ideal(filled, with_open_axes(filled, {1, 2}), 1.8);
    expect_ideal(filled, with_open_axes(filled, {0, 1, 2}), 1.8);
  }
  expect_ideal(Cell::box({20, 1}), with_open_axes(Cell::box({20, 1}), {1}), 2.0);
  expect_ideal(Cell::box({9, 7}), with_open_axes(Cell::box({9, 7}), {0, 1}), 2.0);
  expect_ideal(Cell::box({90}), with_open_axes(Cell::box({90}), {0}), 2.0);
  expect_ideal(Cell::box({3, 3, 3, 3}), with_open_axes(Cell::box({3, 3, 3, 3}), {0, 2, 3}), 1.5);
}

TEST_P(RadialDistribution, EndsAnOpenSampleAtItsParticles) {
  expect_ideal(Cell::box({6, 5, 4}), with_open_axes(Cell::box({6, 5, 0}), {2}), 1.8);
  expect_ideal(Cell::box({6, 5, 4}), with_open_axes(Cell::box({6, 1e6, 1e3}), {1, 2}), 1.8);
  expect_ideal(Cell::box({6, 5, 4}), with_open_axes(Cell::box({0, 0, 0}), {0, 1, 2}), 1.8);

  const Rdf small =
      of(scattered(with_open_axes(Cell::box({1, 1}), {0, 1}), 100, random), {.rmax = 3, .bins = 3});
  EXPECT_NEAR(small.g(0), 1.0, 0.05);
  EXPECT_TRUE(std::isnan(small.g(2)));
  EXPECT_EQ(small.coordination(2), 99.0);
}

TEST_P(RadialDistribution, GivesAFlatSheetTheFunctionOfItsPlane) {
  Configuration sheet = scattered(Cell::box({9, 8}), 300, random);
  const Rdf plane = of(sheet, {.rmax = 2, .bins = 10});
  sheet.cell = with_open_axes(Cell::box({9, 8, 0}), {2});
  const Rdf space = of(sheet, {.rmax = 2, .bins = 10});
  for (int shell = 0; shell < 10; ++shell) EXPECT_NEAR(space.g(shell), plane.g(shell), 1e-3);
}

TEST_P(RadialDistribution, AveragesEachCurveOverTheFramesThatHaveIt) {
  const RdfOptions options{.rmax = 2, .bins = 4, .types = 3};
  const Configuration both = mixture(Cell::box({5, 6}), 80, 2);
  Configuration lone = mixture(Cell::box({7, 4}), 50, 1);
  lone.types[0] = 1;
  RdfAverage average(2, options);
  std::vector<double> sums = average.measure(exec, Uploaded(exec, both).frame);
  const std::vector<double> more = average.measure(exec, Uploaded(exec, lone).frame);
  std::ranges::transform(sums, more, sums.begin(), std::plus{});
  average.add(sums);
  average.add(average.measure(exec, Uploaded(exec, {.cell = both.cell}).frame));

  const Rdf mean = average.result();
  const Rdf first = of(both, options);
  const Rdf second = of(lone, options);
  for (int k = 0; k < 4; ++k) {
    EXPECT_EQ(mean.g(k), (first.g(k) + second.g(k)) / 2);
    EXPECT_EQ(mean.coordination(k), (first.coordination(k) + second.coordination(k)) / 2);
    EXPECT_EQ(mean.partial(1, 0, k), (first.partial(0, 1, k) + second.partial(0, 1, k)) / 2);
    EXPECT_EQ(mean.partial(1, 1, k), first.partial(1, 1, k));
    EXPECT_TRUE(std::isnan(mean.partial(0, 2, k)));
  }
}

TEST_P(RadialDistribution, HasTheBitsOfOneThreadWithoutSimd) {
  Configuration lattice{.cell = Cell::box({3, 3, 3})};  // Its bonds end on the edges of shells.
  for (int k = 0; k < 1000; ++k) {
    lattice.positions.push_back({0.3 * (k % 10), 0.3 * (k / 10 % 10), 0.3 * (k / 100 % 10)});
    lattice.types.push_back(k % 2);
  }
  const Executor serial = Executor::cpu(1);
  for (const Configuration& frame : {mixture(with_open_axes(Cell::box({20, 20, 15}), {1}), 7000, 2),
                                     mixture(Cell::box({6, 6}), 3000, 2), lattice}) {
    for (const RdfOptions& options : {RdfOptions{3, 200, 0}, {3, 200, 2}, {3, max_rdf_bins, 2}}) {
      const RdfAverage average(frame.cell.dimension, options);
      limit_simd(Simd::portable);
      const std::vector<double> expected = average.measure(serial, Uploaded(serial, frame).frame);
      limit_simd(Simd::avx512);
      EXPECT_EQ(average.measure(exec, Uploaded(exec, frame).frame), expected);
    }
  }
}

TEST_P(RadialDistribution, ReadsSinglePrecision) {
  Configuration frame = scattered(Cell::box({6, 5, 4}), 400, random);
  std::vector<float> singles;
  for (CellVector& x : frame.positions) {
    for (int a = 0; a < 3; ++a) x[a] = singles.emplace_back(float(x[a]));
  }
  const auto positions = to_device(exec, View<const float, 2>(singles.data(), {400, 3}));
  const Rdf single = rdf(exec, {.positions = positions.view(), .cell = frame.cell}, {.rmax = 2});
  EXPECT_EQ(download(exec.host(), single.g), download(exec.host(), of(frame, {.rmax = 2}).g));
}

TEST_P(RadialDistribution, RefusesBadInput) {
  Configuration frame = mixture(Cell::box({5, 5}), 20, 3);
  EXPECT_REFUSED(of(frame, {}), InvalidArgument, "rmax is 0");
  EXPECT_REFUSED(of(frame, {.rmax = 1, .bins = 0}), InvalidArgument, "bins is 0");
  EXPECT_REFUSED(of(frame, {.rmax = 1, .bins = max_rdf_bins + 1}), InvalidArgument, "1 to 10000");
  EXPECT_REFUSED(of(frame, {.rmax = 1, .types = 17}), InvalidArgument, "at most 16");
  EXPECT_REFUSED(of(frame, {.rmax = 1, .types = 2}), InvalidArgument, "type in row 2");
  EXPECT_REFUSED(of(frame, {.rmax = 1e5}), InvalidArgument, "neighbours from each particle");
  EXPECT_REFUSED(RdfAverage(3, {.rmax = 1}).measure(exec, Uploaded(exec, frame).frame),
                 InvalidArgument, "has 2 dimensions");
  EXPECT_REFUSED(RdfAverage(2, {.rmax = 1}).add(std::vector<double>(3)), InvalidArgument,
                 "another average");
  frame.types.clear();
  EXPECT_REFUSED(of(frame, {.rmax = 1, .types = 2}), InvalidArgument, "need the types");
  frame.positions[3][1] = std::nan("");
  EXPECT_REFUSED(of(frame, {.rmax = 1}), InvalidArgument, "row 3 is not finite");
}

/// Compares the shells with the differences of `within(r)`.
void expect_pair_fractions(const Cell& cell, double rmax, double tolerance,
                           const std::function<double(double)>& within) {
  const std::vector<double> found = ideal_pair_fractions(completed(cell), {1, 1, 1, 1}, rmax, 50);
  for (int k = 0; k < 50; ++k) {
    const double expected = within((k + 1) * rmax / 50) - within(k * rmax / 50);
    EXPECT_NEAR(found[k] / expected, 1.0, tolerance) << "shell " << k;
  }
}

TEST(IdealPairFractions, MatchTheClosedFormOfABox) {
  constexpr double a = 3, b = 4, c = 5, v = a * b * c;
  expect_pair_fractions(with_open_axes(Cell::box({a, b, c}), {0, 1, 2}), 3, 1e-6, [&](double r) {
    return (4 * pi / 3 * v * std::pow(r, 3) - pi / 2 * (a * b + b * c + c * a) * std::pow(r, 4) +
            8.0 / 15 * (a + b + c) * std::pow(r, 5) - std::pow(r, 6) / 6) /
           (v * v);
  });
}

TEST(IdealPairFractions, MatchTheClosedFormOfAThinSlab) {
  for (const double h : {4.0, 1.0, 0.01}) {
    const auto within = [&](double r) {
      return pi * (r < h ? r * r * r * (4.0 / 3 - r / (2 * h)) : h * (r * r - h * h / 6)) / h;
    };
    expect_pair_fractions(with_open_axes(Cell::box({1, 1, h}), {2}), 3, 1e-4, within);
    // A bar that is far wider than the shells is such a slab too.
    expect_pair_fractions(with_open_axes(Cell::box({1e-9, 1e9, h}), {1, 2}), 3, 1e-3, within);
  }
}

TEST(IdealPairFractions, AddUpToAllPairsOfATiltedBox) {
  Cell cell = with_open_axes(Cell::box({3, 2, 0.5}), {0, 1, 2});
  cell.vectors[1][0] = 1.5;
  cell.vectors[2][1] = -0.4;
  const std::vector<double> found = ideal_pair_fractions(completed(cell), {1, 1, 1, 1}, 7, 50);
  EXPECT_NEAR(std::accumulate(found.begin(), found.end(), 0.0), 1.0, 1e-3);
  EXPECT_EQ(found.back(), 0.0);
}

}  // namespace
}  // namespace amorpha::testing
