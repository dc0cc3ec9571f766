#pragma once

// A sparse row times a matrix, on the CPU.

#include <cstring>
#include <utility>

#include "core/algorithms.hpp"
#include "sparse/column_table.hpp"
#include "sparse/ranks.hpp"

namespace amorpha::sparse {

/// Sums the products by column, in the order that the columns turn up.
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
    // Complex numbers, and the coarse matrices of elasticity in space.
    if constexpr (std::is_same_v<Csr<T, I>, Csr<double, std::int32_t>>) {
      if (is(1, 2, 2)) return add_blocks<1, 2, 2>(a, row, b);
      if (is(2, 2, 2)) return add_blocks<2, 2, 2>(a, row, b);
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

  void reserve(Index most) {
    if (!table_.reserve(static_cast<std::size_t>(most + rank_padding))) return;
    columns_.resize(table_.capacity());
    sums_.resize(table_.capacity() * height_ * width_);
  }

  /// First lists the terms, eight at a time whatever a row's length, and then adds them up. Neither
  /// loop has a branch that the lengths decide, so loads from far-off rows of `b` overlap.
  void add_numbers(Csr<T, I> a, Index row, Csr<T, I> b) {
    const Index last_whole = Index{b.rows.begin(b.rows.count)} - step;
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
        if (listed >= most_listed) add_terms(std::exchange(listed, 0));
      }
    }
    add_terms(listed);
    offsets_[1] = static_cast<I>(
        table_.take([columns = columns_.data(), sums = sums_.data()](Index k, const auto& slot) {
          columns[k] = slot.column;
          sums[k] = slot.sum;
        }));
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

  void add_terms(Index count) { table_.add(term_columns_.data(), terms_.data(), count); }

  /// Sizes of 0 stand for any.
  template <int Height, int Inner, int Width>
  void add_blocks(const Csr<T, I>& a, Index row, const Csr<T, I>& b) {
    const Index area = Height > 0 ? Height * Width : height_ * width_;
    for (Index left = a.rows.begin(row), a_end = a.rows.end(row); left < a_end; ++left) {
      const I inner = a.rows.columns[left];
      for (Index right = b.rows.begin(inner), b_end = b.rows.end(inner); right < b_end; ++right) {
        const I column = b.rows.columns[right];
        auto* slot = table_.find(column);
        if (slot->column < 0) {
          table_.claim(slot, column);
          columns_[slot->place] = column;
          std::fill_n(sums_.data() + slot->place * area, area, T{0});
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
    offsets_[1] = static_cast<I>(table_.take([](Index, const auto&) {}));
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

  int height_ = 1;
  int width_ = 1;
  std::array<I, 2> offsets_{};
  std::array<I, most_listed + step> term_columns_{};
  std::array<T, most_listed + step> terms_{};
  ColumnTable<T, I> table_;
  std::vector<I> columns_;
  std::vector<T> sums_;
};

}  // namespace amorpha::sparse
