// Flips, strain measures and field statistics against closed forms.

#include <amorpha/particles/flips.hpp>
#include <amorpha/particles/measures.hpp>
#include <amorpha/particles/statistics.hpp>
#include <cmath>
#include <numbers>

#include "particles/brute_force.hpp"
#include "support.hpp"

namespace amorpha::testing {
namespace {

using namespace particles;
using ::testing::DoubleNear;
using ::testing::Pointwise;

Cell tilted(double tilt, double length = 10) {
  Cell cell = Cell::box({length, 8, 6});
  cell.vectors[1][0] = tilt * length;
  return cell;
}

TEST(Flips, AreUndoneToAStrainOfFiftyWhileTheCellBreathes) {
  FlipTracker tracker;
  int flips = 0;
  for (int frame = 0; frame <= 250; ++frame) {
    const double tilt = 0.2 * frame + 0.01;
    const double length = 10 + 0.3 * (frame % 2);
    const UnflippedCell result = tracker.advance(tilted(tilt - std::round(tilt), length));
    EXPECT_NEAR(result.cell.vectors[1][0], tilt * length, 1e-10);
    EXPECT_FALSE(result.ambiguous);
    flips += result.flipped ? 1 : 0;
  }
  EXPECT_EQ(flips, 50);
}

TEST(Flips, AddOnlyPeriodicVectorsAndKeepTheVolume) {
  const auto second = [](Cell first, Cell next, bool periodic_x) {
    first.periodic[0] = next.periodic[0] = periodic_x;
    FlipTracker tracker;
    tracker.advance(first);
    return tracker.advance(next);
  };
  EXPECT_TRUE(second(tilted(0.48), tilted(-0.48), true).flipped);
  EXPECT_FALSE(second(tilted(0.48), tilted(-0.48), false).flipped);
  EXPECT_FALSE(second(tilted(0), tilted(0, 4), true).flipped);
  EXPECT_TRUE(second(tilted(0), tilted(0.47), true).ambiguous);
}

TEST(Flips, KeepACenteredCellCentered) {
  Cell before = tilted(0.48);
  Cell after = tilted(-0.48);
  after.origin = {-0.5 * (10 - 4.8), -4, -3};
  FlipTracker tracker;
  tracker.advance(before, true);
  EXPECT_NEAR(tracker.advance(after, true).cell.origin[0], -0.5 * (10 + 5.2), 1e-12);
}

TEST(SuggestCutoff, FallsBetweenTheShellsOfAWarmCrystalInAHugeBox) {
  std::mt19937_64 random(1);
  Configuration crystal{.cell = Cell::box({1e4, 1e4})};
  for (int row = 0; row < 30; ++row) {
    for (int k = 0; k < 30; ++k)
      crystal.positions.push_back({k + 0.5 * row, row * std::numbers::sqrt3 / 2});
  }
  const Executor exec = Executor::cpu();
  const Uploaded warm(exec, deformed(crystal, crystal.cell, 0.05, random));
  EXPECT_NEAR(suggest_cutoff(exec, warm.frame).value_or(0), 1.37, 0.15);
  const Uploaded gas(exec, scattered(Cell::box({20, 20, 20}), 8000, random));
  EXPECT_EQ(suggest_cutoff(exec, gas.frame), std::nullopt);
}

class Measures : public OnEachDevice {
 protected:
  Array<double, 3> gradients(const std::vector<double>& values, Index dimension) {
    const Index n = std::ssize(values) / (dimension * dimension);
    return to_device(exec, View<const double, 3>(values.data(), {n, dimension, dimension}));
  }

  Array<bool, 1> all_but_first(Index n) {
    Array<bool, 1> flags(exec.host(), {n});
    for (Index k = 0; k < n; ++k) flags(k) = k > 0;
    return to_device(exec, flags.view());
  }
};
AMORPHA_ON_EACH_DEVICE(Measures);

TEST_P(Measures, OfSimpleShear) {
  const double g = 0.3;
  const Array<double, 3> f = gradients({1, g, 0, 0, 1, 0, 0, 0, 1}, 3);
  EXPECT_THAT(
      download(exec, green_strain(exec, f.view())),
      Pointwise(DoubleNear(1e-15), {0.0, g / 2, 0.0, g / 2, g * g / 2, 0.0, 0.0, 0.0, 0.0}));
  EXPECT_NEAR(download(exec, volumetric_strain(exec, f.view()))[0], g * g / 6, 1e-15);
  EXPECT_NEAR(download(exec, shear_strain(exec, f.view()))[0],
              std::sqrt(g * g / 4 + std::pow(g, 4) / 12), 1e-15);
}

TEST_P(Measures, ShearStrainIn2DIsTheSameAlongAnyAxes) {
  // A stretch by 1.2 along x, and along the diagonal.
  const Array<double, 3> f = gradients({1.2, 0, 0, 1, 1.1, 0.1, 0.1, 1.1}, 2);
  EXPECT_THAT(download(exec, shear_strain(exec, f.view())),
              Pointwise(DoubleNear(1e-15), {0.11, 0.11}));
}

TEST_P(Measures, PolarFactorsAreAProperRotationAndASymmetricStretch) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  constexpr Index n = 200;
  for (Index d = 1; d <= 4; ++d) {
    // Sums of 0 to d + 1 outer products: every rank, and both signs of the determinant.
    Array<double, 3> f(exec.host(), {n, d, d});
    std::fill_n(f.data(), f.size(), 0.0);
    for (Index i = 0; i < n; ++i) {
      for (Index term = 0; term < i % (d + 2); ++term) {
        std::array<double, 8> uv{};
        std::ranges::generate(uv, [&] { return normal(random); });
        for (Index k = 0; k < d * d; ++k) f(i, k / d, k % d) += uv[k / d] * uv[4 + k % d];
      }
    }
    const PolarDecomposition polar = polar_decomposition(exec, to_device(exec, f.view()).view());
    const Array<double, 3> r = to_host(exec, polar.rotation.view());
    const Array<double, 3> u = to_host(exec, polar.stretch.view());
    for (Index k = 0; k < f.size(); ++k) {
      const Index i = k / (d * d);
      const Index a = k / d % d;
      const Index b = k % d;
      double product = 0;
      double overlap = 0;
      for (Index c = 0; c < d; ++c) {
        product += r(i, a, c) * u(i, c, b);
        overlap += r(i, a, c) * r(i, b, c);
      }
      ASSERT_NEAR(product, f(i, a, b), 1e-12) << d << " " << i;
      ASSERT_NEAR(overlap, a == b ? 1 : 0, 1e-12) << d << " " << i;
      ASSERT_EQ(u(i, a, b), u(i, b, a));
      ASSERT_TRUE(d != 2 || r(i, 0, 0) * r(i, 1, 1) - r(i, 0, 1) * r(i, 1, 0) > 0);
    }
  }
  const PolarDecomposition known = polar_decomposition(exec, gradients({0, -3, 2, 0}, 2).view());
  EXPECT_THAT(download(exec, known.stretch), Pointwise(DoubleNear(1e-15), {2.0, 0.0, 0.0, 3.0}));
}

TEST_P(Measures, SummaryCountsOnlyTheSelected) {
  const FieldSummary summary =
      summarize(exec, upload<double>(exec, {99, 1, 3, 0, 0}).view(), all_but_first(5).view());
  EXPECT_EQ(summary.count, 4);
  EXPECT_EQ(summary.mean, 1.0);
  EXPECT_EQ(summary.maximum, 3.0);
  EXPECT_DOUBLE_EQ(summary.participation_ratio, 0.4);
}

TEST_P(Measures, ProfileWrapsPeriodicAxesAndClampsOpenOnes) {
  Configuration frame{
      .cell = tilted(0.4),
      .positions = {{0, 1.5, 0}, {9, 1.5, 0}, {-4, 2.5, 1}, {3, 12, 2}, {1, -0.5, 3}}};
  frame.cell.origin = {0, 1, 0};
  const auto profile_along_y = [&] {
    return profile(exec, Uploaded(exec, frame).frame,
                   upload<double>(exec, {99, 1, 2, 10, 20}).view(), all_but_first(5).view(),
                   {.axis = 1, .bins = 4});
  };
  const Profile periodic = profile_along_y();
  EXPECT_THAT(download(exec, periodic.positions),
              Pointwise(DoubleNear(1e-14), {2.0, 4.0, 6.0, 8.0}));
  EXPECT_THAT(download(exec, periodic.means),
              Pointwise(::testing::NanSensitiveDoubleEq(), {1.5, 10.0, std::nan(""), 20.0}));
  frame.cell.periodic[1] = false;
  EXPECT_EQ(download(exec, profile_along_y().counts), (std::vector<Index>{3, 0, 0, 1}));
}

}  // namespace
}  // namespace amorpha::testing
