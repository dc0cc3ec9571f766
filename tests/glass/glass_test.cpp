#include <amorpha/glass/correlation.hpp>
#include <amorpha/glass/structure_factor.hpp>
#include <cmath>
#include <numbers>
#include <random>

#include "support.hpp"

namespace amorpha::glass {
namespace {

using testing::download;
using testing::upload;

/// Random particles with values, in and around a leaning cell.
struct RandomSample {
  int dimension;
  particles::Cell cell;
  std::vector<double> x;
  std::vector<double> values;
  Array<double, 1> placed_x;
  Array<double, 1> placed_values;

  RandomSample(const Executor& exec, int dimensions, int count)
      : dimension(dimensions),
        cell{.dimension = dimensions, .vectors = {{{6, 0.5, 0}, {-7, 5, 0.3}, {1, 2, 4}}}} {
    std::mt19937 random(3);
    std::uniform_real_distribution<double> uniform(-8, 8);
    x.resize(static_cast<std::size_t>(count) * dimension);
    values.resize(count);
    for (double& coordinate : x) coordinate = uniform(random);
    for (double& value : values) value = uniform(random);
    placed_x = upload(exec, x);
    placed_values = upload(exec, values);
  }

  [[nodiscard]] particles::Frame frame() const {
    using Rows = View<const double, 2>;
    const Rows::Shape shape{std::ssize(values), dimension};
    return {
        .positions = Rows(placed_x.data(), shape, Rows::packed_strides(shape), placed_x.device()),
        .cell = cell};
  }
};

class Glass : public testing::OnEachDevice {};
AMORPHA_ON_EACH_DEVICE(Glass);

TEST_P(Glass, ModesMatchTheDirectSumAndRepeat) {
  for (const int dimension : {2, 3}) {
    const RandomSample sample(exec, dimension, 30);
    const ModeOptions options{.qmax = 7.0, .tolerance = 1e-9};
    const DensityModes modes =
        density_modes(exec.with_threads(1), sample.frame(), sample.placed_values.view(), options);
    const std::vector<double> q = download(exec, modes.q);
    const auto amplitudes = download(exec, modes.amplitude);
    ASSERT_GT(amplitudes.size(), 100U);
    for (std::size_t k = 0; k < amplitudes.size(); ++k) {
      std::complex<double> sum;
      for (std::size_t j = 0; j < sample.values.size(); ++j) {
        double phase = 0.0;
        for (int a = 0; a < dimension; ++a) {
          phase += q[k * dimension + a] * sample.x[j * dimension + a];
        }
        sum += sample.values[j] * std::polar(1.0, -phase);
      }
      ASSERT_LT(std::abs(amplitudes[k] - sum), 25 * options.tolerance) << k;  // √Σf² is about 25.
    }
    const DensityModes again =
        density_modes(exec.with_threads(3), sample.frame(), sample.placed_values.view(), options);
    EXPECT_TRUE(download(exec, again.amplitude) == amplitudes);
  }
}

TEST_P(Glass, ASquareLatticeScattersOnlyAtItsBraggPeaks) {
  std::vector<double> x;
  std::vector<std::int32_t> types;
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      x.insert(x.end(), {i + 0.25, j + 0.5});
      types.push_back((i + j) % 2);
    }
  }
  const auto placed_x = upload(exec, x);
  const auto placed_types = upload(exec, types);
  const particles::Frame frame{
      .positions = View<const double, 2>(placed_x.data(), {16, 2}, {16, 8}, exec.device()),
      .cell = particles::Cell::box({4, 4}),
      .types = placed_types.view()};
  const StructureFactor found = structure_factor(
      exec, frame, {.qmax = 2 * std::numbers::pi, .bins = 4, .plane = Plane::xy, .types = 2});
  for (Index row = 0; row < 81; ++row) {
    const Index h = std::abs(row / 9 - 4);
    const Index k = std::abs(row % 9 - 4);
    ASSERT_EQ(found.modes(row), h + k > 0 && h * h + k * k <= 16 ? 1 : 0);
    if (found.modes(row) == 0) continue;
    const bool is_peak = h * k == 0 && h + k == 4;
    EXPECT_NEAR(found.total(row), is_peak ? 16.0 : 0.0, 1e-4);
    EXPECT_NEAR(found.partial(0, 1, row), is_peak ? 4.0 : (h == 2 && k == 2 ? -4.0 : 0.0), 1e-4);
  }
  EXPECT_REFUSED(structure_factor(exec, frame, {.qmax = 5.0, .types = 1}), InvalidArgument,
                 "the type in row 1 is not one of 0 to 0");
}

TEST_P(Glass, TheMapOfAnOpenSampleIsItsPairSum) {
  for (const int dimension : {2, 3}) {
    RandomSample sample(exec, dimension, 20);
    sample.cell.periodic = {};
    const Correlation found = correlate(exec, sample.frame(), sample.placed_values.view(), {},
                                        {.rmax = 6.0, .smoothing = 2.5, .pixels = 2});
    double mean = 0.0;
    for (const double value : sample.values) mean += value / 20;
    for (Index pixel = 0; pixel < 25; ++pixel) {
      const std::array r{found.axis(pixel / 5), found.axis(pixel % 5), 0.0};
      double sum = 0.0;
      double pairs = 0.0;
      for (int pair = 0; pair < 400; ++pair) {
        const int i = pair / 20;
        const int j = pair % 20;
        double weight = 1.0;
        for (int a = 0; a < dimension; ++a) {
          const double gap = r[a] - sample.x[i * dimension + a] + sample.x[j * dimension + a];
          weight *= std::exp(-gap * gap / (2 * 2.5 * 2.5));
        }
        sum += weight * (sample.values[i] - mean) * (sample.values[j] - mean);
        pairs += weight;
      }
      EXPECT_NEAR(found.map.data()[pixel], sum / pairs, 1e-4);
    }
    EXPECT_NEAR(found.radial(0), found.map(2, 2), 1e-4);
  }
}

}  // namespace
}  // namespace amorpha::glass
