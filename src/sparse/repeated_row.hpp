#pragma once

// On a structured mesh, most rows of A B have the terms of the row before, some columns further on.
// Each term then goes to the same place in its row, and nothing needs to be hashed or sorted.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "sparse/csr.hpp"

namespace amorpha::sparse {

/// For the CPU. It must see consecutive rows.
template <class T, class I>
class RepeatedRow {
 public:
  RepeatedRow(const Csr<T, I>& a, const Csr<T, I>& b) : a_(a), b_(b) {}

  /// It takes real numbers, and the 1 × 2 and 2 × 2 blocks that complex ones become.
  [[nodiscard]] bool takes_blocks() const {
    return a_.height == 1 && a_.width == b_.width && b_.width <= 2;
  }

  /// Whether a row after the first repeats the one before, and has terms.
  bool repeats(Index row) {
    const bool result = find_shift(row);
    if (!result) places_.clear();
    return result;
  }

  /// Writes such a row, given the sorted columns of the one before.
  void write(Index row, const I* columns_before, Index length, I* columns, T* values) {
    const I shift = shift_;
    for (Index k = 0; k < length; ++k) columns[k] = columns_before[k] + shift;
    if (places_.empty()) find_places(row, columns, length);
    // The sums are taken in the cache, as the row's own memory is fresh.
    sums_.assign(length * b_.width, T{0});
    if (b_.width == 1) {
      add_terms<1>(row);
    } else {
      add_terms<2>(row);
    }
    std::ranges::copy(sums_, values);
  }

 private:
  /// Sixteen bytes of columns.
  using Lanes [[gnu::vector_size(16)]] = I;
  static constexpr Index lanes = sizeof(Lanes) / sizeof(I);

  bool find_shift(Index row) {
    const Rows<I> a = a_.rows;
    const Rows<I> b = b_.rows;
    const Index count = a.length(row);
    if (count == 0 || count != a.length(row - 1)) return false;
    const I* inner = a.columns + a.begin(row);
    const I* inner_before = inner - count;
    if (inner[count - 1] - inner[0] != inner_before[count - 1] - inner_before[0]) return false;
    if (b.length(inner[0]) == 0 || b.length(inner_before[0]) == 0) return false;
    const I shift = b.columns[b.begin(inner[0])] - b.columns[b.begin(inner_before[0])];
    for (Index k = 0; k < count; ++k) {
      const Index length = b.length(inner[k]);
      if (length != b.length(inner_before[k]) ||
          !is_shifted(b.columns + b.begin(inner[k]), b.columns + b.begin(inner_before[k]), length,
                      shift)) {
        return false;
      }
    }
    shift_ = shift;
    return true;
  }

  static bool is_shifted(const I* columns, const I* before, Index length, I shift) {
    if (length < lanes) {
      return std::equal(columns, columns + length, before,
                        [=](I x, I y) { return x - y == shift; });
    }
    Lanes misfits{};
    for (Index k = 0; k < length; k += lanes) {
      const Index first = std::min(k, length - lanes);  // The last load overlaps the one before.
      Lanes x;
      Lanes y;
      std::memcpy(&x, columns + first, sizeof x);
      std::memcpy(&y, before + first, sizeof y);
      misfits |= (x - y) ^ shift;
    }
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(misfits);
    return (halves[0] | halves[1]) == 0;
  }

  /// In the order of add_product.
  template <int Parts>
  void add_terms(Index row) {
    const Rows<I> a = a_.rows;
    const Rows<I> b = b_.rows;
    const I* place = places_.data();
    T* sums = sums_.data();
    for (Index left = a.begin(row), a_end = a.end(row); left < a_end; ++left) {
      std::array<T, Parts> factor;
      for (int k = 0; k < Parts; ++k) factor[k] = a_.values[left * Parts + k];
      const I inner = a.columns[left];
      const T* block = b_.values + Index{b.begin(inner)} * Parts * Parts;
      for (const I* past = place + b.length(inner); place < past; ++place, block += Parts * Parts) {
        T* sum = sums + Index{*place} * Parts;
        for (int j = 0; j < Parts; ++j) {
          T total = sum[j];
          for (int k = 0; k < Parts; ++k) total += factor[k] * block[k * Parts + j];
          sum[j] = total;
        }
      }
    }
  }

  void find_places(Index row, const I* columns, Index length) {
    for (Index left = a_.rows.begin(row); left < a_.rows.end(row); ++left) {
      const I inner = a_.rows.columns[left];
      I place = 0;
      for (Index right = b_.rows.begin(inner); right < b_.rows.end(inner); ++right) {
        place = lower_bound(columns, place, static_cast<I>(length), b_.rows.columns[right]);
        places_.push_back(place);
      }
    }
  }

  Csr<T, I> a_;
  Csr<T, I> b_;
  I shift_ = 0;
  std::vector<I> places_;  ///< Of each term in its row; empty until a row repeats.
  std::vector<T> sums_;
};

}  // namespace amorpha::sparse
