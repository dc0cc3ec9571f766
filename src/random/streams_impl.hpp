#pragma once

#include <algorithm>
#include <amorpha/random/streams.hpp>

#include "core/algorithms.hpp"
#include "random/threefry.hpp"

namespace amorpha::random {

/// Values, and the counts after them. The streams move on only when these are taken, so that an
/// interrupted call draws nothing.
template <class T>
struct Drawn {
  Array<T, 2> values;
  Array<std::uint64_t, 1> counts;

  Drawn(const Executor& exec, const Streams& streams, Index draws)
      : values(exec, {streams.counts.size(), draws}), counts(exec, {streams.counts.size()}) {}

  Array<T, 2> take(Streams& streams) {
    streams.counts = std::move(counts);
    return std::move(values);
  }
};

/// Streams as kernels see them.
struct StreamTable {
  std::uint64_t seed;
  std::uint64_t first;
  const std::uint64_t* counts;

  explicit StreamTable(const Streams& streams)
      : seed(streams.seed),
        first(stream_number(0, streams.phase, streams.counts.size())),
        counts(streams.counts.data()) {}

  [[nodiscard]] AMORPHA_HD InlineStream at(Index item, Index skipped = 0) const {
    return {seed, first + item, counts[item] + skipped};
  }
};

/// For a `sample` that takes any number of words: an item's draws follow each other.
template <class T, class Backend, class Sample>
Drawn<T> draw_in_turn(Backend backend, const Streams& streams, Index draws, Sample sample) {
  Drawn<T> drawn(backend.exec, streams, draws);
  const StreamTable table(streams);
  std::uint64_t* after = drawn.counts.data();
  T* values = drawn.values.data();
  const auto draw_row = [=] AMORPHA_HD(Index item) {
    InlineStream stream = table.at(item);
    for (Index k = 0; k < draws; ++k) values[item * draws + k] = sample(stream);
    after[item] = stream.count;
  };
  for_each(backend, drawn.counts.size(), draw_row, 1 + 4096 / (draws + 1));
  return drawn;
}

/// For one that always takes `Words`: every draw knows its count, so all are independent.
template <class T, int Words = 1, class Backend, class Sample>
Drawn<T> draw_at_once(Backend backend, const Streams& streams, Index draws, Sample sample) {
  Drawn<T> drawn(backend.exec, streams, draws);
  const StreamTable table(streams);
  std::uint64_t* after = drawn.counts.data();
  fill_entries(backend, drawn.values, [=] AMORPHA_HD(Index item, Index k) -> T {
    InlineStream stream = table.at(item, Words * k);
    return sample(stream);
  });
  for_each(backend, drawn.counts.size(),
           [=] AMORPHA_HD(Index item) { after[item] = table.at(item, Words * draws).count; });
  return drawn;
}

template <class Backend>
struct Draws {
  static void restart(Backend backend, Streams& streams);
  static Array<std::uint64_t, 2> bits(Backend backend, Streams& streams, Index draws);
  static Array<double, 2> uniform(Backend backend, Streams& streams, Index draws);
  static Array<double, 2> normal(Backend backend, Streams& streams, Index draws);
  static Array<Index, 2> integers(Backend backend, Streams& streams, Index draws, Index bound);
  static Array<Index, 2> binomial(Backend backend, Streams& streams, Index draws, Index trials,
                                  double p);
  static Array<Index, 2> roulette(Backend backend, Streams& streams, Index draws,
                                  const double* running_sums, Index n);
};

template <class Backend>
void Draws<Backend>::restart(Backend backend, Streams& streams) {
  fill(backend, streams.counts, std::uint64_t{0});
}

template <class Backend>
Array<std::uint64_t, 2> Draws<Backend>::bits(Backend backend, Streams& streams, Index draws) {
  const auto sample = [] AMORPHA_HD(InlineStream & stream) { return stream(); };
  return draw_at_once<std::uint64_t>(backend, streams, draws, sample).take(streams);
}

template <class Backend>
Array<double, 2> Draws<Backend>::uniform(Backend backend, Streams& streams, Index draws) {
  const auto sample = [] AMORPHA_HD(InlineStream & stream) { return random::uniform(stream); };
  return draw_at_once<double>(backend, streams, draws, sample).take(streams);
}

template <class Backend>
Array<double, 2> Draws<Backend>::normal(Backend backend, Streams& streams, Index draws) {
  const auto sample = [] AMORPHA_HD(InlineStream & stream) { return random::normal(stream); };
  return draw_at_once<double, 2>(backend, streams, draws, sample).take(streams);
}

template <class Backend>
Array<Index, 2> Draws<Backend>::integers(Backend backend, Streams& streams, Index draws,
                                         Index bound) {
  const auto size = static_cast<std::uint64_t>(bound);
  {  // Unless the bound is huge, hardly a word is ever rejected, so first try as if none were.
    const std::uint64_t surplus = (0 - size) % size;
    const auto first_try = [=] AMORPHA_HD(InlineStream & stream) -> Index {
      const std::uint64_t word = stream();
      const auto value = static_cast<Index>(detail::high_product(word, size));
      return word * size < surplus ? -1 : value;
    };
    Drawn<Index> drawn = draw_at_once<Index>(backend, streams, draws, first_try);
    const Index* values = drawn.values.data();
    const auto value = [=] AMORPHA_HD(Index i) -> Index { return values[i]; };
    if (reduce(backend, drawn.values.size(), Index{0}, value, Least{}) == 0) {
      return drawn.take(streams);
    }
  }
  const auto sample = [=] AMORPHA_HD(InlineStream & stream) { return below(stream, size); };
  return draw_in_turn<Index>(backend, streams, draws, sample).take(streams);
}

template <class Backend>
Array<Index, 2> Draws<Backend>::binomial(Backend backend, Streams& streams, Index draws,
                                         Index trials, double p) {
  return draw_in_turn<Index>(backend, streams, draws, Binomial(trials, p)).take(streams);
}

template <class Backend>
Array<Index, 2> Draws<Backend>::roulette(Backend backend, Streams& streams, Index draws,
                                         const double* running_sums, Index n) {
  const auto sample = [=] AMORPHA_HD(InlineStream & stream) {
    return random::roulette(stream, running_sums, n);
  };
  return draw_at_once<Index>(backend, streams, draws, sample).take(streams);
}

extern template struct Draws<Cuda>;

}  // namespace amorpha::random
