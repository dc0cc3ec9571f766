// Grouping on the CPU. One pass deals the triplets into buckets of consecutive rows, each small
// enough for the cache. A thread then sorts a bucket by row, and each row by counting ranks with
// SIMD. Every step is stable, so the result is that of group_by_sorting.

#include <atomic>
#include <numeric>
#include <span>

#include "core/cpu_backend.hpp"
#include "sparse/assembly_impl.hpp"
#include "sparse/ranks.hpp"

namespace amorpha::sparse {
namespace {

constexpr Index bucket_target = 16384;
/// More places being written at once would not stay in the cache.
constexpr Index most_buckets = 2048;
constexpr Index batch = 512;

/// Calls `visit(k, next[group_of(k)]++)` for each k < count. Meshes give runs of one group, so its
/// counter is kept in a register, where no step waits for the previous one's store.
template <class Counter, class GroupOf, class Visit>
void deal_out(Index count, Counter* next, const GroupOf& group_of, const Visit& visit) {
  for (Index k = 0; k < count;) {
    const auto group = group_of(k);
    Counter place = next[group];
    do {
      visit(k++, place++);
    } while (k < count && group_of(k) == group);
    next[group] = place;
  }
}

/// How many low bits of a row number it within its bucket.
int shift_for(const Coordinates& coordinates) {
  const Index wanted = std::clamp<Index>(coordinates.rows.size() / bucket_target, 1, most_buckets);
  int shift = 0;
  while ((coordinates.shape.rows - 1) >> shift >= wanted) ++shift;
  return shift;
}

/// A `Key` holds those bits above the column, and may have lost the bucket's.
template <class I, class Key>
class Buckets {
 public:
  Buckets(Cpu backend, const Coordinates& coordinates)
      : backend_(backend),
        coordinates_(coordinates),
        n_(coordinates.rows.size()),
        stretch_(std::max(bucket_target, (n_ - 1) / backend.exec.threads() + 1)),
        shift_(shift_for(coordinates)),
        count_(((coordinates.shape.rows - 1) >> shift_) + 1) {}

  std::optional<Grouping<I>> group() {
    if (!measure() || !deal()) return std::nullopt;
    const Executor& exec = backend_.exec;
    result_.offsets = Array<I, 1>(exec, {coordinates_.shape.rows + 1});
    std::vector<Index> entries_before(count_ + 1);
    for_each_vector_chunk(backend_, count_, 1,
                          [&](Index bucket, Index) { entries_before[bucket] = sort(bucket); });
    std::exclusive_scan(entries_before.begin(), entries_before.end(), entries_before.begin(),
                        Index{0});
    const Index entries = entries_before.back();
    result_.columns = Array<I, 1>(exec, {entries});
    result_.starts = Array<I, 1>(exec, {entries + 1});
    result_.offsets(coordinates_.shape.rows) = static_cast<I>(entries);
    result_.starts(entries) = static_cast<I>(n_);
    for_each_vector_chunk(backend_, count_, 1, [&](Index bucket, Index) {
      collect(bucket, entries_before[bucket], entries_before[bucket + 1]);
    });
    return std::move(result_);
  }

 private:
  /// Finds where each stretch of the input goes in each bucket.
  bool measure() {
    places_.assign((n_ - 1) / stretch_ + 1, {});
    std::atomic<bool> is_good = true;
    for_each_vector_chunk(backend_, n_, stretch_, [&](Index begin, Index end) {
      std::vector<Index>& sizes = places_[begin / stretch_];
      sizes.resize(count_ + 1);  // The last takes the rows that are out of range.
      std::array<Index, batch> rows;
      const auto bucket_of = [&rows, shift = shift_, last = sizes.size() - 1](Index k) {
        return std::min(static_cast<std::size_t>(rows[k] >> shift), last);
      };
      for (Index first = begin; first < end; first += batch) {
        const Index size = std::min(batch, end - first);
        coordinates_.rows.read_indices(first, size, rows.data());
        deal_out(size, sizes.data(), bucket_of, [](Index, Index) {});
      }
      if (sizes.back() > 0) is_good = false;
    });
    Index largest = 0;
    for (Index bucket = 0, total = 0; bucket <= count_; ++bucket) {
      if (bucket > 0) largest = std::max(largest, total - starts_.back());
      starts_.push_back(total);
      for (std::vector<Index>& places : places_) total += std::exchange(places[bucket], total);
    }
    // One thread would be left with a large bucket.
    return is_good && largest <= std::max(16 * bucket_target, n_ / 16);
  }

  bool deal() {
    keys_ = Array<Key, 1>(backend_.exec, {n_});
    result_.order = Array<I, 1>(backend_.exec, {n_});
    std::atomic<bool> is_good = true;
    for_each_vector_chunk(backend_, n_, stretch_, [&](Index begin, Index end) {
      const Coordinates coordinates = coordinates_;
      const int shift = shift_;
      Index* next = places_[begin / stretch_].data();
      Key* keys = keys_.data();
      I* order = result_.order.data();
      std::array<Index, batch> rows;
      std::array<Index, batch> columns;
      for (Index first = begin; first < end && is_good; first += batch) {
        const Index size = std::min(batch, end - first);
        coordinates.rows.read_indices(first, size, rows.data());
        coordinates.columns.read_indices(first, size, columns.data());
        Index inside = 0;
        for (Index k = 0; k < size; ++k)
          inside += coordinates.contains(rows[k], columns[k]) ? 1 : 0;
        if (inside < size) {
          is_good = false;
          return;
        }
        const auto bucket_of = [&](Index k) { return rows[k] >> shift; };
        deal_out(size, next, bucket_of, [&](Index k, Index place) {
          keys[place] = static_cast<Key>(coordinates.key(rows[k], columns[k]));
          order[place] = static_cast<I>(first + k);
        });
      }
    });
    return is_good;
  }

  [[nodiscard]] Index rows_in(Index bucket) const {
    return std::min(Index{1} << shift_, coordinates_.shape.rows - (bucket << shift_));
  }

  /// Sorts a bucket's part of `order`, and gives its number of entries. Its keys become the sorted
  /// columns, marked where an entry starts, and its rows' offsets count from the bucket.
  Index sort(Index bucket) {
    const Index size = starts_[bucket + 1] - starts_[bucket];
    const Index rows = rows_in(bucket);
    const int column_bits = coordinates_.column_bits;
    const std::uint64_t column_mask = coordinates_.column_mask();
    const std::uint64_t row_mask = (std::uint64_t{1} << shift_) - 1;
    Key* keys = keys_.data() + starts_[bucket];
    I* order = result_.order.data() + starts_[bucket];
    I* offsets = result_.offsets.data() + (bucket << shift_);

    const auto row_of = [=](Index k) { return keys[k] >> column_bits & row_mask; };
    std::fill_n(offsets, rows, 0);
    deal_out(size, offsets, row_of, [](Index, I) {});
    const Index longest = *std::max_element(offsets, offsets + rows);
    std::exclusive_scan(offsets, offsets + rows, offsets, I{0});
    Array<I, 1> scratch(backend_.exec, {2 * (size + longest + rank_padding) + 1});
    I* places = scratch.data();
    I* columns = places + size;
    I* sorted = columns + size + rank_padding + 1;
    sorted[-1] = -1;
    I* ranks = sorted + longest;
    std::fill_n(columns + size, rank_padding, 0);
    deal_out(size, offsets, row_of, [&](Index k, I place) {
      columns[place] = static_cast<I>(keys[k] & column_mask);
      places[place] = order[k];
    });

    Index entries = 0;
    for (Index row = 0, begin = 0; row < rows; ++row) {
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
    const Key* marked = keys_.data();
    I* columns = result_.columns.data();
    I* starts = result_.starts.data();
    for (Index k = starts_[bucket], entry = first; entry < past; ++k) {
      columns[entry] = static_cast<I>(marked[k] >> 1U);
      starts[entry] = static_cast<I>(k);
      entry += static_cast<Index>(marked[k] & 1U);
    }
    for (I& offset : std::span(&result_.offsets(bucket << shift_), rows_in(bucket))) {
      offset += static_cast<I>(first);
    }
  }

  Cpu backend_;
  const Coordinates& coordinates_;
  Index n_;
  Index stretch_;  ///< Of the input, for one thread.
  int shift_;      ///< From a row to its bucket.
  Index count_;
  std::vector<Index> starts_;               ///< By bucket.
  std::vector<std::vector<Index>> places_;  ///< By stretch and bucket.
  Array<Key, 1> keys_;
  Grouping<I> result_;
};

}  // namespace

template <class I>
std::optional<Grouping<I>> group_in_buckets(Cpu backend, const Coordinates& coordinates) {
  if (coordinates.rows.size() == 0 || coordinates.shape.rows == 0) return std::nullopt;
  if constexpr (sizeof(I) == 4) {
    if (shift_for(coordinates) + coordinates.column_bits < 32) {
      return Buckets<I, std::uint32_t>(backend, coordinates).group();
    }
  }
  return Buckets<I, std::uint64_t>(backend, coordinates).group();
}

template std::optional<Grouping<std::int32_t>> group_in_buckets(Cpu, const Coordinates&);
template std::optional<Grouping<std::int64_t>> group_in_buckets(Cpu, const Coordinates&);

}  // namespace amorpha::sparse
