#pragma once

// The first step of assembly on the CPU: a stable pass that scatters the triplets into buckets of
// consecutive rows, each small enough for the cache.

#include <atomic>
#include <numeric>

#include "core/cpu_backend.hpp"
#include "sparse/assembly_impl.hpp"

namespace amorpha::sparse {

inline constexpr Index bucket_target = 16384;
inline constexpr Index triplet_batch = 64;

/// Calls `visit(k, next[group_of(k)]++)` for each k < count. Meshes give runs of one group, so its
/// counter is kept in a register, where no step waits for the previous one's store.
template <class Counter, class GroupOf, class Visit>
void scatter_by_group(Index count, Counter* next, const GroupOf& group_of, const Visit& visit) {
  for (Index k = 0; k < count;) {
    const auto group = group_of(k);
    Counter place = next[group];
    do {
      visit(k++, place++);
    } while (k < count && group_of(k) == group);
    next[group] = place;
  }
}

/// How many low bits of a row number it within a bucket of about the target size.
inline int bucket_shift(const Coordinates& coordinates) {
  constexpr Index most_buckets = 2048;  // More places being written would not stay in the cache.
  const Index wanted = std::clamp<Index>(coordinates.rows.size() / bucket_target, 1, most_buckets);
  int shift = 0;
  while ((coordinates.shape.rows - 1) >> shift >= wanted) ++shift;
  return shift;
}

/// One thread would be left with a bucket of more triplets than this.
inline Index largest_bucket(const Coordinates& coordinates) {
  return std::max(16 * bucket_target, coordinates.rows.size() / 16);
}

/// How much of the input one thread scatters. Each such stretch has a counter for each bucket.
inline Index stretch_for(Cpu backend, Index n, Index buckets) {
  return std::max({bucket_target, 4 * buckets, (n - 1) / backend.exec.threads() + 1});
}

/// Turns the counts, by stretch and bucket, into where each stretch goes in each bucket. Sets the
/// buckets' `starts`, and gives the size of the largest.
template <class I>
Index counts_to_places(Cpu backend, Array<I, 2>& places, Array<I, 1>& starts) {
  const Index stretches = places.extent(0);
  const Index buckets = starts.size() - 1;
  const auto add_up = [&](Index bucket) {
    I total = 0;
    for (Index k = 0; k < stretches; ++k) total += std::exchange(places(k, bucket), total);
    starts(bucket) = total;
    return Range<Index>{total, total};
  };
  const Index largest = reduce(backend, buckets, Range<Index>{}, add_up, Merge{}).high;
  scan_lengths(backend, starts);
  for_each(backend, buckets, [&](Index bucket) {
    for (Index k = 0; k < stretches; ++k) places(k, bucket) += starts(bucket);
  });
  return largest;
}

/// A `Key` holds the row above the column, and may have lost the bucket's bits.
template <class I, class Key, class Load>
class Buckets {
 public:
  Buckets(Cpu backend, const Coordinates& coordinates, int row_shift)
      : shift(row_shift),
        count(((coordinates.shape.rows - 1) >> shift) + 1),
        backend_(backend),
        coordinates_(coordinates),
        n_(coordinates.rows.size()),
        stretch_(stretch_for(backend, n_, count)) {}

  /// `read(first, size, to)` gives what a batch of triplets carry along. False for bad or very
  /// uneven input.
  template <class Read>
  [[nodiscard]] bool scatter(const Read& read) {
    if (!measure()) return false;
    keys = Array<Key, 1>(backend_.exec, {n_});
    loads = Array<Load, 1>(backend_.exec, {n_});
    std::atomic<bool> is_good = true;
    for_each_vector_chunk(backend_, n_, stretch_, [&](Index begin, Index end) {
      const Coordinates coordinates = coordinates_;
      I* next = &places_(begin / stretch_, 0);
      std::array<Index, triplet_batch> rows;
      std::array<Index, triplet_batch> columns;
      std::array<Key, triplet_batch> new_keys;
      std::array<Load, triplet_batch> new_loads;
      const auto bucket_of = [&rows, by = shift](Index k) { return rows[k] >> by; };
      for (Index first = begin; first < end && is_good; first += triplet_batch) {
        const Index size = std::min(triplet_batch, end - first);
        coordinates.rows.read_indices(first, size, rows.data());
        coordinates.columns.read_indices(first, size, columns.data());
        read(first, size, new_loads.data());
        Index inside = 0;
        for (Index k = 0; k < size; ++k) {
          inside += coordinates.contains(rows[k], columns[k]) ? 1 : 0;
          new_keys[k] = static_cast<Key>(coordinates.key(rows[k], columns[k]));
        }
        if (inside < size) {
          is_good = false;
          return;
        }
        scatter_by_group(size, next, bucket_of,
                         [&, to = keys.data(), with = loads.data()](Index k, I place) {
                           prefetch(to + place + 16);
                           prefetch(with + place + 8);
                           to[place] = new_keys[k];
                           with[place] = new_loads[k];
                         });
      }
    });
    places_ = {};
    return is_good;
  }

  [[nodiscard]] Index rows_in(Index bucket) const {
    return std::min(Index{1} << shift, coordinates_.shape.rows - (bucket << shift));
  }

  /// Sorts a bucket by row into `columns` and `carried`, and sets where each row ends there.
  void sort_by_row(Index bucket, I* ends, I* columns, Load* carried) const {
    const Index size = starts(bucket + 1) - starts(bucket);
    const Key* from = keys.data() + starts(bucket);
    const Load* with = loads.data() + starts(bucket);
    const auto row_of = [from, bits = coordinates_.column_bits,
                         mask = (std::uint64_t{1} << shift) - 1](Index k) {
      return from[k] >> bits & mask;
    };
    std::fill_n(ends, rows_in(bucket), 0);
    scatter_by_group(size, ends, row_of, [](Index, I) {});
    std::exclusive_scan(ends, ends + rows_in(bucket), ends, I{0});
    scatter_by_group(size, ends, row_of, [=, mask = coordinates_.column_mask()](Index k, I place) {
      columns[place] = static_cast<I>(from[k] & mask);
      carried[place] = with[k];
    });
  }

  int shift;  ///< From a row to its bucket.
  Index count;
  Array<I, 1> starts;  ///< (count + 1)
  Array<Key, 1> keys;
  Array<Load, 1> loads;

 private:
  /// Finds where each stretch of the input, which one thread takes, goes in each bucket.
  bool measure() {
    const Index stretches = (n_ - 1) / stretch_ + 1;
    places_ = Array<I, 2>(backend_.exec, {stretches, count + 1});
    std::atomic<bool> is_good = true;
    for_each_vector_chunk(backend_, n_, stretch_, [&](Index begin, Index end) {
      I* sizes = &places_(begin / stretch_, 0);  // The last takes the rows that are out of range.
      std::fill_n(sizes, count + 1, 0);
      std::array<Index, triplet_batch> rows;
      const auto bucket_of = [&rows, by = shift, last = static_cast<std::size_t>(count)](Index k) {
        return std::min(static_cast<std::size_t>(rows[k] >> by), last);
      };
      for (Index first = begin; first < end; first += triplet_batch) {
        const Index size = std::min(triplet_batch, end - first);
        coordinates_.rows.read_indices(first, size, rows.data());
        scatter_by_group(size, sizes, bucket_of, [](Index, I) {});
      }
      if (sizes[count] > 0) is_good = false;
    });

    starts = Array<I, 1>(backend_.exec, {count + 1});
    return is_good && counts_to_places(backend_, places_, starts) <= largest_bucket(coordinates_);
  }

  Cpu backend_;
  const Coordinates& coordinates_;
  Index n_;
  Index stretch_;
  Array<I, 2> places_;  ///< By stretch and bucket.
};

}  // namespace amorpha::sparse
