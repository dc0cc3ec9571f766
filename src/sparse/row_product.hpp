#pragma once

// A sparse row times a matrix, on the CPU.

#include <bit>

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
    for (I k = 0; k < offsets_[1]; ++k) slots_[used_[k]] = {};
    std::fill_n(sums_.begin(), offsets_[1] * result().area(), T{0});
    height_ = a.height;
    width_ = b.width;
    Index most = 0;
    for (I left = a.rows.begin(row); left < a.rows.end(row); ++left) {
      most += b.rows.length(a.rows.columns[left]);
    }
    reserve(std::min(most, b.rows.width));

    const auto is = [&](int height, int inner, int width) {
      return a.height == height && a.width == inner && b.width == width;
    };
    if (is(1, 1, 1)) return add_products<1, 1, 1>(a, row, b);
    // The coarse matrices of elasticity in space.
    if constexpr (std::is_same_v<Csr<T, I>, Csr<double, std::int32_t>>) {
      if (is(6, 3, 3)) return add_products<6, 3, 3>(a, row, b);
      if (is(6, 3, 6)) return add_products<6, 3, 6>(a, row, b);
      if (is(6, 6, 6)) return add_products<6, 6, 6>(a, row, b);
    }
    add_products<0, 0, 0>(a, row, b);
  }

  /// As a matrix of one row, whose columns are not sorted, and are followed by rank_padding more.
  [[nodiscard]] Csr<T, I> result() const {
    return {{1, 0, offsets_.data(), columns_.data()}, sums_.data(), height_, width_};
  }

 private:
  struct Slot {
    I column = -1;
    I number = std::numeric_limits<I>::max();
  };

  void reserve(Index most) {
    const auto room = static_cast<std::size_t>(most + rank_padding);
    if (room <= columns_.size()) return;
    // A sparse table seldom needs a second probe, which the processor would mispredict.
    bits_ = static_cast<int>(std::bit_width(std::max<std::size_t>(4 * room, 1024)));
    slots_.assign(std::size_t{1} << bits_, {});
    columns_.resize(2 * room);
    used_.resize(2 * room);
    sums_.resize(2 * room * height_ * width_);
  }

  template <int Height, int Inner, int Width>
  void add_products(Csr<T, I> a, Index row, Csr<T, I> b) {
    if constexpr (Height > 0) {
      a.height = Height;
      a.width = b.height = Inner;
      b.width = Width;
    }
    Slot* const slots = slots_.data();
    std::size_t* const used = used_.data();
    I* const columns = columns_.data();
    T* const sums = sums_.data();
    const int bits = bits_;
    I count = 0;
    for (Index left = a.rows.begin(row), a_end = a.rows.end(row); left < a_end; ++left) {
      const I inner = a.rows.columns[left];
      std::array<T, Height * Inner> factors;
      std::copy_n(a.block(left), factors.size(), factors.begin());
      for (Index right = b.rows.begin(inner), b_end = b.rows.end(inner); right < b_end; ++right) {
        const I column = b.rows.columns[right];
        std::size_t slot = first_slot(column, bits);
        // Above 0 only if the slot is taken, and by another column.
        while ((slots[slot].column ^ column) > 0) [[unlikely]] slot = (slot + 1) & (slots_.size() - 1);
        const I number = std::min(slots[slot].number, count);
        slots[slot] = {column, number};
        used[count] = slot;
        columns[count] = column;
        count += number == count ? 1 : 0;

        T* sum = sums + Index{number} * a.height * b.width;
        if constexpr (Height == 0) {
          add_product(a, left, b, right, sum);
        } else {  // The same terms in the same order, from copies that no store can alias.
          std::array<T, Inner * Width> block;
          std::copy_n(b.block(right), block.size(), block.begin());
          for (int i = 0; i < Height; ++i) {
            for (int j = 0; j < Width; ++j) {
              T total = sum[i * Width + j];
              for (int k = 0; k < Inner; ++k) total += factors[i * Inner + k] * block[k * Width + j];
              sum[i * Width + j] = total;
            }
          }
        }
      }
    }
    offsets_[1] = count;
  }

  int bits_ = 0;
  int height_ = 1;
  int width_ = 1;
  std::array<I, 2> offsets_{};
  std::vector<Slot> slots_;
  std::vector<std::size_t> used_;
  std::vector<I> columns_;
  std::vector<T> sums_;  ///< Zero past the row's end.
};

}  // namespace amorpha::sparse
