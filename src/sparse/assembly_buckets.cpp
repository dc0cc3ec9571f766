// Grouping on the CPU. One pass deals the triplets into buckets of consecutive rows, each small
// enough for the cache. A thread then sorts a bucket by row, and each row by counting ranks with
// SIMD. Every step is stable, so the result is that of group_by_sorting.

#include <atomic>
#include <bit>
#include <numeric>
#include <span>

#include "core/cpu_backend.hpp"
#include "sparse/assembly_impl.hpp"

namespace amorpha::sparse {
namespace {

constexpr Index bucket_target = 16384;
/// More places being written at once would not stay in the cache.
constexpr Index most_buckets = 2048;
constexpr Index batch = 512;

/// Beyond this length, a row is sorted by comparison.
constexpr Index longest_ranked_row = 256;
constexpr Index vector_bytes = 32;

/// The number of columns before each in a stable sort. Both arrays have two spare vectors.
template <class I>
void count_ranks(const I* columns, Index length, I* ranks) {
  using Lanes [[gnu::vector_size(vector_bytes)]] = I;
  constexpr Index lanes = vector_bytes / sizeof(I);
  for (Index first = 0; first < length; first += 2 * lanes) {
    Lanes low;
    Lanes high;
    std::memcpy(&low, columns + first, sizeof low);
    std::memcpy(&high, columns + first + lanes, sizeof high);
    // An equal column counts while it comes earlier, so the bounds drop by 1 as their lanes are
    // passed. A true comparison is −1.
    Lanes low_rank{};
    Lanes high_rank{};
    Lanes places;
    for (Index lane = 0; lane < lanes; ++lane) places[lane] = static_cast<I>(lane);
    const auto count = [&](Index other, const Lanes& low_bound, const Lanes& high_bound) {
      low_rank -= columns[other] < low_bound;
      high_rank -= columns[other] < high_bound;
    };
    for (Index other = 0; other < first; ++other) count(other, low + 1, high + 1);
    const Index past = std::min(length, first + 2 * lanes);
    for (Index other = first; other < past; ++other, places -= 1) {
      count(other, low - (places > 0), high - (places > static_cast<I>(-lanes)));
    }
    for (Index other = past; other < length; ++other) count(other, low, high);
    std::memcpy(ranks + first, &low_rank, sizeof low_rank);
    std::memcpy(ranks + first + lanes, &high_rank, sizeof high_rank);
  }
}

/// Writes a row's columns in order over themselves, and their places to `order`.
template <class I>
void sort_row(I* columns, const I* places, Index length, I* order) {
  if (length <= longest_ranked_row) {
    std::array<I, longest_ranked_row + 2 * vector_bytes / sizeof(I)> ranks;
    std::array<I, longest_ranked_row> sorted;
    count_ranks(columns, length, ranks.data());
    for (Index k = 0; k < length; ++k) {
      sorted[ranks[k]] = columns[k];
      order[ranks[k]] = places[k];
    }
    std::copy_n(sorted.data(), length, columns);
    return;
  }
  std::vector<std::pair<I, I>> pairs(length);
  for (Index k = 0; k < length; ++k) pairs[k] = {columns[k], places[k]};
  std::ranges::sort(pairs);
  for (Index k = 0; k < length; ++k) std::tie(columns[k], order[k]) = pairs[k];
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
      // Neighbouring triplets often share a bucket, and would wait for one counter.
      constexpr Index ways = 4;
      std::vector<Index> counts(ways * (count_ + 1));
      std::array<Index, batch> rows;
      const int shift = shift_;
      const auto outside = static_cast<std::uint64_t>(count_);
      for (Index first = begin; first < end; first += batch) {
        const Index size = std::min(batch, end - first);
        coordinates_.rows.read_indices(first, size, rows.data());
        for (Index k = 0; k < size; ++k) {
          const auto bucket = std::min(static_cast<std::uint64_t>(rows[k] >> shift), outside);
          ++counts[ways * bucket + (k & (ways - 1))];
        }
      }
      std::vector<Index>& sizes = places_[begin / stretch_];
      for (auto way = counts.begin(); way != counts.end(); way += ways) {
        sizes.push_back(std::reduce(way, way + ways));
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
        if (inside < size) is_good = false;
        for (Index k = 0; k < size && inside == size; ++k) {
          const Index place = next[rows[k] >> shift]++;
          keys[place] = coordinates.key(rows[k], columns[k]);
          order[place] = static_cast<I>(first + k);
        }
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

    std::fill_n(offsets, rows, 0);
    for (Index k = 0; k < size; ++k) ++offsets[keys[k] >> column_bits & row_mask];
    std::exclusive_scan(offsets, offsets + rows, offsets, I{0});
    constexpr Index spare = 2 * vector_bytes / sizeof(I);
    Array<I, 1> scratch(backend_.exec, {2 * size + spare});
    I* places = scratch.data();
    I* columns = places + size;
    std::fill_n(columns + size, spare, 0);
    for (Index k = 0; k < size; ++k) {
      const I place = offsets[keys[k] >> column_bits & row_mask]++;
      columns[place] = static_cast<I>(keys[k] & column_mask);
      places[place] = order[k];
    }

    Index entries = 0;
    for (Index row = 0, begin = 0; row < rows; ++row) {
      const Index end = std::exchange(offsets[row], static_cast<I>(entries));
      sort_row(columns + begin, places + begin, end - begin, order + begin);
      for (I previous = -1; begin < end; previous = columns[begin++]) {
        keys[entries] = static_cast<std::uint64_t>(begin << column_bits | columns[begin]);
        entries += columns[begin] != previous ? 1 : 0;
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
