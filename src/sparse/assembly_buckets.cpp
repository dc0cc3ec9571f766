// Grouping on the CPU, for a plan. A thread sorts a bucket by row, and each row by counting ranks
// with SIMD. Every step is stable, so the result is that of group_by_sorting.

#include <span>

#include "sparse/buckets.hpp"
#include "sparse/ranks.hpp"

namespace amorpha::sparse {
namespace {

template <class I, class Key>
class BucketGrouping {
 public:
  BucketGrouping(Cpu backend, const Coordinates& coordinates)
      : backend_(backend),
        rows_(coordinates.shape.rows),
        buckets_(backend, coordinates, bucket_shift(coordinates)) {}

  std::optional<Grouping<I>> group() {
    const auto number = [](Index first, Index size, I* to) {
      std::iota(to, to + size, static_cast<I>(first));
    };
    if (!buckets_.scatter(number)) return std::nullopt;
    const Executor& exec = backend_.exec;
    result_.offsets = Array<I, 1>(exec, {rows_ + 1});
    Array<Index, 1> entries_before(exec, {buckets_.count + 1});
    for_each_vector_chunk(backend_, buckets_.count, 1,
                          [&](Index bucket, Index) { entries_before(bucket) = sort(bucket); });
    const Index entries = scan_lengths(backend_, entries_before);
    result_.order = std::move(buckets_.loads);
    result_.columns = Array<I, 1>(exec, {entries});
    result_.starts = Array<I, 1>(exec, {entries + 1});
    result_.offsets(rows_) = static_cast<I>(entries);
    result_.starts(entries) = static_cast<I>(result_.order.size());
    for_each_vector_chunk(backend_, buckets_.count, 1, [&](Index bucket, Index) {
      collect(bucket, entries_before(bucket), entries_before(bucket + 1));
    });
    return std::move(result_);
  }

 private:
  /// Sorts a bucket's part of the order, and gives its number of entries. Its keys become the
  /// sorted columns, marked where an entry starts, and its rows' offsets count from the bucket.
  Index sort(Index bucket) {
    const Index size = buckets_.starts(bucket + 1) - buckets_.starts(bucket);
    Key* keys = buckets_.keys.data() + buckets_.starts(bucket);
    I* order = buckets_.loads.data() + buckets_.starts(bucket);
    I* offsets = result_.offsets.data() + (bucket << buckets_.shift);
    Array<I, 1> scratch(backend_.exec, {2 * (2 * size + rank_padding) + 1});
    I* places = scratch.data();
    I* columns = places + size;
    I* sorted = columns + size + rank_padding + 1;
    I* ranks = sorted + size;
    sorted[-1] = -1;
    std::fill_n(columns + size, rank_padding, 0);
    buckets_.sort_by_row(bucket, offsets, columns, places);

    Index entries = 0;
    for (Index row = 0, rows = buckets_.rows_in(bucket), begin = 0; row < rows; ++row) {
      const Index length = std::exchange(offsets[row], static_cast<I>(entries)) - begin;
      find_ranks(columns + begin, length, ranks);
      for (Index k = 0; k < length; ++k) {
        const I rank = ranks[k];
        sorted[rank] = columns[begin + k];
        order[begin + rank] = places[begin + k];
      }
      Key starting = 0;
      for (Index k = 0; k < length; ++k) {
        const Key is_new = sorted[k] != sorted[k - 1] ? 1 : 0;
        keys[begin + k] = static_cast<Key>(sorted[k]) << 1U | is_new;
        starting += is_new;
      }
      entries += static_cast<Index>(starting);
      begin += length;
    }
    return entries;
  }

  void collect(Index bucket, Index first, Index past) {
    const Key* marked = buckets_.keys.data();
    I* columns = result_.columns.data();
    I* starts = result_.starts.data();
    for (Index k = buckets_.starts(bucket), entry = first; entry < past; ++k) {
      columns[entry] = static_cast<I>(marked[k] >> 1U);
      starts[entry] = static_cast<I>(k);
      entry += static_cast<Index>(marked[k] & 1U);
    }
    for (I& offset :
         std::span(&result_.offsets(bucket << buckets_.shift), buckets_.rows_in(bucket))) {
      offset += static_cast<I>(first);
    }
  }

  Cpu backend_;
  Index rows_;
  Buckets<I, Key, I> buckets_;
  Grouping<I> result_;
};

}  // namespace

template <class I>
std::optional<Grouping<I>> group_in_buckets(Cpu backend, const Coordinates& coordinates) {
  if (coordinates.rows.size() == 0 || coordinates.shape.rows == 0) return std::nullopt;
  if constexpr (sizeof(I) == 4) {
    if (bucket_shift(coordinates) + coordinates.column_bits < 32) {
      return BucketGrouping<I, std::uint32_t>(backend, coordinates).group();
    }
  }
  return BucketGrouping<I, std::uint64_t>(backend, coordinates).group();
}

template std::optional<Grouping<std::int32_t>> group_in_buckets(Cpu, const Coordinates&);
template std::optional<Grouping<std::int64_t>> group_in_buckets(Cpu, const Coordinates&);

}  // namespace amorpha::sparse
