#pragma once

// Small algorithms over the backend primitives.

#include <cstdint>
#include <limits>

#include "core/backend.hpp"

namespace amorpha {

struct Sum {
  template <class T>
  AMORPHA_HD T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

struct Least {
  template <class T>
  AMORPHA_HD T operator()(const T& a, const T& b) const {
    return b < a ? b : a;
  }
};

struct Greatest {
  template <class T>
  AMORPHA_HD T operator()(const T& a, const T& b) const {
    return b > a ? b : a;
  }
};

/// The smallest and largest of some values; the default is that of none.
template <class T>
struct Range {
  T low = std::numeric_limits<T>::max();
  T high = std::numeric_limits<T>::lowest();
};

/// Joins ranges, and other types that have a `merged` function.
struct Merge {
  template <class T>
  AMORPHA_HD Range<T> operator()(const Range<T>& a, const Range<T>& b) const {
    return {b.low < a.low ? b.low : a.low, b.high > a.high ? b.high : a.high};
  }
  template <class T>
  AMORPHA_HD T operator()(const T& a, const T& b) const {
    return a.merged(b);
  }
};

/// Asks the CPU to start loading a line. The GPU hides latency with other threads instead.
AMORPHA_HD inline void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
  asm volatile("");  // GCC deletes calls to a function that only prefetches.
#endif
}

template <class Backend, class T, int Rank>
void fill(Backend backend, Array<T, Rank>& array, T value) {
  T* data = array.data();
  for_each(backend, array.size(), [=] AMORPHA_HD(Index i) { data[i] = value; });
}

/// The first i < n for which `holds(i)`, or n.
template <class Backend, class Predicate>
[[nodiscard]] Index find_first(Backend backend, Index n, Predicate holds) {
  return reduce(
      backend, n, n, [=] AMORPHA_HD(Index i) -> Index { return holds(i) ? i : n; }, Least{});
}

/// The i < n for which `holds(i)`, in rising order. n fits in 32 bits.
template <class Backend, class Predicate>
[[nodiscard]] Array<std::int32_t, 1> find_all(Backend backend, Index n, Predicate holds) {
  Array<std::int32_t, 1> counts_before(backend.exec, {n + 1});
  std::int32_t* before = counts_before.data();
  for_each(backend, n + 1, [=] AMORPHA_HD(Index i) { before[i] = i < n && holds(i) ? 1 : 0; });
  exclusive_scan(backend, counts_before.view());
  Array<std::int32_t, 1> indices(backend.exec, {fetch(backend.exec, before + n)});
  std::int32_t* found = indices.data();
  for_each(backend, n, [=] AMORPHA_HD(Index i) {
    if (before[i + 1] > before[i]) found[before[i]] = static_cast<std::int32_t>(i);
  });
  return indices;
}

/// A reduction whose order, and so whose rounding, is the same on every backend: blocks of 256
/// terms in sequence, then blocks of those.
template <class Backend, class T, class Term, class Combine>
[[nodiscard]] T ordered_reduce(Backend backend, Index n, T identity, Term term, Combine combine) {
  constexpr Index block = 256;
  if (n == 0) return identity;
  Array<T, 1> level;
  for (Index count = n; count > 1 || level.empty(); count = level.size()) {
    Array<T, 1> next(backend.exec, {(count + block - 1) / block});
    const T* below = level.data();
    T* totals = next.data();
    const auto add_block = [=] AMORPHA_HD(Index k) {
      T total = identity;
      for (Index i = k * block; i < count && i < (k + 1) * block; ++i) {
        total = combine(total, below == nullptr ? term(i) : below[i]);
      }
      totals[k] = total;
    };
    for_each(backend, next.size(), add_block, 64);
    level = std::move(next);
  }
  return fetch(backend.exec, level.data());
}

/// The first place in [begin, end) of a sorted array whose key is not below `key`.
template <class Key, class Place>
AMORPHA_HD Place lower_bound(const Key* keys, Place begin, Place end, Key key) {
  while (begin < end) {
    const Place middle = begin + (end - begin) / 2;
    if (keys[middle] < key) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace amorpha
