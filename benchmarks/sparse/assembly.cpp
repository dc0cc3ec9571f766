// Assembly from C++ with its scratch memory, and beside Eigen.

#include <benchmark/benchmark.h>

#include <Eigen/SparseCore>
#include <amorpha/sparse/assembly.hpp>
#include <cmath>
#include <random>
#include <vector>

namespace amorpha::sparse {
namespace {

/// With the accessors that Eigen expects.
struct Triplet {
  std::int32_t i, j;
  double v;

  [[nodiscard]] std::int32_t row() const { return i; }
  [[nodiscard]] std::int32_t col() const { return j; }
  [[nodiscard]] double value() const { return v; }
};

struct Sample {
  std::int32_t size = 0;
  std::vector<Triplet> triplets;
};

/// The arguments are the triplets in millions, and whether they are those of a cube of hexahedra.
/// Otherwise they are random, fifty in a row.
Sample make_sample(const benchmark::State& state) {
  const auto count = static_cast<std::int32_t>(1'000'000 * state.range(0));
  Sample sample;
  if (state.range(1) == 0) {
    sample.size = count / 50;
    std::mt19937_64 random(1);
    std::uniform_int_distribution<std::int32_t> index(0, sample.size - 1);
    for (int k = 0; k < count; ++k) sample.triplets.push_back({index(random), index(random), 1.0});
    return sample;
  }
  const auto side = static_cast<int>(std::lround(std::cbrt(count / 64)));
  sample.size = (side + 1) * (side + 1) * (side + 1);
  for (int element = 0; element < side * side * side; ++element) {
    const auto node = [&](int corner) {
      const int plane = element / side / side + corner / 4;
      const int line = plane * (side + 1) + element / side % side + corner / 2 % 2;
      return line * (side + 1) + element % side + corner % 2;
    };
    for (int k = 0; k < 64; ++k) sample.triplets.push_back({node(k / 8), node(k % 8), 1.0});
  }
  return sample;
}

void assemble(benchmark::State& state, const char* device) {
  if (std::string_view(device) == "cuda" && survey_gpus().gpus.empty()) {
    state.SkipWithError("no GPU");
    return;
  }
  const Executor exec = Executor::from_name(device);
  const Sample sample = make_sample(state);
  const Index n = std::ssize(sample.triplets);
  const auto placed = to_device(exec, View<const Triplet, 1>(sample.triplets.data(), {n}));
  const auto field = [&]<class T>(const T* first) {
    return View<const T, 1>(first, {n}, {sizeof(Triplet)}, exec.device());
  };
  const Triplet* first = placed.data();
  const auto once = [&] {
    Assembled result = from_triplets(exec, {field(&first->i), field(&first->j), field(&first->v)},
                                     {sample.size, sample.size});
    exec.synchronize();
    return result;
  };
  take_memory_use();
  if (const Assembled kept = once(); kept.matrix.entries() > 0) {
    const MemoryUse use = take_memory_use();
    state.counters["scratch_per_triplet"] =
        static_cast<double>(use.peak - use.current) / static_cast<double>(n);
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(once());
  state.SetLabel(exec.describe());
}

void with_sizes(benchmark::internal::Benchmark* benchmark, std::int64_t millions) {
  benchmark->ArgNames({"millions", "mesh"})->ArgsProduct({{millions}, {0, 1}});
  benchmark->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK_CAPTURE(assemble, cpu, "cpu")->Apply([](auto* sized) { with_sizes(sized, 10); });
BENCHMARK_CAPTURE(assemble, cuda, "cuda")->Apply([](auto* sized) { with_sizes(sized, 100); });

void assemble_with_eigen(benchmark::State& state) {
  const Sample sample = make_sample(state);
  while (state.KeepRunning()) {
    Eigen::SparseMatrix<double, Eigen::RowMajor> matrix(sample.size, sample.size);
    matrix.setFromTriplets(sample.triplets.begin(), sample.triplets.end());
    benchmark::DoNotOptimize(matrix);
  }
}
BENCHMARK(assemble_with_eigen)->Apply([](auto* sized) { with_sizes(sized, 10); });

}  // namespace
}  // namespace amorpha::sparse
