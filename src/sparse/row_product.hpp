#pragma once

// A sparse row times a matrix, on the CPU.

#include <bit>
#include <cstring>
#include <utility>

#include "core/algorithms.hpp"
#include "sparse/product.hpp"
#include "sparse/ranks.hpp"

namespace amorpha::sparse {

/// Sums the products by column, in the order that the columns turn up. It finds them through a hash
/// table as large as the row needs, where a dense one would be as large as the matrix is wide.
template <class T, class I>
class RowProduct {
 public:
  /// Multiplies a row of `a` by `b`. The result lasts until the next call.
  void compute(const Csr<T, I>& a, Index row, const Csr<T, I>& b) {
    height_ = a.height;
    width_ = b.width;
    Index most = 0;
    for (I left = a.rows.begin(row); left < a.rows.end(row); ++left) {
      const I inner = a.rows.columns[left];
      most += b.rows.length(inner);
      prefetch(b.rows.columns + b.rows.begin(inner));
      prefetch(b.block(b.rows.begin(inner)));
      prefetch(b.block(b.rows.end(inner)));
    }
    reserve(std::min(most, b.rows.width));

    const auto is = [&](int height, int inner, int width) {
      return a.height == height && a.width == inner && b.width == width;
    };
    if (is(1, 1, 1)) return add_numbers(a, row, b);
    // The coarse matrices of elasticity in space.
    if constexpr (std::is_same_v<Csr<T, I>, Csr<double, std::int32_t>>) {
      if (is(6, 3, 3)) return add_blocks<6, 3, 3>(a, row, b);
      if (is(6, 3, 6)) return add_blocks<6, 3, 6>(a, row, b);
      if (is(6, 6, 6)) return add_blocks<6, 6, 6>(a, row, b);
    }
    add_blocks<0, 0, 0>(a, row, b);
  }

  /// As a matrix of one row, whose columns are not sorted, and are followed by rank_padding more.
  [[nodiscard]] Csr<T, I> result() const {
    return {{1, 0, offsets_.data(), columns_.data()}, sums_.data(), height_, width_};
  }

 private:
  static constexpr Index step = 8;
  static constexpr Index most_listed = 512;

  struct Slot {
    I column = -1;
    I place = 0;  ///< Of a block in `sums_`.
    T sum = 0;    ///< Of a number.
  };

  void reserve(Index most) {
    const auto room = static_cast<std::size_t>(most + rank_padding);
    if (room <= columns_.size()) return;
    // A sparse table seldom needs a second probe, which the processor would mispredict.
    bits_ = static_cast<int>(std::bit_width(std::max<std::size_t>(4 * room, 512)));
    slots_.assign(std::size_t{1} << bits_, {});
    columns_.resize(2 * room);
    used_.resize(2 * room);
    sums_.resize(2 * room * height_ * width_);
  }

  /// The slot that holds a column, or the free one that is to.
  static Slot* find(Slot* slots, int bits, I column) {
    std::size_t slot = first_slot(column, bits);
    // Above 0 only if the slot is taken, and by another column.
    while ((slots[slot].column ^ column) > 0) [[unlikely]] {
      slot = (slot + 1) & ((std::size_t{1} << bits) - 1);
    }
    return slots + slot;
  }

  /// First lists the terms, eight at a time whatever a row's length, and then adds them up. Neither
  /// loop has a branch that the lengths decide, so loads from far-off rows of `b` overlap.
  void add_numbers(Csr<T, I> a, Index row, Csr<T, I> b) {
    const Index last_whole = Index{b.rows.begin(b.rows.count)} - step;
    Slot** used = used_.data();
    Index listed = 0;
    for (Index left = a.rows.begin(row), a_end = a.rows.end(row); left < a_end; ++left) {
      const I inner = a.rows.columns[left];
      const T factor = a.values[left];
      const Index b_end = b.rows.end(inner);
      for (Index right = b.rows.begin(inner); right < b_end; right += step) {
        if (right <= last_whole) [[likely]] {
          list_terms(b.rows.columns + right, b.values + right, step, factor, listed);
        } else {
          list_terms(b.rows.columns + right, b.values + right, b_end - right, factor, listed);
        }
        listed += std::min(step, b_end - right);
        if (listed >= most_listed) used = add_terms(std::exchange(listed, 0), used);
      }
    }
    used = add_terms(listed, used);
    offsets_[1] = static_cast<I>(used - used_.data());
    for (Index k = 0, count = offsets_[1]; k < count; ++k) {
      const Slot slot = std::exchange(*used_[k], {});
      columns_[k] = slot.column;
      sums_[k] = slot.sum;
    }
  }

  void list_terms(const I* columns, const T* values, Index count, T factor, Index place) {
    constexpr Index half = step / 2;
    using Lanes [[gnu::vector_size(half * sizeof(T))]] = T;
    for (Index first = 0; first < count; first += half) {
      Lanes terms{};
      std::memcpy(&terms, values + first, std::min(half, count - first) * sizeof(T));
      terms *= factor;
      std::memcpy(terms_.data() + place + first, &terms, sizeof terms);
    }
    std::memcpy(term_columns_.data() + place, columns, count * sizeof(I));
  }

  /// The sums stay in the table, so that no address waits for a load from it. Lists new slots at
  /// `used`, and gives the end of that list.
  Slot** add_terms(Index count, Slot** used) {
    Slot* const slots = slots_.data();
    const int bits = bits_;
    for (Index k = 0; k < count; ++k) {
      const I column = term_columns_[k];
      Slot* slot = find(slots, bits, column);
      const bool is_new = slot->column < 0;
      slot->sum += terms_[k];
      slot->column = column;
      *used = slot;
      used += is_new ? 1 : 0;
    }
    return used;
  }

  /// Sizes of 0 stand for any.
  template <int Height, int Inner, int Width>
  void add_blocks(const Csr<T, I>& a, Index row, const Csr<T, I>& b) {
    const Index area = Height > 0 ? Height * Width : height_ * width_;
    I count = 0;
    for (Index left = a.rows.begin(row), a_end = a.rows.end(row); left < a_end; ++left) {
      const I inner = a.rows.columns[left];
      for (Index right = b.rows.begin(inner), b_end = b.rows.end(inner); right < b_end; ++right) {
        const I column = b.rows.columns[right];
        Slot* slot = find(slots_.data(), bits_, column);
        if (slot->column < 0) {
          *slot = {column, count};
          used_[count] = slot;
          columns_[count] = column;
          std::fill_n(sums_.data() + count++ * area, area, T{0});
        }
        T* sum = sums_.data() + slot->place * area;
        if constexpr (Height > 0) {
          add_block<Height, Inner, Width>(a.values + left * Height * Inner,
                                          b.values + right * Inner * Width, sum);
        } else {
          add_product(a, left, b, right, sum);
        }
      }
    }
    offsets_[1] = count;
    for (I k = 0; k < count; ++k) *used_[k] = {};
  }

  /// As add_product, for known sizes.
  template <int Height, int Inner, int Width>
  static void add_block(const T* __restrict left, const T* __restrict right, T* __restrict sum) {
    for (int i = 0; i < Height; ++i) {
      for (int k = 0; k < Inner; ++k) {
        for (int j = 0; j < Width; ++j)
          sum[i * Width + j] += left[i * Inner + k] * right[k * Width + j];
      }
    }
  }

  int bits_ = 0;
  int height_ = 1;
  int width_ = 1;
  std::array<I, 2> offsets_{};
  std::array<I, most_listed + step> term_columns_{};
  std::array<T, most_listed + step> terms_{};
  std::vector<Slot> slots_;
  std::vector<Slot*> used_;
  std::vector<I> columns_;
  std::vector<T> sums_;
};

}  // namespace amorpha::sparse
