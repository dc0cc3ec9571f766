// R (A P) with one pass for each product, which finds a row's columns and sums together in a hash
// table. The rows land unsorted, wherever a shared cursor puts them. No sum depends on that: it
// takes its terms in order of the left factor's columns.
//
// The teams of a warp keep in step, since a warp runs teams that have diverged one after the other.

#include "amg/galerkin.hpp"
#include "core/atomic.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha::amg {
namespace {

constexpr unsigned whole_warp = 0xFFFFFFFFU;
constexpr int small_table_bits = 8;
constexpr int large_table_bits = 11;
template <int TableBits>
constexpr int warps_in_block = TableBits == small_table_bits ? 4 : 1;

/// Rows that need not be sorted, or follow each other.
struct LooseRows {
  const Node* begins;
  const Node* ends;
  const Node* columns;
  const double* values;
};

struct Counters {
  Index entries;   ///< The cursor.
  Index too_long;  ///< Rows that overflowed their table.
};

struct ProductOutput {
  Node* begins;
  Node* ends;
  Node* columns;
  double* values;
  Index capacity;  ///< Rows past it are only counted.
  Counters* counters;
  Node* too_long;
};

/// Which rows a launch takes: those listed, or else every `stride`-th with a scrambled offset.
struct RowChoice {
  const Node* listed;
  Index count;
  Index stride = 1;

  __device__ Index operator[](Index k) const {
    if (listed != nullptr) return listed[k];
    return stride == 1 ? k : k * stride + scrambled(k + 1) % stride;
  }
};

/// A warp's 2^TableBits slots are divided among its teams of 2^`lane_bits` threads.
template <int TableBits>
__global__ void __launch_bounds__(32 * warps_in_block<TableBits>)
    multiply_loosely(Blocks a, LooseRows b, RowChoice rows, int lane_bits, ProductOutput out) {
  constexpr int warps = warps_in_block<TableBits>;
  constexpr int slots_each = 1 << (TableBits - 5);
  __shared__ Node all_keys[warps][1 << TableBits];
  __shared__ double all_sums[warps][1 << TableBits];
  const int lanes = 1 << lane_bits;
  const int slot_bits = TableBits - 5 + lane_bits;
  const int slots = 1 << slot_bits;
  const int in_warp = static_cast<int>(threadIdx.x % 32);
  const int lane = in_warp & (lanes - 1);
  const unsigned team_mask = whole_warp >> (32 - lanes) << (in_warp - lane);
  for (int k = 0; k < slots_each; ++k) {
    all_keys[threadIdx.x / 32][32 * k + in_warp] = -1;
    all_sums[threadIdx.x / 32][32 * k + in_warp] = 0.0;
  }
  Node* const keys = all_keys[threadIdx.x / 32] + (in_warp - lane) * slots_each;
  double* const sums = all_sums[threadIdx.x / 32] + (in_warp - lane) * slots_each;
  __syncwarp();

  const Index team = thread_index() >> lane_bits;
  const bool has_row = team < rows.count;
  const Index row = has_row ? rows[team] : 0;
  const unsigned a_end = has_row ? a.rows.end(row) : 0;
  unsigned first = has_row ? a.rows.begin(row) : 0;
  int found = 0;
  bool overflows = false;
  const auto add = [&](Node column, double term) {
    if (column < 0) return;
    auto slot = static_cast<int>(sparse::first_slot(column, slot_bits));
    for (int probes = 0; probes < slots; ++probes, slot = (slot + 1) & (slots - 1)) {
      const Node held = atomicCAS(keys + slot, -1, column);
      if (held >= 0 && held != column) continue;
      found += held < 0 ? 1 : 0;
      sums[slot] += term;
      return;
    }
    overflows = true;
  };
  for (; __any_sync(whole_warp, first < a_end); first += lanes) {
    // Each lane looks up one row of B, and the next turn's loads start before this one's sums.
    const bool has_entry = first + lane < a_end;
    const Node inner = has_entry ? __ldg(a.rows.columns + first + lane) : 0;
    const double own_factor = has_entry ? __ldg(a.values + first + lane) : 0.0;
    const unsigned own_begin = has_entry ? __ldg(b.begins + inner) : 0;
    const unsigned own_end = has_entry ? __ldg(b.ends + inner) : 0;
    unsigned next = 0;
    unsigned next_end = 0;
    Node next_column = -1;
    double next_value = 0.0;
    const auto load = [&](int turn) {
      next = __shfl_sync(whole_warp, own_begin, turn, lanes) + lane;
      next_end = __shfl_sync(whole_warp, own_end, turn, lanes);
      next_column = next < next_end ? __ldg(b.columns + next) : -1;
      next_value = next < next_end ? __ldg(b.values + next) : 0.0;
    };
    load(0);
    for (int turn = 0; turn < lanes && __any_sync(whole_warp, first + turn < a_end); ++turn) {
      const double factor = __shfl_sync(whole_warp, own_factor, turn, lanes);
      const Node column = next_column;
      const double value = next_value;
      const unsigned end = next_end;
      unsigned later = next + lanes;
      if (turn + 1 < lanes) load(turn + 1);
      add(column, factor * value);
      for (; later < end && !overflows; later += lanes) {
        add(__ldg(b.columns + later), factor * __ldg(b.values + later));
      }
      __syncwarp();
    }
    if ((__ballot_sync(whole_warp, overflows) & team_mask) != 0) first = a_end;
  }

  overflows = (__ballot_sync(whole_warp, overflows) & team_mask) != 0;
  if (overflows && lane == 0) {
    out.too_long[atomic_take(&out.counters->too_long, 1)] = static_cast<Node>(row);
  }
  int through = overflows ? 0 : found;
  for (int step = 1; step < 32; step *= 2) {
    const int below = __shfl_up_sync(whole_warp, through, step);
    through += in_warp >= step ? below : 0;
  }
  const int total = __shfl_sync(whole_warp, through, 31);
  const int before = __shfl_sync(whole_warp, through - (overflows ? 0 : found), 0, lanes);
  const int after = __shfl_sync(whole_warp, through, lanes - 1, lanes);
  Index start = in_warp == 0 ? atomic_take(&out.counters->entries, total) : 0;
  start = __shfl_sync(whole_warp, start, 0);
  if (has_row && lane == 0) {
    const Index place = rows.stride == 1 ? row : team;
    out.begins[place] = static_cast<Node>(start + before);
    out.ends[place] = static_cast<Node>(start + after);
  }
  if (start + total > out.capacity) return;
  start += before;
  for (int slot = lane; slot < slots; slot += lanes) {
    const Node column = overflows ? -1 : keys[slot];
    const unsigned taken = __ballot_sync(whole_warp, column >= 0) & team_mask;
    if (column >= 0) {
      const Index place = start + __popc(taken & ((1U << in_warp) - 1U));
      out.columns[place] = column;
      out.values[place] = sums[slot];
    }
    start += __popc(taken);
  }
}

struct LooseMatrix {
  Array<Node, 1> begins, ends, columns;
  Array<double, 1> values;
  Index entries = 0;

  [[nodiscard]] LooseRows rows() const {
    return {begins.data(), ends.data(), columns.data(), values.data()};
  }
};

enum class Outcome : std::uint8_t { done, too_many_entries, too_long_a_row };

class LooseProduct {
 public:
  LooseProduct(Cuda backend, const Matrix& a, LooseRows b, Index b_entries)
      : backend_(backend),
        a_(blocks_of(a)),
        b_(b),
        b_length_(b_entries / std::max<Index>(a_.rows.width, 1)),
        counters_(backend.exec, {1}),
        too_long_(backend.exec, {2, a_.rows.count}) {
    result.begins = Array<Node, 1>(backend.exec, {a_.rows.count});
    result.ends = Array<Node, 1>(backend.exec, {a_.rows.count});
  }

  Outcome run(Index most) {
    Index capacity = 0;
    int lane_bits = 5;
    if (!sample(capacity, lane_bits)) return Outcome::too_long_a_row;
    most = std::min(most, sparse::narrow_limit());
    for (capacity = std::min(capacity, most);; capacity = result.entries) {
      result.columns = {};
      result.values = {};
      result.columns = Array<Node, 1>(backend_.exec, {capacity});
      result.values = Array<double, 1>(backend_.exec, {capacity});
      Counters counted = pass<small_table_bits>({nullptr, a_.rows.count}, lane_bits, 0);
      if (counted.too_long > 0 && counted.entries <= most) {
        counted = pass<large_table_bits>({too_long_.data(), counted.too_long}, 5, counted.entries);
      }
      result.entries = counted.entries;
      if (counted.entries > most) return Outcome::too_many_entries;
      if (counted.too_long > 0) return Outcome::too_long_a_row;
      if (counted.entries <= capacity) return Outcome::done;
    }
  }

  LooseMatrix result;

 private:
  template <int TableBits>
  Counters pass(RowChoice rows, int lane_bits, Index cursor) {
    fill(backend_, counters_, Counters{cursor, 0});
    Node* too_long = too_long_.data() + (rows.listed == nullptr ? 0 : a_.rows.count);
    launch(backend_, multiply_loosely<TableBits>, rows.count << lane_bits,
           32 * warps_in_block<TableBits>, a_, b_, rows, lane_bits,
           ProductOutput{result.begins.data(), result.ends.data(), result.columns.data(),
                         result.values.data(), result.columns.size(), counters_.data(), too_long});
    return fetch(backend_.exec, counters_.data());
  }

  /// Counts some rows, to estimate the entries and to choose teams whose tables stay half empty.
  bool sample(Index& capacity, int& lane_bits) {
    constexpr Index most_sampled = 1024;
    const Index count = std::min(most_sampled, a_.rows.count);
    const Counters counted =
        pass<large_table_bits>({nullptr, count, a_.rows.count / std::max<Index>(count, 1)}, 5, 0);
    const double length =
        static_cast<double>(counted.entries) / static_cast<double>(std::max<Index>(count, 1));
    capacity = 1024 + static_cast<Index>(1.1 * length * static_cast<double>(a_.rows.count));
    const double lanes = std::max(0.7 * static_cast<double>(b_length_),
                                  1.8 * length / (1 << (small_table_bits - 5)));
    lane_bits = std::clamp(static_cast<int>(std::ceil(std::log2(lanes + 1e-9))), 1, 5);
    return counted.too_long == 0;
  }

  Cuda backend_;
  Blocks a_;
  LooseRows b_;
  Index b_length_;
  Array<Counters, 1> counters_;
  Array<Node, 2> too_long_;  ///< After the small tables, and after the large ones.
};

Matrix sorted(Cuda backend, const LooseMatrix& loose, Index width) {
  const Index count = loose.begins.size();
  const LooseRows from = loose.rows();
  Array<Node, 1> offset_array(backend.exec, {count + 1});
  Array<Node, 1> column_array(backend.exec, {loose.entries});
  Array<double, 1> value_array(backend.exec, {loose.entries});
  Node* offsets = offset_array.data();
  Node* columns = column_array.data();
  double* values = value_array.data();
  for_each(backend, count + 1, [=] AMORPHA_HD(Index row) {
    offsets[row] = row < count ? from.ends[row] - from.begins[row] : 0;
  });
  exclusive_scan(backend, offset_array.view());
  const int bits = loose.entries > 24 * count ? 5 : 3;
  for_each(backend, count << bits, [=] AMORPHA_HD(Index item) {
    const Index row = item >> bits;
    const Node* own = from.columns + from.begins[row];
    const Node length = from.ends[row] - from.begins[row];
    for (auto k = static_cast<Node>(item - (row << bits)); k < length; k += 1 << bits) {
      const Node column = own[k];
      Node place = offsets[row];
      for (Node other = 0; other < length; ++other) place += own[other] < column ? 1 : 0;
      columns[place] = column;
      values[place] = from.values[from.begins[row] + k];
    }
  });
  return {sparse::make_pattern(backend.exec, {count, width}, std::move(offset_array),
                               std::move(column_array)),
          {1, 1},
          std::move(value_array)};
}

Outcome multiply_both(Cuda backend, const Matrix& r, const Matrix& a, const Matrix& p, Index most,
                      LooseMatrix& result) {
  const Blocks right = blocks_of(p);
  const LooseRows rows{right.rows.offsets, right.rows.offsets + 1, right.rows.columns,
                       right.values};
  LooseProduct inner(backend, a, rows, p.entries());
  if (const Outcome outcome = inner.run(4 * most); outcome != Outcome::done) return outcome;
  LooseProduct outer(backend, r, inner.result.rows(), inner.result.entries);
  const Outcome outcome = outer.run(most);
  result = std::move(outer.result);
  return outcome;
}

}  // namespace

std::optional<Matrix> coarse_matrix(Cuda backend, const Matrix& r, const Matrix& a, const Matrix& p,
                                    Index most, sparse::TriplePatterns& patterns) {
  if (!p.has_blocks() && patterns.outer == nullptr) {
    LooseMatrix loose;
    const Outcome outcome = multiply_both(backend, r, a, p, most, loose);
    if (outcome == Outcome::done) return sorted(backend, loose, p.shape().columns);
    if (outcome == Outcome::too_many_entries) return std::nullopt;
  }
  return sparse::multiply_three(backend, r, a, p, most, patterns);
}

}  // namespace amorpha::amg
