// local_strain, neighbor_list and rdf on data that are already on the device, binning included.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <amorpha/particles/rdf.hpp>
#include <amorpha/particles/strain.hpp>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <vector>

namespace amorpha::particles {
namespace {

constexpr double density = 1.2;

struct Sample {
  Cell cell, sheared_cell;
  Array<double, 2> reference, current;
  Array<double, 1> diameters;  ///< All are 1, but for one of 10.
};

/// LAMMPS keeps its atoms sorted into bins of half the neighbour cutoff, here 2.8.
enum class Rows : std::uint8_t { shuffled, as_in_lammps };

/// Uniformly random particles, sheared by 2% with noise of 0.05.
Sample make_sample(const Executor& exec, Index n, Rows order) {
  constexpr double shear = 0.02;
  const double length = std::cbrt(static_cast<double>(n) / density);
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> inside(0.0, length);
  std::normal_distribution<double> noise(0.0, 0.05);
  Array<double, 2> reference(exec.host(), {n, 3});
  Array<double, 2> current(exec.host(), {n, 3});
  std::vector<std::array<double, 3>> points(n);
  for (auto& x : points) std::ranges::generate(x, [&] { return inside(random); });
  if (order == Rows::as_in_lammps) {
    std::ranges::sort(points, {}, [](const auto& x) {
      return (std::int64_t(x[2] / 1.4) << 40) + (std::int64_t(x[1] / 1.4) << 20) + int(x[0] / 1.4);
    });
  }
  for (Index row = 0; row < n; ++row) {
    for (int a = 0; a < 3; ++a) {
      reference(row, a) = points[row][a];
      current(row, a) = reference(row, a) + noise(random);
    }
    current(row, 0) += shear * reference(row, 1);
  }
  Array<double, 1> diameters(exec.host(), {n});
  for (Index row = 0; row < n; ++row) diameters(row) = row == 0 ? 10.0 : 1.0;
  Sample sample{Cell::box({length, length, length}), Cell::box({length, length, length}),
                to_device(exec, reference.view()), to_device(exec, current.view()),
                to_device(exec, diameters.view())};
  sample.sheared_cell.vectors[1][0] = shear * length;
  return sample;
}

/// Times `run(exec, reference, current, cutoff)`. The arguments are the particles in thousands
/// and ten times the cutoff.
template <class Run>
void measure(benchmark::State& state, const char* device, Run run, Rows order = Rows::shuffled) {
  if (std::string_view(device) == "cuda" && survey_gpus().gpus.empty()) {
    state.SkipWithError("no GPU");
    return;
  }
  const Executor exec = Executor::from_name(device);
  const Index n = 1000 * state.range(0);
  const double cutoff = static_cast<double>(state.range(1)) / 10.0;
  static auto& samples = *new std::map<std::tuple<std::string, Index, Rows>, Sample>;
  auto [entry, is_new] = samples.try_emplace({device, n, order});
  if (is_new) entry->second = make_sample(exec, n, order);
  const Sample& sample = entry->second;
  const Frame reference{.positions = sample.reference.view(),
                        .cell = sample.cell,
                        .diameters = sample.diameters.view()};
  const Frame current{.positions = sample.current.view(), .cell = sample.sheared_cell};

  const std::size_t inputs = take_memory_use().current;
  const auto once = run(exec, reference, current, cutoff);
  for (int warming = 0; warming < 10; ++warming) once();  // A reference then keeps its bonds.
  exec.synchronize();
  for (auto iteration : state) {  // NOLINT(clang-analyzer-deadcode.DeadStores)
    once();
    exec.synchronize();
  }
  const auto count = static_cast<double>(n);
  state.counters["bytes_per_particle"] =
      static_cast<double>(take_memory_use().peak - inputs) / count;
  state.counters["per_particle"] = {
      count, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
  state.SetLabel(exec.describe());
}

auto strain_once(const Executor& exec, const Frame& reference, const Frame& current,
                 double cutoff) {
  return
      [=] { benchmark::DoNotOptimize(local_strain(exec, reference, current, {.cutoff = cutoff})); };
}

void strain(benchmark::State& state, const char* device) { measure(state, device, strain_once); }

void ordered_strain(benchmark::State& state, const char* device) {
  measure(state, device, strain_once, Rows::as_in_lammps);
}

void strain_with_giant(benchmark::State& state, const char* device) {
  measure(state, device,
          [](const Executor& exec, const Frame& reference, const Frame& current, double cutoff) {
            const StrainOptions options{.cutoff = cutoff, .diameter_rule = DiameterRule::scale};
            return
                [=] { benchmark::DoNotOptimize(local_strain(exec, reference, current, options)); };
          });
}

void prepared_strain(benchmark::State& state, const char* device) {
  measure(state, device,
          [](const Executor& exec, const Frame& reference, const Frame& current, double cutoff) {
            return [=, prepared = StrainReference(exec, reference, {.cutoff = cutoff})] {
              benchmark::DoNotOptimize(local_strain(exec, prepared, current));
            };
          });
}

void neighbors(benchmark::State& state, const char* device) {
  measure(
      state, device, [](const Executor& exec, const Frame& reference, const Frame&, double cutoff) {
        return
            [=] { benchmark::DoNotOptimize(neighbor_list(exec, reference, {.cutoff = cutoff})); };
      });
}

void radial_distribution(benchmark::State& state, const char* device) {
  measure(state, device, [](const Executor& exec, const Frame& frame, const Frame&, double rmax) {
    return [=] { benchmark::DoNotOptimize(rdf(exec, frame, {.rmax = rmax, .bins = 200})); };
  });
}

#define AMORPHA_BENCHMARK(function, device, ...) \
  BENCHMARK_CAPTURE(function, device, #device)   \
      ->ArgNames({"thousands", "cutoff_x10"})    \
      ->ArgsProduct(__VA_ARGS__)                 \
      ->Unit(benchmark::kMillisecond)            \
      ->UseRealTime()

AMORPHA_BENCHMARK(strain, cpu, {{1000, 10000}, {15, 25}});
AMORPHA_BENCHMARK(strain, cuda, {{1000, 10000}, {15, 25}});
AMORPHA_BENCHMARK(ordered_strain, cpu, {{1000}, {15, 25}});
AMORPHA_BENCHMARK(ordered_strain, cuda, {{10000}, {15, 25}});
AMORPHA_BENCHMARK(strain_with_giant, cpu, {{1000}, {15}});
AMORPHA_BENCHMARK(strain_with_giant, cuda, {{1000}, {15}});
AMORPHA_BENCHMARK(prepared_strain, cpu, {{1000}, {15, 25}});
AMORPHA_BENCHMARK(prepared_strain, cuda, {{10000}, {15, 25}});
AMORPHA_BENCHMARK(neighbors, cuda, {{1000}, {15, 25}});
AMORPHA_BENCHMARK(radial_distribution, cpu, {{195, 1000}, {30}});
AMORPHA_BENCHMARK(radial_distribution, cuda, {{1000, 10000}, {30}});

}  // namespace
}  // namespace amorpha::particles
