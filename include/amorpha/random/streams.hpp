#pragma once

// Draws in bulk. Each function gives an (items, draws) array on the executor's device, whose row i
// holds the next draws of item i, and moves the counts on. Results have the same bits on every
// device. All throw InvalidArgument for an argument out of range, and then draw nothing.

#include <amorpha/core/array.hpp>
#include <amorpha/random/distributions.hpp>
#include <amorpha/random/stream.hpp>
#include <span>

namespace amorpha::random {

/// A Stream for each item; see stream_number(). Two phases of a seed are independent if they have
/// the same number of items. Otherwise they may share streams, so give them different seeds.
struct Streams {
  std::uint64_t seed = 0;
  Index phase = 0;
  Array<std::uint64_t, 1> counts;  ///< (items): the whole state, to save or to restore.
};

[[nodiscard]] Streams make_streams(const Executor& exec, Index items, std::uint64_t seed,
                                   Index phase = 0);

[[nodiscard]] Array<std::uint64_t, 2> bits(const Executor& exec, Streams& streams, Index draws);
[[nodiscard]] Array<double, 2> uniform(const Executor& exec, Streams& streams, Index draws);
[[nodiscard]] Array<double, 2> normal(const Executor& exec, Streams& streams, Index draws);

/// In [0, bound).
[[nodiscard]] Array<Index, 2> integers(const Executor& exec, Streams& streams, Index draws,
                                       Index bound);

[[nodiscard]] Array<Index, 2> binomial(const Executor& exec, Streams& streams, Index draws,
                                       Index trials, double p);

/// Indices into `weights`, which are on the host and need not sum to 1.
[[nodiscard]] Array<Index, 2> roulette(const Executor& exec, Streams& streams, Index draws,
                                       std::span<const double> weights);

}  // namespace amorpha::random
