#pragma once

// The columns of a product's rows on the GPU. Each row is first given to eight threads and a small
// hash table in shared memory. One that overflows it goes to a warp with a large table, and from
// there to a block of threads with a bitmap of all columns.

#include "core/cuda_backend.cuh"
#include "core/team.hpp"
#include "sparse/product.hpp"

namespace amorpha::sparse {

/// The threads that share a row, and the size of their table.
template <int Lanes, int SlotBits, int BlockSize>
struct RowTeam : Team<Lanes> {
  static constexpr int slot_bits = SlotBits;
  static constexpr int slots = 1 << SlotBits;
  static constexpr int most_columns = slots * 3 / 4;
  static constexpr int block_size = BlockSize;
  static constexpr int per_block = BlockSize / Lanes;
  static_assert(most_columns + Lanes <= slots, "each lane may insert one column too many");

  __device__ static int in_block() { return static_cast<int>(threadIdx.x / Lanes); }
  __device__ static Index in_grid() { return thread_index() / Lanes; }
};

using SmallTeam = RowTeam<8, 6, 128>;
using LargeTeam = RowTeam<32, 10, 64>;

/// Some rows, or all if `rows` is null.
struct RowList {
  const Index* rows;
  Index count;

  __device__ Index operator[](Index k) const { return rows == nullptr ? k : rows[k]; }
};

/// To a list whose first element counts the rows after it.
__device__ inline void append(Index* list, Index row) {
  list[1 + atomicAdd(reinterpret_cast<unsigned long long*>(list), 1)] = row;
}

/// Calls `visit(left, right)` for a row's products: A's entries in turn, with the lanes sharing
/// each one's row of B. It stops when `between()` is false, which the whole team calls.
template <class Threads, class I, class Visit, class Between>
__device__ void for_each_product(const Rows<I>& a, const Rows<I>& b, Index row, Visit visit,
                                 Between between) {
  const Index a_end = a.end(row);
  for (Index first = a.begin(row); first < a_end; first += Threads::size) {
    // Each lane looks up one row of B, so that these loads overlap.
    const auto turns = static_cast<int>(Least{}(a_end - first, Index{Threads::size}));
    const I inner = a.columns[first + min(Threads::rank(), turns - 1)];
    const I own_begin = b.begin(inner);
    const I own_length = b.length(inner);
    for (int turn = 0; turn < turns; ++turn) {
      const I begin = Threads::value_in(turn, own_begin);
      const I length = Threads::value_in(turn, own_length);
      for (Index k = Threads::rank(); k < length; k += Threads::size)
        visit(first + turn, begin + k);
      if (!between()) return;
    }
  }
}

/// What the column kernels write. Without `columns` they count: a row gets its length, or joins
/// the list `overflow`.
template <class I>
struct ColumnOutput {
  Index* offsets;  ///< Lengths while counting.
  I* columns;
  Index* overflow;
};

template <class I>
__device__ I exchange_if_empty(I* slot, I column) {
  using Word = std::conditional_t<sizeof(I) == 4, unsigned, unsigned long long>;
  return static_cast<I>(
      atomicCAS(reinterpret_cast<Word*>(slot), ~Word{0}, static_cast<Word>(column)));
}

template <class Threads, bool Counts, class I>
__global__ void __launch_bounds__(Threads::block_size)
    hash_columns(Rows<I> a, Rows<I> b, RowList list, ColumnOutput<I> output) {
  struct Scratch {
    I table[Threads::slots];
    I found[Threads::most_columns];
    int count;
  };
  __shared__ Scratch scratches[Threads::per_block];
  if (Threads::in_grid() >= list.count) return;
  const Index row = list[Threads::in_grid()];
  if (!Counts && output.offsets[row + 1] - output.offsets[row] > Threads::most_columns) return;
  Scratch& scratch = scratches[Threads::in_block()];
  for (int slot = Threads::rank(); slot < Threads::slots; slot += Threads::size) {
    scratch.table[slot] = -1;
  }
  if (Threads::rank() == 0) scratch.count = 0;
  Threads::sync();

  bool is_full = false;
  const auto insert = [&](Index, Index right) {
    if (is_full) return;
    const I column = b.columns[right];
    auto slot = static_cast<int>(first_slot(column, Threads::slot_bits));
    I held = 0;
    while (held = exchange_if_empty(&scratch.table[slot], column), held >= 0 && held != column) {
      slot = (slot + 1) & (Threads::slots - 1);
    }
    if (held >= 0) return;
    const int place = atomicAdd(&scratch.count, 1);
    is_full = Counts && place >= Threads::most_columns;
    if (!Counts) scratch.found[place] = column;
  };
  for_each_product<Threads>(a, b, row, insert, [&] { return !Counts || !Threads::any(is_full); });
  Threads::sync();

  const int count = scratch.count;
  if constexpr (Counts) {
    if (Threads::rank() != 0) return;
    output.offsets[row] = count;
    if (count > Threads::most_columns) append(output.overflow, row);
  } else {
    I* columns = output.columns + output.offsets[row];
    for (int k = Threads::rank(); k < count; k += Threads::size) {
      const I column = scratch.found[k];
      int rank = 0;
      for (int other = 0; other < count; ++other) rank += scratch.found[other] < column ? 1 : 0;
      columns[rank] = column;
    }
  }
}

inline constexpr int bitmap_block_size = 256;

/// The sum of `value` over the earlier threads of the block, and in `total` over all.
__device__ inline int scan_block(int value, int& total) {
  __shared__ int warp_totals[bitmap_block_size / 32];
  const auto lane = static_cast<int>(threadIdx.x % 32);
  int through = value;
  for (int step = 1; step < 32; step *= 2) {
    const int below = __shfl_up_sync(0xFFFFFFFFU, through, step);
    if (lane >= step) through += below;
  }
  if (lane == 31) warp_totals[threadIdx.x / 32] = through;
  __syncthreads();
  int before = through - value;
  total = 0;
  for (unsigned warp = 0; warp < bitmap_block_size / 32; ++warp) {
    if (warp < threadIdx.x / 32) before += warp_totals[warp];
    total += warp_totals[warp];
  }
  return before;
}

/// Each block has a bitmap of `words` words, which it finds and leaves zero.
template <class I>
__global__ void __launch_bounds__(bitmap_block_size)
    map_columns(Rows<I> a, Rows<I> b, RowList list, unsigned* bitmaps, Index words,
                ColumnOutput<I> output) {
  unsigned* bitmap = bitmaps + blockIdx.x * words;
  for (Index k = blockIdx.x; k < list.count; k += gridDim.x) {
    const Index row = list[k];
    for (Index left = a.begin(row) + Index{threadIdx.x / 32}; left < a.end(row);
         left += bitmap_block_size / 32) {
      const I inner = a.columns[left];
      for (Index right = b.begin(inner) + Index{threadIdx.x % 32}; right < b.end(inner);
           right += 32) {
        atomicOr(bitmap + b.columns[right] / 32, 1U << b.columns[right] % 32);
      }
    }
    __syncthreads();
    Index length = 0;
    for (Index word = threadIdx.x; word - threadIdx.x < words; word += bitmap_block_size) {
      unsigned bits = word < words ? __ldcg(bitmap + word) : 0U;
      if (bits != 0) __stcg(bitmap + word, 0U);
      if (__syncthreads_or(bits != 0) == 0) continue;
      int total = 0;
      Index place = length + scan_block(__popc(bits), total);
      length += total;
      for (; output.columns != nullptr && bits != 0; bits &= bits - 1) {
        output.columns[output.offsets[row] + place++] =
            static_cast<I>(32 * word + __ffs(static_cast<int>(bits)) - 1);
      }
    }
    if (output.columns == nullptr && threadIdx.x == 0) output.offsets[row] = length;
  }
}

}  // namespace amorpha::sparse
