// One pass: each chunk of rows is multiplied into a buffer of its own, and the buffers are joined.

#include "sparse/product.hpp"

#include <amorpha/sparse/algebra.hpp>
#include <bit>

#include "core/cpu_backend.hpp"
#include "sparse/ranks.hpp"

namespace amorpha::sparse {
namespace {

/// Numbers the columns of one row of the product as they turn up, through a hash table. It is as
/// large as the row needs, where a dense one would be as large as the matrix is wide.
template <class I>
class ColumnTable {
 public:
  /// Empties the table, and makes room for so many columns.
  void prepare(Index most) {
    for (Index k = 0; k < count_; ++k) slots_[used_[k]] = {};
    count_ = 0;
    if (const auto room = static_cast<std::size_t>(most + rank_padding); room > columns_.size()) {
      // A sparse table seldom needs a second probe, which the processor would mispredict.
      bits_ = static_cast<int>(std::bit_width(std::max<std::size_t>(2 * room, 1024)));
      slots_.assign(std::size_t{1} << bits_, {});
      columns_.resize(2 * room);
      used_.resize(2 * room);
    }
  }

  /// Calls `run` with a function that gives a column's number, and enters it if it is new.
  template <class Run>
  void with_numbering(const Run& run) {
    Slot* const slots = slots_.data();
    std::size_t* const used = used_.data();
    I* const columns = columns_.data();
    const std::size_t mask = slots_.size() - 1;
    const int bits = bits_;
    auto count = static_cast<I>(count_);
    run([&](I column) {
      std::size_t slot = first_slot(column, bits);
      // Above 0 only if the slot is taken, and by another column.
      while ((slots[slot].column ^ column) > 0) slot = (slot + 1) & mask;
      const I number = std::min(slots[slot].number, count);
      slots[slot] = {column, number};
      used[count] = slot;
      columns[count] = column;
      count += number == count ? 1 : 0;
      return number;
    });
    count_ = count;
  }

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] const I* columns() const { return columns_.data(); }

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

template <int Height, int Inner, int Width, class T, class I, class Number>
void add_products_as(Csr<T, I> a, Csr<T, I> b, Index row, const Number& number_of, T* sums) {
  if constexpr (Height > 0) {
    a.height = Height;
    a.width = b.height = Inner;
    b.width = Width;
  }
  for (I left = a.rows.begin(row), a_end = a.rows.end(row); left < a_end; ++left) {
    const I inner = a.rows.columns[left];
    for (I right = b.rows.begin(inner), b_end = b.rows.end(inner); right < b_end; ++right) {
      T* __restrict sum = sums + Index{number_of(b.rows.columns[right])} * a.height * b.width;
      if constexpr (Width > 1) {  // Whole lines of the block at a time, in add_product's order.
        for (int i = 0; i < Height; ++i) {
          std::array<T, Width> line;
          std::copy_n(sum + i * Width, Width, line.begin());
          for (int k = 0; k < Inner; ++k) {
            const T factor = a.block(left)[i * Inner + k];
            for (int j = 0; j < Width; ++j) line[j] += factor * b.block(right)[k * Width + j];
          }
          std::copy_n(line.begin(), Width, sum + i * Width);
        }
      } else {
        add_product(a, left, b, right, sum);
      }
    }
  }
}

/// Adds a row's products to the blocks of `sums` that the table gives their columns.
template <class T, class I>
void add_products(const Csr<T, I>& a, const Csr<T, I>& b, Index row, ColumnTable<I>& table,
                  T* sums) {
  const auto is = [&](int height, int inner, int width) {
    return a.height == height && a.width == inner && b.width == width;
  };
  table.with_numbering([&](const auto& number_of) {
    if (is(1, 1, 1)) return add_products_as<1, 1, 1>(a, b, row, number_of, sums);
    // The Galerkin products of elasticity in space.
    if constexpr (std::is_same_v<Csr<T, I>, Csr<double, std::int32_t>>) {
      if (is(3, 3, 6)) return add_products_as<3, 3, 6>(a, b, row, number_of, sums);
      if (is(6, 3, 6)) return add_products_as<6, 3, 6>(a, b, row, number_of, sums);
      if (is(6, 6, 6)) return add_products_as<6, 6, 6>(a, b, row, number_of, sums);
    }
    add_products_as<0, 0, 0>(a, b, row, number_of, sums);
  });
}

/// Rows of about this many products go to a thread at a time.
template <class T, class I>
Index rows_per_chunk(const Csr<T, I>& a, const Csr<T, I>& b) {
  const auto mean_length = [](const Rows<I>& rows) { return rows.begin(rows.count) / (rows.count + 1) + 1; };
  return 1 + (Index{1} << 17) / mean_length(a.rows) / mean_length(b.rows);
}

template <class T, class I>
struct Chunk {
  std::vector<I> columns;
  std::vector<T> values;
};

template <class T, class I>
Chunk<T, I> multiply_chunk(Csr<T, I> a, Csr<T, I> b, Index begin, Index end, Index* lengths) {
  const Index area = Index{a.height} * b.width;
  ColumnTable<I> table;
  std::vector<T> sums;  // Zero between rows.
  std::vector<I> ranks;
  Chunk<T, I> chunk;
  Index size = 0;
  for (Index row = begin; row < end; ++row) {
    Index most = 0;
    for (I left = a.rows.begin(row); left < a.rows.end(row); ++left) {
      most += b.rows.length(a.rows.columns[left]);
    }
    most = std::min(most, b.rows.width);
    if (std::ssize(ranks) < most + rank_padding) {
      ranks.resize(most + rank_padding);
      sums.resize(ranks.size() * area);
    }
    table.prepare(most);
    add_products(a, b, row, table, sums.data());
    const Index length = lengths[row] = table.count();
    if (std::ssize(chunk.columns) < size + length) {
      const Index expected = (size + length) * (end - begin) / (row - begin + 1);
      chunk.columns.resize(std::min(expected + expected / 8, 8 * (size + length)));
      chunk.values.resize(chunk.columns.size() * area);
    }
    find_ranks(table.columns(), length, ranks.data());
    for (Index k = 0; k < length; ++k) chunk.columns[size + ranks[k]] = table.columns()[k];
    for (Index k = 0; k < length; ++k) {
      T* to = chunk.values.data() + (size + ranks[k]) * area;
      to[0] = std::exchange(sums[k * area], T{0});
      for (Index part = 1; part < area; ++part) to[part] = std::exchange(sums[k * area + part], T{0});
    }
    size += length;
  }
  return chunk;
}

template <class T, class I>
std::optional<Matrix> multiply_rows(Cpu backend, Csr<T, I> a, Csr<T, I> b) {
  const Index rows = a.rows.count;
  const Index each = rows_per_chunk(a, b);
  Array<Index, 1> offsets(backend.exec, {rows + 1});
  std::vector<Chunk<T, I>> chunks(static_cast<std::size_t>((rows + each - 1) / each));
  for_each_vector_chunk(backend, rows, each, [&](Index begin, Index end) {
    chunks[begin / each] = multiply_chunk(a, b, begin, end, offsets.data());
  });
  const Index entries = scan_lengths(backend, offsets);
  if (!fits<I>(entries)) return std::nullopt;

  const Index area = Index{a.height} * b.width;
  Array<I, 1> columns(backend.exec, {entries});
  Array<T, 1> values(backend.exec, {entries * area});
  for_each_chunk(backend, rows, each, [&](Index begin, Index end) {
    const Chunk<T, I> chunk = std::move(chunks[begin / each]);
    const Index size = offsets(end) - offsets(begin);
    std::copy_n(chunk.columns.begin(), size, columns.data() + offsets(begin));
    std::copy_n(chunk.values.begin(), size * area, values.data() + offsets(begin) * area);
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

void refill_product(Cpu backend, const Matrix& a, const Matrix& b, Matrix& product) {
  const auto left = csr_of<double, std::int32_t>(a);
  const auto right = csr_of<double, std::int32_t>(b);
  const auto known = csr_of<double, std::int32_t>(product);
  double* values = product.values().data();
  const auto refill = [&](Index begin, Index end) {
    ColumnTable<std::int32_t> table;
    for (Index row = begin; row < end; ++row) {
      const std::int32_t* columns = known.rows.columns + known.rows.begin(row);
      table.prepare(known.rows.length(row));
      table.with_numbering([&](const auto& enter) { std::for_each_n(columns, known.rows.length(row), enter); });
      double* sums = values + known.rows.begin(row) * known.area();
      std::fill_n(sums, known.rows.length(row) * known.area(), 0.0);
      add_products(left, right, row, table, sums);
    }
  };
  for_each_vector_chunk(backend, known.rows.count, rows_per_chunk(left, right), refill);
}

Matrix multiply_on_pattern(const Executor& exec, const Matrix& a, const Matrix& b,
                           const std::shared_ptr<const Pattern>& pattern) {
  const Shape block{a.block().rows, b.block().columns};
  const Index entries = std::get<Array<std::int32_t, 1>>(pattern->columns).size();
  Matrix product(pattern, block, Array<double, 1>(exec, {entries * block.rows * block.columns}));
  dispatch(exec, [&](auto backend) { refill_product(backend, a, b, product); });
  return product;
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
