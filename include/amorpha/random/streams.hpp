#pragma once

// Draws in bulk. Each function gives an (items, draws) array on the executor's device, whose row i
// holds the next draws of item i, and moves the counts on. Results have the same bits on every
// device, and however the draws are split among calls. All throw InvalidArgument for an argument
// out of range, and then draw nothing.

#include <amorpha/core/array.hpp>
#include <amorpha/random/distributions.hpp>
#include <amorpha/random/poisson.hpp>
#include <amorpha/random/stream.hpp>
#include <span>

namespace amorpha::random {

/// The counter-based generators of Salmon et al., SC 2011.
enum class Generator : std::uint8_t {
  threefry,  ///< Threefry-2x64-20: the values of Stream. An item's count is of words.
  philox,    ///< Philox4x32-10, which is faster. An item's count is of values.
};

/// A stream for each item; see stream_number(). Two phases of a seed are independent if they have
/// the same number of items. Otherwise they may share streams, so give them different seeds.
struct Streams {
  std::uint64_t seed = 0;
  Index phase = 0;
  Array<std::uint64_t, 1> counts;  ///< (items): the whole state, to save or to restore.
  Generator generator = Generator::threefry;
};

/// A distribution's parameter: one number for all items, or a view with a number for each, on the
/// executor's device.
template <class T>
struct Parameter {
  // NOLINTBEGIN(google-explicit-constructor): an argument is written as a number or a view.
  Parameter(T value) : shared(value) {}
  Parameter(View<const T, 1> values) : by_item(values), varies(true) {}
  Parameter(View<T, 1> values) : by_item(values), varies(true) {}
  // NOLINTEND(google-explicit-constructor)

  AMORPHA_HD T operator()(Index item) const { return varies ? by_item(item) : shared; }

  T shared{};
  View<const T, 1> by_item;
  bool varies = false;
};

/// Streams that have drawn nothing yet, on the executor's device.
[[nodiscard]] Streams make_streams(const Executor& exec, Index items, std::uint64_t seed,
                                   Index phase = 0, Generator generator = Generator::threefry);

/// Words of 64 random bits.
[[nodiscard]] Array<std::uint64_t, 2> bits(const Executor& exec, Streams& streams, Index draws);
/// Uniform numbers in [0, 1).
[[nodiscard]] Array<double, 2> uniform(const Executor& exec, Streams& streams, Index draws);
/// Normal numbers. The mean is finite, and the standard deviation finite and not negative.
[[nodiscard]] Array<double, 2> normal(const Executor& exec, Streams& streams, Index draws,
                                      const Parameter<double>& mean = 0.0,
                                      const Parameter<double>& deviation = 1.0);

/// Uniform integers in [0, bound). The bound is positive.
[[nodiscard]] Array<Index, 2> integers(const Executor& exec, Streams& streams, Index draws,
                                       const Parameter<Index>& bound);

/// The successes in 0 to 10¹⁵ trials of probability p.
[[nodiscard]] Array<Index, 2> binomial(const Executor& exec, Streams& streams, Index draws,
                                       const Parameter<Index>& trials, const Parameter<double>& p);

/// Poisson counts with a mean of 0 to 10¹⁵.
[[nodiscard]] Array<Index, 2> poisson(const Executor& exec, Streams& streams, Index draws,
                                      const Parameter<double>& mean);

/// Indices into `weights`, each with a chance in proportion to its weight. The weights are on the
/// host and need not sum to 1.
[[nodiscard]] Array<Index, 2> roulette(const Executor& exec, Streams& streams, Index draws,
                                       std::span<const double> weights);

}  // namespace amorpha::random
