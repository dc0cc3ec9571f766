// Set-up plus solve for a random right-hand side, with the data already on the device.

#include <benchmark/benchmark.h>

#include <amorpha/amg/solve.hpp>
#include <chrono>
#include <random>

#include "amg/problems.hpp"

namespace amorpha::amg {
namespace {

using testing::Problem;

Problem poisson_3d(int side) { return testing::diffusion({side, side, side}); }
Problem poisson_2d(int side) { return testing::diffusion({1, side, side}); }
Problem elasticity(int side) { return testing::elasticity({side, side, side}); }

template <class Work>
double milliseconds(const Executor& exec, const Work& work) {
  exec.synchronize();
  const auto start = std::chrono::steady_clock::now();
  work();
  exec.synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

bool lacks(benchmark::State& state, std::string_view device) {
  const bool is_missing = device == "cuda" && survey_gpus().gpus.empty();
  if (is_missing) state.SkipWithError("no GPU");
  return is_missing;
}

Array<double, 2> random_columns(const Executor& exec, Index rows, Index count) {
  std::vector<double> noise(static_cast<std::size_t>(rows * count));
  std::mt19937_64 random(1);
  for (double& number : noise) number = std::normal_distribution<>()(random);
  return to_device(exec, View<const double, 2>(noise.data(), {rows, count}));
}

/// The counters are from one further run with a kept hierarchy.
void multigrid(benchmark::State& state, const char* device, Problem (*make)(int)) {
  if (lacks(state, device)) return;
  const Executor exec = Executor::from_name(device);
  const Problem problem = make(static_cast<int>(state.range(0)));
  const Index rows = problem.rows();
  const Array<double, 2> b = random_columns(exec, rows, 1);
  Array<double, 2> modes;
  if (!problem.coordinates.empty()) {
    const View<const double, 2> points(problem.coordinates.data(), {rows / 3, 3});
    modes = rigid_body_modes(exec, to_device(exec, points).view());
  }
  const HierarchyOptions options{.near_null = modes.view()};
  const std::size_t other_bytes = take_memory_use().current;
  const sparse::Matrix a = problem.on(exec);
  const std::size_t matrix_bytes = take_memory_use().current - other_bytes;

  if (!solve(exec, a, b.view(), options).converged()) state.SkipWithError("it did not converge");
  state.counters["memory_over_matrix"] =
      static_cast<double>(take_memory_use().peak - other_bytes) / static_cast<double>(matrix_bytes);
  for ([[maybe_unused]] const auto turn : state) {
    state.counters["iterations"] =
        static_cast<double>(solve(exec, a, b.view(), options).iterations());
    exec.synchronize();
  }

  Hierarchy hierarchy(exec, to_device(exec, a), options);
  state.counters["solve_ms"] =
      milliseconds(exec, [&] { benchmark::DoNotOptimize(solve(exec, hierarchy, b.view())); });
  sparse::Matrix copy = to_device(exec, a);
  state.counters["refresh_ms"] =
      milliseconds(exec, [&] { hierarchy.refresh(exec, std::move(copy)); });
  state.counters["complexity"] = hierarchy.operator_complexity();
}

/// Sixteen right-hand sides with a kept hierarchy, and how many times as long they take as one.
void sixteen_columns(benchmark::State& state, const char* device, Problem (*make)(int)) {
  if (lacks(state, device)) return;
  const Executor exec = Executor::from_name(device);
  const Hierarchy hierarchy(exec, make(static_cast<int>(state.range(0))).on(exec));
  const auto least_time = [&](const Array<double, 2>& b) {
    double least = std::numeric_limits<double>::infinity();
    for (int turn = 0; turn < 3; ++turn) {
      least = std::min(least, milliseconds(exec, [&] {
                         if (!solve(exec, hierarchy, b.view()).converged())
                           state.SkipWithError("it did not converge");
                       }));
    }
    return least;
  };
  const Index rows = hierarchy.matrix().shape().rows;
  const Array<double, 2> b = random_columns(exec, rows, 16);
  state.counters["one_ms"] = least_time(random_columns(exec, rows, 1));
  state.counters["times_one"] = least_time(b) / state.counters["one_ms"];
  for ([[maybe_unused]] const auto turn : state) {
    state.counters["iterations"] =
        static_cast<double>(solve(exec, hierarchy, b.view()).iterations());
    exec.synchronize();
  }
}

void few_runs(benchmark::internal::Benchmark* run) {
  run->Unit(benchmark::kMillisecond)->UseRealTime()->Iterations(5);
}

BENCHMARK_CAPTURE(multigrid, cpu_poisson_3d, "cpu", poisson_3d)->Arg(100)->Apply(few_runs);
BENCHMARK_CAPTURE(multigrid, cpu_elasticity, "cpu", elasticity)->Arg(40)->Apply(few_runs);
BENCHMARK_CAPTURE(multigrid, cuda_poisson_3d, "cuda", poisson_3d)
    ->Arg(64)
    ->Arg(100)
    ->Arg(256)
    ->Apply(few_runs);
BENCHMARK_CAPTURE(multigrid, cuda_poisson_2d, "cuda", poisson_2d)->Arg(4096)->Apply(few_runs);
BENCHMARK_CAPTURE(multigrid, cuda_elasticity, "cuda", elasticity)->Arg(100)->Apply(few_runs);

BENCHMARK_CAPTURE(sixteen_columns, cpu_poisson_3d, "cpu", poisson_3d)->Arg(64)->Apply(few_runs);
BENCHMARK_CAPTURE(sixteen_columns, cuda_poisson_3d, "cuda", poisson_3d)
    ->Arg(100)
    ->Arg(256)
    ->Apply(few_runs);

}  // namespace
}  // namespace amorpha::amg
