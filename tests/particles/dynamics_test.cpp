#include <amorpha/particles/dynamics.hpp>
#include <random>

#include "core/cpu_bin_counts.hpp"
#include "particles/dynamics/pair_kernels_impl.hpp"
#include "particles/dynamics/timeline.hpp"
#include "support.hpp"

namespace amorpha::particles {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsSupersetOf;
using ::testing::Pointwise;

TEST(PlaneWave, MatchesTheLibrarysFunctions) {
  for (int k = 0; k < 20'000; ++k) {
    const double x = k < 100 ? std::pow(0.5, k) : 0.003 * k;
    const double t_squared = half_turns_squared(x * x, std::pow(std::numbers::pi, -2.0));
    ASSERT_NEAR(mean_plane_wave<3>(t_squared), std::sin(x) / x, 2e-15) << x;
    ASSERT_NEAR(mean_plane_wave<2>(t_squared), j0(x), 2e-14) << x;
  }
  EXPECT_EQ(mean_plane_wave<3>(half_turns_squared(0.0, 5.0)), 1.0);
  EXPECT_NEAR(mean_plane_wave<2>(1e14), j0(std::numbers::pi * 1e7), 1e-11);
}

TEST(TileSums, TheTunedLoopsGiveTheBitsOfTheSharedKernel) {
  constexpr Index n = tile_size + 77;
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0.0, 0.3);
  std::vector<double> from(3 * n);
  std::vector<double> to(3 * n);
  std::vector<double> squares(n);
  std::vector<std::uint8_t> types(n);
  for (std::vector<double>* values : {&from, &to})
    std::ranges::generate(*values, [&] { return normal(random); });
  std::ranges::generate(squares, [&] {
    return random() % 5 == 0 ? -1.0 : 0.01 * static_cast<double>(random() % 99);
  });
  std::ranges::generate(types, [&] { return random() % 3; });
  const Motion plain{.size = n, .from = from.data(), .to = to.data(), .drift = {0.1, 0.2, -0.1}};
  std::vector<Motion> motions(5, plain);
  motions[2].squares = squares.data();
  motions[3].map = {{{1.0, 0.0, 0.0}, {0.4, 1.1, 0.0}, {0.0, 0.2, 0.9}}};
  motions[3].is_mapped = true;
  motions[4].size = 20;

  const Executor exec = Executor::cpu(2);
  const View<const Motion, 1> view(motions.data(), {5});
  for (const Simd level : {Simd::portable, Simd::avx2, Simd::avx512}) {
    limit_simd(level);
    for (const auto& [dimension, kinds] : {std::pair{2, 1}, {3, 1}, {2, 3}, {3, 3}}) {
      motions[1].types = motions[2].types = kinds > 1 ? types.data() : nullptr;
      const Probe probe{dimension, kinds, 5.3, 0.2};
      Array<MotionSums, 3> tuned(exec, {2, 5, kinds});
      Array<MotionSums, 3> shared(exec, {2, 5, kinds});
      sum_tiles(Cpu{exec}, probe, view, tuned.view());
      summing::sum_tiles(Cpu{exec}, probe, view, shared.view());
      using Numbers = std::array<double, 6>;
      for (Index k = 0; k < tuned.size(); ++k)
        ASSERT_EQ(std::bit_cast<Numbers>(tuned.data()[k]),
                  std::bit_cast<Numbers>(shared.data()[k]));
    }
  }
}

std::vector<Index> default_lags(const std::vector<std::int64_t>& steps) {
  Stamps stamps;
  for (const std::int64_t step : steps)
    stamps.add({.index = std::ssize(stamps.steps), .step = step});
  return Timeline(stamps, {}).lags();
}

TEST(Timeline, ChoosesTheLagsThatASchedulesFramesShare) {
  std::vector<std::int64_t> steps{0};
  for (std::int64_t block = 0; block < 40; ++block) {
    for (int power = 0; power <= 10; ++power) steps.push_back(1024 * block + (1 << power));
  }
  const std::vector<Index> lags = default_lags(steps);
  EXPECT_THAT(lags, IsSupersetOf({1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096}));
  for (const Index lag : lags) EXPECT_TRUE(lag < 2048 || lag % 1024 == 0) << lag;
  EXPECT_THAT(lags, IsSupersetOf({1280, 1536})) << "the first two blocks would leave a gap";
  EXPECT_THAT(default_lags({0, 1, 10, 100, 1000}), ElementsAre(1, 10, 100, 1000));
  EXPECT_REFUSED(default_lags({INT64_MIN, INT64_MAX}), InvalidArgument, "2^61 steps");
}

/// Particles that each keep a velocity, in a box that they leave many times.
class Flight : public testing::OnEachDevice {
 protected:
  static constexpr Index n = 1500;
  static constexpr double side = 4.0;

  /// A frame lacks one particle in `gaps`, if that is not 0.
  void fly(int dimension, Index gaps) {
    std::mt19937 random(2);
    std::uniform_real_distribution<double> uniform(-0.5, 0.5);
    velocities.assign(n, {});
    for (Vector<3>& velocity : velocities)
      std::generate_n(velocity.begin(), dimension, [&] { return uniform(random); });
    for (Index frame = 0; frame < 12; ++frame) {
      std::vector<std::int64_t> ids;
      std::vector<double> x;
      for (Index k = 0; k < n; ++k) {
        const Index id = (7 * k + 100 * frame) % n;
        if (is_missing(id, frame, gaps)) continue;
        ids.push_back(id);
        for (int a = 0; a < dimension; ++a) {
          x.push_back(std::fmod(0.37 * static_cast<double>(id * (a + 1) + id * id % 101) +
                                    velocities[id][a] * static_cast<double>(frame) + 100.0,
                                side));
        }
      }
      positions_.push_back(
          to_device(exec, View<const double, 2>(x.data(), {std::ssize(ids), dimension})));
      ids_.push_back(testing::upload(exec, ids));
      frames.push_back(
          {.positions = positions_.back().view(),
           .cell = dimension == 2 ? Cell::box({side, side}) : Cell::box({side, side, side}),
           .ids = ids_.back().view()});
    }
  }

  static bool is_missing(Index id, Index frame, Index gaps) {
    return gaps > 0 && (id + frame) % gaps == 0;
  }

  /// Over the particles that both frames have, and all origins.
  [[nodiscard]] double direct_msd(Index lag, Index gaps) const {
    double sum = 0.0;
    double terms = 0.0;
    for (Index origin = 0; origin + lag < std::ssize(frames); ++origin) {
      Vector<3> total{};
      double count = 0.0;
      for (Index id = 0; id < n; ++id) {
        if (is_missing(id, origin, gaps) || is_missing(id, origin + lag, gaps)) continue;
        total = total + velocities[id];
        sum += dot(velocities[id], velocities[id]);
        count += 1.0;
      }
      sum -= dot(total, total) / count;
      terms += count;
    }
    return static_cast<double>(lag * lag) * sum / terms;
  }

  std::vector<Vector<3>> velocities;
  std::vector<Frame> frames;

 private:
  std::vector<Array<double, 2>> positions_;
  std::vector<Array<std::int64_t, 1>> ids_;
};

TEST_P(Flight, IsFollowedThroughTheFacesInAnyNumberOfPasses) {
  for (const auto& [dimension, gaps] : {std::pair{2, 0}, {3, 0}, {2, 9}, {3, 9}}) {
    frames.clear();
    fly(dimension, gaps);
    DynamicsOptions options{
        .q = 3.0, .overlap = 0.5, .lags = {1, 4, 11}, .van_hove = VanHoveOptions{}};
    const Dynamics found = dynamics(exec, frames, options);
    EXPECT_THAT(found.origins, ElementsAre(11, 8, 1));
    EXPECT_THAT(found.all.msd,
                Pointwise(DoubleNear(1e-10), std::vector{direct_msd(1, gaps), direct_msd(4, gaps),
                                                         direct_msd(11, gaps)}));
    options.memory = 2e5;
    const Dynamics in_passes = dynamics(exec, frames, options);
    EXPECT_EQ(in_passes.all.fs, found.all.fs);
    EXPECT_EQ(in_passes.all.chi4, found.all.chi4);
    EXPECT_EQ(in_passes.van_hove.at(1).probability, found.van_hove.at(1).probability);
  }
}

TEST_P(Flight, HoldsNoMoreThanItsMemoryAndSomeScratch) {
  fly(3, 0);
  const std::vector<Frame> once = frames;
  for (int turn = 0; turn < 10; ++turn) {
    frames.insert(frames.end(), once.rbegin(), once.rend());
    frames.insert(frames.end(), once.begin(), once.end());
  }
  constexpr double memory = 1e6;  // A ninth of the frames.
  const auto before = static_cast<double>(take_memory_use().current);
  static_cast<void>(dynamics(exec, frames, {.q = 3.0, .overlap = 0.5, .memory = memory}));
  EXPECT_LT(static_cast<double>(take_memory_use().peak) - before, 1.3 * memory);
}

TEST_P(Flight, CagesHaveTheBitsOfTheCpu) {
  fly(3, 9);
  const DynamicsOptions options{.q = 3.0, .overlap = 0.5, .cage = NeighborOptions{.cutoff = 0.5}};
  const Dynamics found = dynamics(exec, frames, options);
  exec = Executor::cpu(1);
  frames.clear();
  fly(3, 9);
  EXPECT_EQ(found.all.fs, dynamics(exec, frames, options).all.fs);
}

TEST_P(Flight, RefusesWhatItCannotAverage) {
  fly(3, 0);
  EXPECT_REFUSED(dynamics(exec, frames, {.overlap = 1.0}), InvalidArgument, "q is 0");
  EXPECT_REFUSED(dynamics(exec, frames, {.q = 1.0, .overlap = 1.0, .types = 2}), InvalidArgument,
                 "0 types");
  EXPECT_REFUSED(dynamics(exec, std::array{frames[0], frames[4]}, {.q = 1.0, .overlap = 1.0}),
                 InvalidArgument, "nearly half the cell");
  EXPECT_REFUSED(DynamicsAverage(frames[0].cell, {.q = 1.0, .overlap = 1.0}).result(),
                 InvalidArgument, "end_pass");
  EXPECT_REFUSED(DynamicsAverage::unpack(exec, "few"), InvalidArgument, "cut short");
}

AMORPHA_ON_EACH_DEVICE(Flight);

}  // namespace
}  // namespace amorpha::particles
