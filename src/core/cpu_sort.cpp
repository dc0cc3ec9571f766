// Least-significant-digit radix sort. Each thread counts and then moves one stretch of the
// input; a stable sort has one result, so the number of stretches does not show in it.

#include <utility>

#include "core/cpu_backend.hpp"

namespace amorpha {
namespace {

/// The 2¹¹ places being written then still fit in the second-level cache.
constexpr int widest_digit = 11;
constexpr Index shortest_stretch = 16384;

}  // namespace

template <class T>
void sort_pairs(Cpu backend, Array<std::uint64_t, 1>& keys, Array<T, 1>& values, int bits,
                int skipped_bits) {
  const Index n = keys.size();
  if (n < 2 || bits == skipped_bits) return;
  const int passes = (bits - skipped_bits + widest_digit - 1) / widest_digit;
  const int digit_bits = (bits - skipped_bits + passes - 1) / passes;
  const Index digits = Index{1} << digit_bits;
  const Index threads = backend.exec.threads();
  const Index stretch = std::max(shortest_stretch, (n + threads - 1) / threads);
  const Index stretches = (n + stretch - 1) / stretch;

  Array<std::uint64_t, 1> spare_keys(backend.exec, {n});
  Array<T, 1> spare_values(backend.exec, {n});
  Array<Index, 2> places(backend.exec, {stretches, digits});
  for (int pass = 0; pass < passes; ++pass) {
    const auto digit_of = [shift = skipped_bits + pass * digit_bits,
                           mask = static_cast<std::uint64_t>(digits - 1)](std::uint64_t key) {
      return (key >> shift) & mask;
    };
    for_each_chunk(backend, n, stretch, [&](Index begin, Index end) {
      const auto digit = digit_of;
      const std::uint64_t* from = keys.data();
      Index* counts = &places(begin / stretch, 0);
      std::fill_n(counts, digits, 0);
      for (Index i = begin; i < end; ++i) ++counts[digit(from[i])];
    });
    Index total = 0;
    for (Index digit = 0; digit < digits; ++digit) {
      for (Index part = 0; part < stretches; ++part) {
        total += std::exchange(places(part, digit), total);
      }
    }
    for_each_chunk(backend, n, stretch, [&](Index begin, Index end) {
      const auto digit = digit_of;
      const std::uint64_t* from_keys = keys.data();
      const T* from_values = values.data();
      std::uint64_t* to_keys = spare_keys.data();
      T* to_values = spare_values.data();
      Index* next = &places(begin / stretch, 0);
      for (Index i = begin; i < end; ++i) {
        const std::uint64_t key = from_keys[i];
        const Index place = next[digit(key)]++;
        to_keys[place] = key;
        to_values[place] = from_values[i];
      }
    });
    std::swap(keys, spare_keys);
    std::swap(values, spare_values);
  }
}

template void sort_pairs(Cpu, Array<std::uint64_t, 1>&, Array<std::int32_t, 1>&, int, int);
template void sort_pairs(Cpu, Array<std::uint64_t, 1>&, Array<std::int64_t, 1>&, int, int);

}  // namespace amorpha
