#include <algorithm>
#include <amorpha/particles/strain_stack.hpp>
#include <deque>
#include <numeric>

#include "core/simd.hpp"
#include "particles/brute_force.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

using namespace particles;

struct Found {
  std::vector<double> d2min, gradient, displacement;
  std::vector<std::int32_t> neighbors;
  std::vector<bool> valid;
  Index gone = 0, added = 0;

  bool operator==(const Found&) const = default;
};

Found found_in(const Executor& exec, const LocalStrain& strain) {
  return {download(exec, strain.d2min),
          download(exec, strain.gradient),
          download(exec, strain.nonaffine_displacement),
          download(exec, strain.neighbors),
          download(exec, strain.valid),
          strain.missing_from_current,
          strain.missing_from_reference};
}

Found strain_on(const Executor& exec, const Problem& problem) {
  return found_in(exec, local_strain(exec, Uploaded(exec, problem.reference).frame,
                                     Uploaded(exec, problem.current).frame, problem.options));
}

class Strain : public OnEachDevice {
 protected:
  void TearDown() override { limit_simd(Simd::avx512); }

  /// D²min to the promised 10⁻¹³ Σ|d|², and F as well as its conditioning allows.
  void expect_brute_force(const Problem& problem) {
    const Found found = strain_on(exec, problem);
    const std::vector<ExpectedStrain> expected =
        expected_strain(problem.reference, problem.current, problem.options);
    const auto dimension = static_cast<std::size_t>(problem.reference.cell.dimension);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const ExpectedStrain& want = expected[i];
      ASSERT_EQ(found.neighbors[i], want.neighbors) << i;
      if (want.is_borderline) continue;
      ASSERT_EQ(found.valid[i], want.valid) << i;
      ++(want.valid ? valid_seen : invalid_seen);
      const double divisor =
          problem.options.normalize == Normalize::mean ? std::max(1, want.neighbors) : 1;
      ASSERT_GE(found.d2min[i], 0.0);
      ASSERT_NEAR(found.d2min[i] * divisor, double(want.d2min), 1e-13 * double(want.bond_squares))
          << i;
      long double size = 1;
      for (const Point& row : want.gradient)
        size = std::max({size, std::ranges::max(row), -std::ranges::min(row)});
      for (std::size_t k = 0; k < dimension * dimension; ++k) {
        ASSERT_NEAR(found.gradient[i * dimension * dimension + k],
                    double(want.gradient[k / dimension][k % dimension]),
                    double(size * (1e-11 + 1e-14 * want.condition)))
            << i;
      }
    }
  }

  Problem sheared(int n, double shear, double noise, double cutoff = 1.5) {
    const double side = std::cbrt(n / 1.2);
    Problem problem{.reference = scattered(Cell::box({side, side, side}), n, random),
                    .current = {},
                    .options = {.cutoff = cutoff}};
    Cell cell = problem.reference.cell;
    cell.vectors[1][0] = shear * side;
    problem.current = deformed(problem.reference, cell, noise, random);
    return problem;
  }

  std::mt19937_64 random{1};
  int valid_seen = 0;
  int invalid_seen = 0;
};
AMORPHA_ON_EACH_DEVICE(Strain);

TEST_P(Strain, MatchesBruteForceOnRandomProblems) {
  for (unsigned seed = 0; seed < 240 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expect_brute_force(random_problem(seed));
  }
  EXPECT_GT(valid_seen, 5000);
  EXPECT_GT(invalid_seen, 500);
}

TEST_P(Strain, GivesTheSameBitsOnEveryPath) {
  std::vector<Problem> problems{sheared(20'000, 0.3, 0.1), sheared(3000, 0.02, 0.02, 5.5)};
  for (unsigned seed = 0; seed < 90; ++seed) problems.push_back(random_problem(seed));
  for (Problem& problem : problems) {
    problem.options.displacements = true;
    limit_simd(Simd::portable);
    const Found portable = strain_on(Executor::cpu(1), problem);
    for (const Simd level : {Simd::avx2, Simd::avx512}) {
      limit_simd(level);
      ASSERT_TRUE(strain_on(exec.with_threads(3), problem) == portable);
    }
  }
}

TEST_P(Strain, IsRightAtAStrainOfFifty) {
  Problem problem = sheared(400, 50.3, 0.1);
  const Found as_given = strain_on(exec, problem);
  problem.current.unflipped = problem.current.cell;
  CellMatrix& stored = problem.current.cell.vectors;
  stored[1][0] -= 50 * stored[0][0];
  expect_brute_force(problem);
  const Found flipped = strain_on(exec, problem);
  EXPECT_LT(std::ranges::max(flipped.d2min), 0.3);
  EXPECT_THAT(as_given.d2min, ::testing::Pointwise(::testing::DoubleNear(1e-10), flipped.d2min));
}

TEST_P(Strain, StaysAccurateUnderAffineStrainThatTheCellDoesNotCarry) {
  // Nearly flat neighbourhoods make Y ill-conditioned, where one pass would lose the digits.
  for (const double thickness : {3.0, 1e-2, 1e-4}) {
    Problem problem{.reference = scattered(Cell::box({7, 7, thickness}), 150, random),
                    .current = {},
                    .options = {.cutoff = 1.5}};
    // A block far off keeps the whole from being a sheet.
    for (const CellVector& x : scattered(Cell::box({3, 3, 3}), 60, random).positions)
      problem.reference.positions.push_back({x[0] + 10, x[1], x[2] - 1.5});
    problem.reference.cell.periodic = {};
    Cell stretched = problem.reference.cell;
    stretched.vectors = {{{700, 30, 1}, {-210, 14, 9}, {1, 2, 3}}};
    problem.current = deformed(problem.reference, stretched, 1e-3, random);
    for (Configuration* frame : {&problem.reference, &problem.current}) {
      frame->cell = {.vectors = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, .periodic = {}};
    }
    for (CellVector& x : problem.reference.positions)
      x = {x[0], 0.6 * x[1] + 0.8 * x[2], 0.6 * x[2] - 0.8 * x[1]};
    expect_brute_force(problem);
  }
}

TEST_P(Strain, StaysAccurateFarFromTheOriginOfAHugeCell) {
  Problem problem = sheared(200, 0.0, 0.0);
  for (CellVector& x : problem.reference.positions) x = {x[0] + 7e5, x[1] + 3e5, x[2] - 2};
  Cell cell = problem.reference.cell = Cell::box({1e6, 1e6, 1e6});
  cell.vectors[1][0] = 3.21e5;
  problem.current = deformed(problem.reference, cell, 0.1, random);
  expect_brute_force(problem);
}

TEST_P(Strain, DoesNotDependOnTheLengthUnit) {
  const Problem problem = sheared(300, 0.2, 0.05, 1.1);
  const Found plain = strain_on(exec, problem);
  for (const double unit : {1e-40, 1e-10, 1e40}) {
    Problem scaled = problem;
    scaled.options.cutoff *= unit;
    for (Configuration* frame : {&scaled.reference, &scaled.current}) {
      const auto scale = [&](CellVector& v) { v = {v[0] * unit, v[1] * unit, v[2] * unit}; };
      std::ranges::for_each(frame->positions, scale);
      std::ranges::for_each(frame->cell.vectors, scale);
    }
    Found found = strain_on(exec, scaled);
    for (double& value : found.d2min) value /= unit * unit;
    EXPECT_EQ(found.valid, plain.valid);
    EXPECT_THAT(found.d2min, ::testing::Pointwise(::testing::DoubleNear(1e-13), plain.d2min));
    EXPECT_THAT(found.gradient, ::testing::Pointwise(::testing::DoubleNear(1e-6), plain.gradient));
  }
}

TEST_P(Strain, MatchesIdsInAnyOrderAndSkipsTheMissing) {
  for (const std::int64_t gap : {std::int64_t{1}, std::int64_t{3} << 53}) {
    for (const NeighborsFrom from : {NeighborsFrom::reference, NeighborsFrom::current}) {
      Problem problem = sheared(300, 0.1, 0.05);
      problem.options.neighbors_from = from;
      Problem common = problem;  // Rows 10 to 294: the reference lacks 5 and the current frame 10.
      for (Configuration* frame : {&common.reference, &common.current}) {
        frame->positions = {frame->positions.begin() + 10, frame->positions.end() - 5};
      }
      for (std::int64_t row = 0; row < 300; ++row)
        problem.reference.ids.push_back((row - 20) * gap);
      problem.current.ids = problem.reference.ids;
      std::ranges::reverse(problem.current.ids);
      std::ranges::reverse(problem.current.positions);
      for (const auto& [frame, size] :
           {std::pair{&problem.reference, 295}, {&problem.current, 290}}) {
        frame->positions.resize(size);
        frame->ids.resize(size);
      }
      const Found found = strain_on(exec, problem);
      const auto expected = expected_strain(common.reference, common.current, common.options);
      EXPECT_EQ(std::pair(found.gone, found.added), (std::pair<Index, Index>(10, 5)));
      for (int row = 0; row < 290; ++row) {
        const ExpectedStrain want = row < 5 ? ExpectedStrain{} : expected[289 - row];
        ASSERT_EQ(found.neighbors[row], want.neighbors);
        ASSERT_EQ(found.valid[row], want.valid);
        ASSERT_NEAR(found.d2min[row] * want.neighbors, double(want.d2min), 1e-12);
      }
    }
  }
}

TEST_P(Strain, SeparatesTheCellsMotionFromTheParticles) {
  for (const NeighborsFrom from : {NeighborsFrom::reference, NeighborsFrom::current}) {
    Problem problem = sheared(300, 0.4, 0.0, 2.0);
    problem.options = {
        .cutoff = 2.0, .neighbors_from = from, .remove_cell_strain = true, .displacements = true};
    const double side = problem.current.cell.vectors[2][2];
    problem.current.cell.origin = {1, 0, 0};
    for (CellVector& x : problem.current.positions) x = {x[0] + 1.25, x[1] - 0.5, x[2] + 3 * side};
    const Found found = strain_on(exec, problem);
    for (std::size_t k = 0; k < found.gradient.size(); ++k)
      ASSERT_NEAR(found.gradient[k], k % 9 % 4 == 0 ? 1 : 0, 1e-12);
    ASSERT_EQ(found.displacement.size(), 900U);
    for (std::size_t k = 0; k < 900; ++k)
      ASSERT_NEAR(found.displacement[k], (std::array{0.25, -0.5, 0.0}[k % 3]), 1e-12);
  }
}

TEST_P(Strain, APreparedReferenceOutlivesItsInputAndServesManyFrames) {
  Problem problem = sheared(500, 0.1, 0.05);
  const StrainReference prepared(exec, Uploaded(exec, problem.reference).frame, problem.options);
  for (int frame = 0; frame < 3; ++frame) {
    problem.current = deformed(problem.current, problem.current.cell, 0.05, random);
    const LocalStrain strain = local_strain(exec, prepared, Uploaded(exec, problem.current).frame);
    EXPECT_EQ(download(exec, strain.d2min), strain_on(exec, problem).d2min);
  }
}

TEST_P(Strain, AReferenceThatKeepsItsBondsGivesTheSameBits) {
  std::vector<Problem> problems{sheared(9000, 0.3, 0.1), sheared(1500, 0.02, 0.02, 5.5)};
  for (unsigned seed = 0; seed < 40; ++seed) problems.push_back(random_problem(seed));
  for (const Problem& problem : problems) {
    const Found expected = strain_on(Executor::cpu(1), problem);
    const StrainReference prepared(exec, Uploaded(exec, problem.reference).frame, problem.options);
    const Uploaded current(exec, problem.current);
    for (int use = 0; use < 12; ++use) {
      limit_simd(std::array{Simd::portable, Simd::avx2, Simd::avx512}.at(use % 3));
      ASSERT_TRUE(found_in(exec, local_strain(exec, prepared, current.frame)) == expected) << use;
    }
  }
}

TEST_P(Strain, AFewLargeParticlesGetAllTheirBonds) {
  for (const DiameterRule rule : {DiameterRule::scale, DiameterRule::shift}) {
    Problem problem = sheared(1500, 0.2, 0.05);
    problem.options.diameter_rule = rule;
    std::vector<double>& diameters = problem.reference.diameters;
    for (int row = 0; row < 1500; ++row) diameters.push_back(0.9 + 0.05 * (row % 5));
    std::ranges::copy(std::array{10.0, 6.0, 6.0, 2.5}, diameters.begin() + 700);
    problem.current.diameters = diameters;
    expect_brute_force(problem);
    const Found expected = strain_on(Executor::cpu(1), problem);
    const StrainReference prepared(exec, Uploaded(exec, problem.reference).frame, problem.options);
    const Uploaded current(exec, problem.current);
    for (int use = 0; use < 10; ++use)
      ASSERT_TRUE(found_in(exec, local_strain(exec, prepared, current.frame)) == expected) << use;
  }
}

TEST_P(Strain, AStackHasTheBitsOfItsFrames) {
  Problem problem = sheared(700, 0.1, 0.05);
  const StrainReference prepared(exec, Uploaded(exec, problem.reference).frame, problem.options);
  std::deque<Uploaded> uploads;
  std::vector<Frame> frames;
  Found expected;
  for (int frame = 0; frame < 70; ++frame) {
    Cell cell = problem.current.cell;
    cell.vectors[1][0] += 0.01;
    problem.current = deformed(problem.current, cell, 0.01, random);
    frames.push_back(uploads.emplace_back(exec, problem.current).frame);
    const Found one = strain_on(Executor::cpu(1), problem);
    expected.d2min.insert(expected.d2min.end(), one.d2min.begin(), one.d2min.end());
    expected.gradient.insert(expected.gradient.end(), one.gradient.begin(), one.gradient.end());
  }
  const StrainStack stack = local_strains(exec.with_threads(3), prepared, frames);
  EXPECT_TRUE(download(exec, stack.d2min) == expected.d2min);
  EXPECT_TRUE(download(exec, stack.gradient) == expected.gradient);

  problem.current.positions[7][1] = std::nan("");
  frames[69] = frames[33] = uploads.emplace_back(exec, problem.current).frame;
  EXPECT_REFUSED(local_strains(exec, prepared, frames), InvalidArgument, "frame 33");
}

TEST_P(Strain, NeedsUnder250BytesAParticle) {
  const Problem problem = sheared(50'000, 0.1, 0.05, 2.5);
  const std::size_t before = take_memory_use().current;
  const LocalStrain strain = local_strain(exec, Uploaded(exec, problem.reference).frame,
                                          Uploaded(exec, problem.current).frame, problem.options);
  EXPECT_LT(take_memory_use().peak - before, 250U * 50'000);  // Inputs and results included.
}

TEST_P(Strain, RefusesFramesThatDoNotFit) {
  const Problem good = sheared(40, 0.1, 0.05);
  Problem bad = good;
  bad.current.positions.pop_back();
  EXPECT_REFUSED(strain_on(exec, bad), InvalidArgument, "40 particles and the current frame 39");
  bad = good;
  bad.current.positions[7][1] = std::nan("");
  EXPECT_REFUSED(strain_on(exec, bad), InvalidArgument, "current frame: the position in row 7");
  bad.current.positions[3][0] = 1e30;
  EXPECT_REFUSED(strain_on(exec, bad), InvalidArgument, "current frame: the position in row 3");
  bad = good;
  bad.current.cell.periodic[1] = false;
  EXPECT_REFUSED(strain_on(exec, bad), InvalidArgument, "axis 1 is periodic in one frame");
  bad = good;
  bad.current.ids.resize(40);
  std::iota(bad.current.ids.begin(), bad.current.ids.end(), 1);
  bad.reference.ids = bad.current.ids;
  bad.current.ids[30] = 5;
  EXPECT_REFUSED(strain_on(exec, bad), InvalidArgument, "duplicate id: 5 is in rows 4 and 30");
}

TEST_P(Strain, AcceptsEmptyFrames) {
  Problem problem = sheared(20, 0.1, 0.05);
  problem.reference.ids.resize(20);
  std::iota(problem.reference.ids.begin(), problem.reference.ids.end(), 1);
  problem.current.positions.clear();
  EXPECT_EQ(strain_on(exec, problem).gone, 20);
  std::swap(problem.reference, problem.current);
  EXPECT_EQ(strain_on(exec, problem).valid, std::vector<bool>(20, false));
}

}  // namespace
}  // namespace amorpha::testing
