#include "sparse/product.hpp"

#include <amorpha/sparse/algebra.hpp>
#include <bit>
#include <span>

#include "core/cpu_backend.hpp"
#include "sparse/ranks.hpp"

namespace amorpha::sparse {
namespace {

constexpr Index rows_per_chunk = 512;

/// Numbers the columns of one row of the product as they turn up, through a hash table. It is as
/// large as the row needs, where a dense one would be as large as the matrix is wide.
template <class I>
class ColumnSet {
 public:
  /// Empties the set, and makes room for a row.
  void prepare(const Rows<I>& a, const Rows<I>& b, Index row) {
    for (Index k = 0; k < count_; ++k) slots_[used_[k]] = {};
    Index most = 0;
    for (I left = a.begin(row); left < a.end(row); ++left) most += b.length(a.columns[left]);
    most = std::min(most, b.width);
    if (const auto room = static_cast<std::size_t>(most + rank_padding); room > columns_.size()) {
      // A sparse table seldom needs a second probe, which the processor would mispredict.
      bits_ = static_cast<int>(std::bit_width(std::max<std::size_t>(2 * room, 1024)));
      slots_.assign(std::size_t{1} << bits_, {});
      columns_.resize(2 * room);
      used_.resize(2 * room);
    }
  }

  /// Calls `visit(left, right, number of the column)` for each product, and gives the columns.
  template <class Visit>
  std::span<const I> collect(const Rows<I>& a, const Rows<I>& b, Index row, const Visit& visit) {
    Slot* const slots = slots_.data();
    const std::size_t mask = slots_.size() - 1;
    const int bits = bits_;
    I count = 0;
    for (I left = a.begin(row), a_end = a.end(row); left < a_end; ++left) {
      const I inner = a.columns[left];
      for (I right = b.begin(inner), b_end = b.end(inner); right < b_end; ++right) {
        const I column = b.columns[right];
        std::size_t slot = first_slot(column, bits);
        // Above 0 only if the slot is taken, and by another column.
        while ((slots[slot].column ^ column) > 0) slot = (slot + 1) & mask;
        const I number = std::min(slots[slot].number, count);
        slots[slot] = {column, number};
        used_[count] = slot;
        columns_[count] = column;
        count += number == count ? 1 : 0;
        visit(left, right, number);
      }
    }
    count_ = count;
    return {columns_.data(), static_cast<std::size_t>(count)};
  }

 private:
  struct Slot {
    I column = -1;
    I number = std::numeric_limits<I>::max();
  };

  int bits_ = 0;
  Index count_ = 0;
  std::vector<Slot> slots_;
  std::vector<I> columns_;
  std::vector<std::size_t> used_;
};

/// Writes the rows from `begin` to `end`, whose offsets are known.
template <bool HasBlocks, class T, class I>
void fill_rows(Csr<T, I> a, Csr<T, I> b, Index begin, Index end, const Index* offsets, I* columns,
               T* values) {
  if constexpr (!HasBlocks) a.height = a.width = b.height = b.width = 1;
  const Index area = Index{a.height} * b.width;
  ColumnSet<I> set;
  std::vector<T> sums;
  std::vector<I> ranks;
  for (Index row = begin; row < end; ++row) {
    const Index length = offsets[row + 1] - offsets[row];
    sums.assign(length * area, T{0});
    if (std::ssize(ranks) < length + rank_padding) ranks.resize(length + rank_padding);
    set.prepare(a.rows, b.rows, row);
    const auto found = set.collect(a.rows, b.rows, row, [&](I left, I right, I number) {
      add_product(a, left, b, right, sums.data() + number * area);
    });
    find_ranks(found.data(), length, ranks.data());
    for (Index k = 0; k < length; ++k) {
      const Index entry = offsets[row] + ranks[k];
      columns[entry] = found[k];
      for (Index part = 0; part < area; ++part) values[entry * area + part] = sums[k * area + part];
    }
  }
}

template <class T, class I>
std::optional<Matrix> multiply_rows(Cpu backend, Csr<T, I> a, Csr<T, I> b) {
  const Index rows = a.rows.count;
  Array<Index, 1> offsets(backend.exec, {rows + 1});
  for_each_chunk(backend, rows, rows_per_chunk, [&](Index begin, Index end) {
    ColumnSet<I> set;
    for (Index row = begin; row < end; ++row) {
      set.prepare(a.rows, b.rows, row);
      offsets(row) = std::ssize(set.collect(a.rows, b.rows, row, [](I, I, I) {}));
    }
  });
  const Index entries = scan_lengths(backend, offsets);
  if (!fits<I>(entries)) return std::nullopt;

  const Index area = Index{a.height} * b.width;
  Array<I, 1> columns(backend.exec, {entries});
  Array<T, 1> values(backend.exec, {entries * area});
  for_each_vector_chunk(backend, rows, rows_per_chunk, [&](Index begin, Index end) {
    if (area > 1 || a.width > 1) {
      fill_rows<true>(a, b, begin, end, offsets.data(), columns.data(), values.data());
    } else {
      fill_rows<false>(a, b, begin, end, offsets.data(), columns.data(), values.data());
    }
  });
  return Matrix(make_pattern(backend.exec, {rows, b.rows.width},
                             converted<I>(backend, offsets.data(), rows + 1), std::move(columns)),
                {a.height, b.width}, std::move(values));
}

}  // namespace

std::optional<Matrix> multiply_matrices(Cpu backend, const Matrix& a, const Matrix& b) {
  return with_csr(a, [&]<class T, class I>(Csr<T, I> left) {
    return multiply_rows(backend, left, csr_of<T, I>(b));
  });
}

Matrix multiply(const Executor& exec, const Matrix& a, const Matrix& b) {
  check_device(exec, a, "multiply");
  check_device(exec, b, "multiply");
  require(a.shape().columns == b.shape().rows, "multiply: the shapes ", shape_text(a.shape()),
          " and ", shape_text(b.shape()), " do not fit");
  const auto run = [&](const Matrix& left, const Matrix& right) {
    return dispatch(exec, [&](auto backend) { return multiply_matrices(backend, left, right); });
  };
  return in_common_form(exec, a, b, a.block().columns == b.block().rows, run);
}

}  // namespace amorpha::sparse
