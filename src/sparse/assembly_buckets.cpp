// Grouping on the CPU. One pass deals the triplets into buckets of consecutive rows, each small
// enough for the cache. A thread then sorts a bucket by row, and each row by counting ranks with
// SIMD. Every step is stable, so the result is that of group_by_sorting.

#include <atomic>
#include <bit>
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
      visit(k, place++);
    } while (++k < count && group_of(k) == group);
    next[group] = place;
  }
}

template <class I>
class Buckets {
 public:
  Buckets(Cpu backend, const Coordinates& coordinates)
      : backend_(backend),
        coordinates_(coordinates),
        n_(coordinates.rows.size()),
        stretch_(std::max(bucket_target, (n_ - 1) / backend.exec.threads() + 1)) {
    const Index wanted = std::clamp<Index>(n_ / bucket_target, 1, most_buckets);
    while ((coordinates.shape.rows - 1) >> shift_ >= wanted) ++shift_;
    count_ = ((coordinates.shape.rows - 1) >> shift_) + 1;
  }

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
    // One thread would be left with a large bucket. sort() packs a place in it beside a column.
    return is_good && largest <= std::max(16 * bucket_target, n_ / 16) &&
           std::bit_width(static_cast<std::uint64_t>(largest)) + coordinates_.column_bits < 64;
  }

  bool deal() {
    keys_ = Array<std::uint64_t, 1>(backend_.exec, {n_});
    result_.order = Array<I, 1>(backend_.exec, {n_});
    std::atomic<bool> is_good = true;
    for_each_vector_chunk(backend_, n_, stretch_, [&](Index begin, Index end) {
      const Coordinates coordinates = coordinates_;
      const int shift = shift_;
      Index* next = places_[begin / stretch_].data();
      std::uint64_t* keys = keys_.data();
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
          keys[place] = coordinates.key(rows[k], columns[k]);
          order[place] = static_cast<I>(first + k);
        });
      }
    });
    return is_good;
  }

  [[nodiscard]] Index rows_in(Index bucket) const {
    return std::min(Index{1} << shift_, coordinates_.shape.rows - (bucket << shift_));
  }

  /// Sorts a bucket's part of `order`, and gives its number of entries. Its keys become each
  /// entry's start above its column, and both that and its rows' offsets count from the bucket.
  Index sort(Index bucket) {
    const Index size = starts_[bucket + 1] - starts_[bucket];
    const Index rows = rows_in(bucket);
    const int column_bits = coordinates_.column_bits;
    const std::uint64_t column_mask = coordinates_.column_mask();
    const std::uint64_t row_mask = (std::uint64_t{1} << shift_) - 1;
    std::uint64_t* keys = keys_.data() + starts_[bucket];
    I* order = result_.order.data() + starts_[bucket];
    I* offsets = result_.offsets.data() + (bucket << shift_);

    const auto row_of = [=](Index k) { return keys[k] >> column_bits & row_mask; };
    std::fill_n(offsets, rows, 0);
    deal_out(size, offsets, row_of, [](Index, I) {});
    const Index longest = *std::max_element(offsets, offsets + rows);
    std::exclusive_scan(offsets, offsets + rows, offsets, I{0});
    Array<I, 1> scratch(backend_.exec, {2 * (size + longest + rank_padding)});
    I* places = scratch.data();
    I* columns = places + size;
    I* sorted = columns + size + rank_padding;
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
      I previous = -1;
      for (const I column : std::span(sorted, length)) {
        keys[entries] = static_cast<std::uint64_t>(begin++ << column_bits | column);
        entries += std::exchange(previous, column) != column ? 1 : 0;
      }
    }
    return entries;
  }

  void collect(Index bucket, Index first, Index past) {
    const std::uint64_t* packed = keys_.data() + starts_[bucket];
    const auto start = static_cast<std::uint64_t>(starts_[bucket]);
    const int column_bits = coordinates_.column_bits;
    const std::uint64_t column_mask = coordinates_.column_mask();
    I* columns = result_.columns.data() + first;
    I* starts = result_.starts.data() + first;
    for (Index k = 0; k < past - first; ++k) {
      columns[k] = static_cast<I>(packed[k] & column_mask);
      starts[k] = static_cast<I>(start + (packed[k] >> column_bits));
    }
    for (I& offset : std::span(&result_.offsets(bucket << shift_), rows_in(bucket))) {
      offset += static_cast<I>(first);
    }
  }

  Cpu backend_;
  const Coordinates& coordinates_;
  Index n_;
  Index stretch_;  ///< Of the input, for one thread.
  int shift_ = 0;  ///< From a row to its bucket.
  Index count_ = 0;
  std::vector<Index> starts_;               ///< By bucket.
  std::vector<std::vector<Index>> places_;  ///< By stretch and bucket.
  Array<std::uint64_t, 1> keys_;
  Grouping<I> result_;
};

}  // namespace

template <class I>
std::optional<Grouping<I>> group_in_buckets(Cpu backend, const Coordinates& coordinates) {
  if (coordinates.rows.size() == 0 || coordinates.shape.rows == 0) return std::nullopt;
  return Buckets<I>(backend, coordinates).group();
}

template std::optional<Grouping<std::int32_t>> group_in_buckets(Cpu, const Coordinates&);
template std::optional<Grouping<std::int64_t>> group_in_buckets(Cpu, const Coordinates&);

}  // namespace amorpha::sparse
