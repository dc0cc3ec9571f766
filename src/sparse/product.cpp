#include "sparse/product.hpp"

#include <amorpha/sparse/algebra.hpp>
#include <bit>
#include <span>

#include "core/cpu_backend.hpp"

namespace amorpha::sparse {
namespace {

constexpr Index rows_per_chunk = 512;

template <class I, class Visit>
void for_each_product(const Rows<I>& a, const Rows<I>& b, Index row, const Visit& visit) {
  for (I left = a.begin(row), a_end = a.end(row); left < a_end; ++left) {
    const I inner = a.columns[left];
    for (I right = b.begin(inner), b_end = b.end(inner); right < b_end; ++right) visit(left, right);
  }
}

/// The columns of one row of the product, in a hash table. It is as large as the row needs, where
/// a dense one would be as large as the matrix is wide.
template <class I>
class ColumnSet {
 public:
  struct Slot {
    I column = -1;
    I place = 0;
  };

  /// Gives the row's columns, unsorted.
  std::span<I> collect(const Rows<I>& a, const Rows<I>& b, Index row) {
    for (Index k = 0; k < count_; ++k) slots_[used_[k]] = {};
    Index most = 0;
    for (I left = a.begin(row); left < a.end(row); ++left) most += b.length(a.columns[left]);
    const auto room = static_cast<std::size_t>(std::min(most, b.width)) + 1;
    if (room > columns_.size()) {
      // A sparse table seldom needs a second probe, which the processor would mispredict.
      bits_ = static_cast<int>(std::bit_width(std::max<std::size_t>(room, 512)));
      slots_.assign(std::size_t{1} << bits_, {});
      columns_.resize(room);
      used_.resize(room);
    }
    Index count = 0;
    for_each_product(a, b, row, [&](I, I right) {
      const I column = b.columns[right];
      const std::size_t slot = slot_of(column);
      used_[count] = slot;
      columns_[count] = column;
      count += std::exchange(slots_[slot].column, column) < 0 ? 1 : 0;
    });
    count_ = count;
    return {columns_.data(), static_cast<std::size_t>(count)};
  }

  I& place_of(I column) { return slots_[slot_of(column)].place; }

 private:
  [[nodiscard]] std::size_t slot_of(I column) const {
    std::size_t slot = first_slot(column, bits_);
    // Above 0 only if the slot is taken, and by another column.
    while ((slots_[slot].column ^ column) > 0) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  int bits_ = 0;
  Index count_ = 0;
  std::vector<Slot> slots_;
  std::vector<I> columns_;
  std::vector<std::size_t> used_;
};

template <class T, class I>
std::optional<Matrix> multiply_rows(Cpu backend, Csr<T, I> a, Csr<T, I> b) {
  const Index rows = a.rows.count;
  Array<Index, 1> offsets(backend.exec, {rows + 1});
  for_each_chunk(backend, rows, rows_per_chunk, [&](Index begin, Index end) {
    ColumnSet<I> set;
    for (Index row = begin; row < end; ++row) {
      offsets(row) = std::ssize(set.collect(a.rows, b.rows, row));
    }
  });
  const Index entries = scan_lengths(backend, offsets);
  if (!fits<I>(entries)) return std::nullopt;

  const Index area = Index{a.height} * b.width;
  Array<I, 1> columns(backend.exec, {entries});
  Array<T, 1> values(backend.exec, {entries * area});
  for_each_chunk(backend, rows, rows_per_chunk, [&](Index begin, Index end) {
    ColumnSet<I> set;
    for (Index row = begin; row < end; ++row) {
      const std::span<I> found = set.collect(a.rows, b.rows, row);
      std::ranges::sort(found);
      std::ranges::copy(found, columns.data() + offsets(row));
      for (I place = 0; const I column : found) set.place_of(column) = place++;
      T* sums = values.data() + offsets(row) * area;
      std::fill_n(sums, std::ssize(found) * area, T{0});
      if (area == 1 && a.width == 1) {
        for_each_product(a.rows, b.rows, row, [&](I left, I right) {
          sums[set.place_of(b.rows.columns[right])] += a.values[left] * b.values[right];
        });
        continue;
      }
      for_each_product(a.rows, b.rows, row, [&](I left, I right) {
        add_product(a, left, b, right, sums + set.place_of(b.rows.columns[right]) * area);
      });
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
