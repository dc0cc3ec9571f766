#pragma once

// Turns a row's triplets into its entries on the CPU. Duplicates are summed before the row is
// sorted, in the order that they come, so the bits are those of a plan.

#include "sparse/column_table.hpp"
#include "sparse/ranks.hpp"

namespace amorpha::sparse {

using Narrow = std::int32_t;

template <class T>
class RowMerger {
 public:
  /// Starts a row of at most this many triplets.
  void start(Index length) {
    if (!table_.reserve(static_cast<std::size_t>(length + rank_padding))) return;
    columns_.resize(table_.capacity());
    ranks_.resize(table_.capacity());
    sums_.resize(table_.capacity());
  }

  template <class Columns, class Values>
  void add(Columns columns, Values values, Index count) {
    table_.add(columns, values, count);
  }

  /// Writes the row with its columns distinct and rising, and gives their number.
  template <class Column>
  Index finish(Column* to_columns, T* to_values) {
    Narrow* distinct = columns_.data();
    Narrow* ranks = ranks_.data();
    T* sums = sums_.data();
    const Index count = table_.take([=](Index k, const auto& slot) {
      distinct[k] = slot.column;
      sums[k] = slot.sum;
    });
    find_ranks(distinct, count, ranks);
    for (Index k = 0; k < count; ++k) {
      const Narrow rank = ranks[k];
      to_columns[rank] = static_cast<Column>(distinct[k]);
      to_values[rank] = sums[k];
    }
    return count;
  }

 private:
  ColumnTable<T, Narrow> table_{-T{0}};
  std::vector<Narrow> columns_, ranks_;
  std::vector<T> sums_;
};

}  // namespace amorpha::sparse
