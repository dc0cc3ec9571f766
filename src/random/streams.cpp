#include <numeric>

#include "core/cpu_backend.hpp"
#include "core/widest.hpp"
#include "random/streams_impl.hpp"

namespace amorpha {

/// Sets each element to `entry(row, column)`, in loops that vectorize the cipher.
template <class T, class Entry>
void fill_entries(Cpu backend, Array<T, 2>& array, const Entry& entry) {
  for_each_chunk(backend, array.size(), Index{1} << 14, [&](Index first, Index last) {
    with_widest_vectors([&] {
      const Entry local = entry;  // No store can alias local copies.
      const Index begin = first;
      const Index end = last;
      const Index columns = array.extent(1);
      T* values = array.data();
      if (columns == 1) {
        for (Index row = begin; row < end; ++row) values[row] = local(row, 0);
        return;
      }
      for (Index row = begin / columns; row * columns < end; ++row) {
        const Index stop = std::min(end, (row + 1) * columns);
        for (Index i = std::max(begin, row * columns); i < stop; ++i) {
          values[i] = local(row, i - row * columns);
        }
      }
    });
  });
}

namespace random {
namespace {

constexpr Index max_phase = 1'000'000;

template <class Run>
auto checked_draw(const Executor& exec, const Streams& streams, Index draws, Run run) {
  require(draws >= 0, "random: draws is ", draws, ", but must not be negative");
  require(streams.phase >= 0 && streams.phase <= max_phase, "random: phase is ", streams.phase,
          ", but must be 0 to ", max_phase);
  require_on_device(exec, streams.counts, "random", "the counts");
  return dispatch(exec,
                  [&]<class Backend>(Backend backend) { return run(Draws<Backend>{}, backend); });
}

}  // namespace

Streams make_streams(const Executor& exec, Index items, std::uint64_t seed, Index phase) {
  require(items >= 0, "random: items is ", items, ", but must not be negative");
  Streams streams{seed, phase, Array<std::uint64_t, 1>(exec, {items})};
  checked_draw(exec, streams, 0, [&](auto on, auto backend) { on.restart(backend, streams); });
  return streams;
}

Array<std::uint64_t, 2> bits(const Executor& exec, Streams& streams, Index draws) {
  return checked_draw(exec, streams, draws,
                      [&](auto on, auto backend) { return on.bits(backend, streams, draws); });
}

Array<double, 2> uniform(const Executor& exec, Streams& streams, Index draws) {
  return checked_draw(exec, streams, draws,
                      [&](auto on, auto backend) { return on.uniform(backend, streams, draws); });
}

Array<double, 2> normal(const Executor& exec, Streams& streams, Index draws) {
  return checked_draw(exec, streams, draws,
                      [&](auto on, auto backend) { return on.normal(backend, streams, draws); });
}

Array<Index, 2> integers(const Executor& exec, Streams& streams, Index draws, Index bound) {
  require(bound > 0, "integers: the bound is ", bound, ", but must be positive");
  return checked_draw(exec, streams, draws, [&](auto on, auto backend) {
    return on.integers(backend, streams, draws, bound);
  });
}

Array<Index, 2> binomial(const Executor& exec, Streams& streams, Index draws, Index trials,
                         double p) {
  require(trials >= 0 && trials <= max_trials, "binomial: there are ", trials,
          " trials, but there must be 0 to ", max_trials);
  require(p >= 0.0 && p <= 1.0, "binomial: p is ", p, ", but must be 0 to 1");
  return checked_draw(exec, streams, draws, [&](auto on, auto backend) {
    return on.binomial(backend, streams, draws, trials, p);
  });
}

Array<Index, 2> roulette(const Executor& exec, Streams& streams, Index draws,
                         std::span<const double> weights) {
  for (std::size_t i = 0; i < weights.size(); ++i) {
    require(weights[i] >= 0.0 && std::isfinite(weights[i]), "roulette: weight ", i, " is ",
            weights[i], ", but must be finite and not negative");
  }
  const double largest = weights.empty() ? 0.0 : *std::ranges::max_element(weights);
  require(largest > 0.0, "roulette: no weight is positive");
  std::vector<double> sums(weights.size());  // Scaled, so that they neither overflow nor underflow.
  std::ranges::transform(weights, sums.begin(), [=](double weight) { return weight / largest; });
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  const auto placed = uploaded(exec, sums);
  return checked_draw(exec, streams, draws, [&](auto on, auto backend) {
    return on.roulette(backend, streams, draws, placed.data(), placed.size());
  });
}

}  // namespace random
}  // namespace amorpha
