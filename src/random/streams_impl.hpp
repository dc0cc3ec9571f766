#pragma once

#include <algorithm>
#include <amorpha/random/streams.hpp>

#include "core/algorithms.hpp"
#include "random/threefry.hpp"

namespace amorpha::random {

/// For a `sample` that takes any number of words: an item's draws follow each other.
template <class T, class Backend, class Sample>
Array<T, 2> draw_in_turn(Backend backend, Streams& streams, Index draws, Sample sample) {
  const Index items = streams.counts.size();
  Array<T, 2> result(backend.exec, {items, draws});
  Array<std::uint64_t, 1> advanced(backend.exec, {items});  // An interrupted call draws nothing.
  const std::uint64_t seed = streams.seed;
  const std::uint64_t first = stream_number(0, streams.phase, items);
  const std::uint64_t* before = streams.counts.data();
  std::uint64_t* after = advanced.data();
  T* values = result.data();
  const auto draw_row = [=] AMORPHA_HD(Index item) {
    InlineStream stream{seed, first + item, before[item]};
    for (Index k = 0; k < draws; ++k) values[item * draws + k] = sample(stream);
    after[item] = stream.count;
  };
  for_each(backend, items, draw_row, 1 + 4096 / (draws + 1));
  streams.counts = std::move(advanced);
  return result;
}

/// For a `sample` that takes one word: every draw knows its count, so all are independent.
template <class T, class Backend, class Sample>
Array<T, 2> draw_at_once(Backend backend, Streams& streams, Index draws, Sample sample) {
  const Index items = streams.counts.size();
  Array<T, 2> result(backend.exec, {items, draws});
  Array<std::uint64_t, 1> advanced(backend.exec, {items});
  const std::uint64_t seed = streams.seed;
  const std::uint64_t first = stream_number(0, streams.phase, items);
  const std::uint64_t* before = streams.counts.data();
  std::uint64_t* after = advanced.data();
  T* values = result.data();
  for_each_entry(backend, items, draws, [=] AMORPHA_HD(Index item, Index k) {
    InlineStream stream{seed, first + item, before[item] + k};
    values[item * draws + k] = sample(stream);
  });
  for_each(backend, items, [=] AMORPHA_HD(Index item) { after[item] = before[item] + draws; });
  streams.counts = std::move(advanced);
  return result;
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
  return draw_at_once<std::uint64_t>(backend, streams, draws,
                                     [] AMORPHA_HD(InlineStream & stream) { return stream(); });
}

template <class Backend>
Array<double, 2> Draws<Backend>::uniform(Backend backend, Streams& streams, Index draws) {
  return draw_at_once<double>(backend, streams, draws, [] AMORPHA_HD(InlineStream & stream) {
    return random::uniform(stream);
  });
}

template <class Backend>
Array<double, 2> Draws<Backend>::normal(Backend backend, Streams& streams, Index draws) {
  return draw_in_turn<double>(backend, streams, draws, [] AMORPHA_HD(InlineStream & stream) {
    return random::normal(stream);
  });
}

template <class Backend>
Array<Index, 2> Draws<Backend>::integers(Backend backend, Streams& streams, Index draws,
                                         Index bound) {
  return draw_in_turn<Index>(backend, streams, draws, [=] AMORPHA_HD(InlineStream & stream) {
    return static_cast<Index>(below(stream, static_cast<std::uint64_t>(bound)));
  });
}

template <class Backend>
Array<Index, 2> Draws<Backend>::binomial(Backend backend, Streams& streams, Index draws,
                                         Index trials, double p) {
  return draw_in_turn<Index>(backend, streams, draws, [=] AMORPHA_HD(InlineStream & stream) {
    return random::binomial(stream, trials, p);
  });
}

template <class Backend>
Array<Index, 2> Draws<Backend>::roulette(Backend backend, Streams& streams, Index draws,
                                         const double* running_sums, Index n) {
  return draw_at_once<Index>(backend, streams, draws, [=] AMORPHA_HD(InlineStream & stream) {
    return random::roulette(stream, running_sums, n);
  });
}

extern template struct Draws<Cuda>;

}  // namespace amorpha::random
