#pragma once

// Sums one row's terms by column on the CPU, in a hash table as large as the row needs, where a
// dense one would be as large as the matrix is wide.

#include <bit>
#include <utility>
#include <vector>

#include "sparse/product.hpp"

namespace amorpha::sparse {

template <class T, class I>
class ColumnTable {
 public:
  struct Slot {
    I column = -1;
    I place = 0;  ///< For the caller to use.
    T sum = 0;
  };

  /// Sums start from `zero`. Only −0 leaves every first term as it is.
  explicit ColumnTable(T zero = 0) : free_{.sum = zero} {}

  /// Makes room in an empty table. False if it had enough.
  bool reserve(std::size_t columns) {
    if (columns <= used_.size()) return false;
    // A sparse table seldom needs a second probe, which the processor would mispredict.
    bits_ = static_cast<int>(std::bit_width(std::max<std::size_t>(4 * columns, 512)));
    slots_.assign(std::size_t{1} << bits_, free_);
    used_.resize(2 * columns);
    return true;
  }

  [[nodiscard]] std::size_t capacity() const { return used_.size(); }

  /// The sums stay in the table, so that no address waits for a load from it.
  template <class Columns, class Terms>
  void add(Columns columns, Terms terms, Index count) {
    Slot* const slots = slots_.data();
    Slot** used = used_.data() + size_;
    const int bits = bits_;
    for (Index k = 0; k < count; ++k) {
      const I column = columns[k];
      Slot* slot = find(slots, bits, column);
      const bool is_new = slot->column < 0;
      slot->sum += terms[k];
      slot->column = column;
      *used = slot;
      used += is_new ? 1 : 0;
    }
    size_ = used - used_.data();
  }

  /// The slot that holds a column, or the free one that claim() is to take for it.
  [[nodiscard]] Slot* find(I column) { return find(slots_.data(), bits_, column); }

  /// A slot's place counts the columns that came before it.
  void claim(Slot* slot, I column) {
    *slot = {column, static_cast<I>(size_)};
    used_[size_++] = slot;
  }

  /// Empties the table, calling `visit(k, slot)` in the order that the columns turned up.
  template <class Visit>
  Index take(const Visit& visit) {
    const Slot free = free_;
    Slot* const* used = used_.data();
    const Index count = std::exchange(size_, 0);
    for (Index k = 0; k < count; ++k) visit(k, std::exchange(*used[k], free));
    return count;
  }

 private:
  static Slot* find(Slot* slots, int bits, I column) {
    std::size_t slot = first_slot(column, bits);
    // Above 0 only if the slot is taken, and by another column.
    while ((slots[slot].column ^ column) > 0) [[unlikely]] {
      slot = (slot + 1) & ((std::size_t{1} << bits) - 1);
    }
    return slots + slot;
  }

  Slot free_;
  int bits_ = 0;
  Index size_ = 0;
  std::vector<Slot> slots_;
  std::vector<Slot*> used_;
};

}  // namespace amorpha::sparse
