#include "sparse/product_columns.cuh"

namespace amorpha::sparse {
namespace {

/// Adds the products of the listed rows that have `fewest` to `most` columns. The lanes take
/// different columns of one row of B, so they never meet.
template <class Threads, class T, class I>
__global__ void __launch_bounds__(Threads::block_size)
    add_products(Csr<T, I> a, Csr<T, I> b, RowList list, Index fewest, Index most, const I* offsets,
                 const I* all_columns, T* all_sums) {
  struct Scratch {
    T sums[Threads::most_columns];
    I columns[Threads::most_columns];
  };
  __shared__ Scratch scratches[Threads::per_block];
  if (Threads::in_grid() >= list.count) return;
  const Index row = list[Threads::in_grid()];
  const Index length = offsets[row + 1] - offsets[row];
  if (length < fewest || length > most) return;
  const Index area = Index{a.height} * b.width;
  const I* columns = all_columns + offsets[row];
  T* sums = all_sums + offsets[row] * area;
  const auto in_turn = [] {
    Threads::sync();
    return true;
  };

  if (area > 1 || a.width > 1 || length > Threads::most_columns) {
    for (Index k = Threads::rank(); k < length * area; k += Threads::size) sums[k] = 0;
    Threads::sync();
    const auto add = [&](Index left, Index right) {
      const Index place = lower_bound(columns, Index{0}, length, b.rows.columns[right]);
      add_product(a, left, b, right, sums + place * area);
    };
    for_each_product<Threads>(a.rows, b.rows, row, add, in_turn);
    return;
  }

  Scratch& scratch = scratches[Threads::in_block()];
  const auto count = static_cast<int>(length);
  for (int k = Threads::rank(); k < count; k += Threads::size) {
    scratch.sums[k] = 0;
    scratch.columns[k] = columns[k];
  }
  Threads::sync();
  const auto add = [&](Index left, Index right) {
    const T product = a.values[left] * b.values[right];
    scratch.sums[lower_bound(scratch.columns, 0, count, b.rows.columns[right])] += product;
  };
  for_each_product<Threads>(a.rows, b.rows, row, add, in_turn);
  for (int k = Threads::rank(); k < count; k += Threads::size) sums[k] = scratch.sums[k];
}

template <class Threads, class Kernel, class... Arguments>
void launch_teams(Cuda backend, Kernel kernel, Index teams, const Arguments&... arguments) {
  launch(backend, kernel, teams * Threads::size, Threads::block_size, arguments...);
}

/// `large` includes all rows that a small team cannot hold.
template <class T, class I>
void fill_values(Cuda backend, Csr<T, I> a, Csr<T, I> b, RowList large, Matrix& product) {
  const Rows<I> rows = csr_of<T, I>(product).rows;
  T* values = product.values<T>().data();
  constexpr Index few = SmallTeam::most_columns;
  launch_teams<SmallTeam>(backend, add_products<SmallTeam, T, I>, rows.count, a, b,
                          RowList{nullptr, rows.count}, Index{0}, few, rows.offsets, rows.columns,
                          values);
  launch_teams<LargeTeam>(backend, add_products<LargeTeam, T, I>, large.count, a, b, large, few + 1,
                          rows.width, rows.offsets, rows.columns, values);
}

template <class I>
RowList list_large_rows(Cuda backend, Rows<I> rows, Array<Index, 1>& storage) {
  storage = Array<Index, 1>(backend.exec, {rows.count + 1});
  Index* list = storage.data();
  for_each(backend, 1, [=] AMORPHA_HD(Index) { *list = 0; });
  for_each(backend, rows.count, [=] __device__(Index row) {
    if (rows.length(row) > SmallTeam::most_columns) append(list, row);
  });
  return {list + 1, fetch(backend.exec, list)};
}

/// Counts the listed rows' columns, and gives those with too many. `storage` backs that list.
template <class Threads, class I>
RowList count_by_hashing(Cuda backend, Rows<I> a, Rows<I> b, RowList list, Index* lengths,
                         Array<Index, 1>& storage) {
  if (list.count == 0) return list;
  storage = Array<Index, 1>(backend.exec, {list.count + 1});
  Index* overflow = storage.data();
  for_each(backend, 1, [=] AMORPHA_HD(Index) { *overflow = 0; });
  launch_teams<Threads>(backend, hash_columns<Threads, true, I>, list.count, a, b, list,
                        ColumnOutput<I>{lengths, nullptr, overflow});
  return {overflow + 1, fetch(backend.exec, overflow)};
}

template <class I>
void use_bitmaps(Cuda backend, Rows<I> a, Rows<I> b, RowList list, ColumnOutput<I> output) {
  if (list.count == 0) return;
  constexpr Index most_words = Index{1} << 25;
  const Index words = (b.width + 31) / 32;
  const Index blocks = std::clamp<Index>(most_words / words, 1, std::min<Index>(list.count, 1024));
  Array<unsigned, 1> bitmaps(backend.exec, {blocks * words});
  fill(backend, bitmaps, 0U);
  launch(backend, map_columns<I>, blocks * bitmap_block_size, bitmap_block_size, a, b, list,
         bitmaps.data(), words, output);
}

template <class T, class I>
std::optional<Matrix> multiply_rows(Cuda backend, Csr<T, I> a, Csr<T, I> b,
                                    Index most = std::numeric_limits<Index>::max()) {
  const Index rows = a.rows.count;
  Array<Index, 1> offsets(backend.exec, {rows + 1});
  Array<Index, 1> large_rows;
  Array<Index, 1> huge_rows;
  const RowList all{nullptr, rows};
  const RowList large =
      count_by_hashing<SmallTeam>(backend, a.rows, b.rows, all, offsets.data(), large_rows);
  const RowList huge =
      count_by_hashing<LargeTeam>(backend, a.rows, b.rows, large, offsets.data(), huge_rows);
  use_bitmaps<I>(backend, a.rows, b.rows, huge, {offsets.data(), nullptr, nullptr});
  const Index entries = scan_lengths(backend, offsets);
  if (entries > most || !fits<I>(entries)) return std::nullopt;

  Array<I, 1> columns(backend.exec, {entries});
  const ColumnOutput<I> output{offsets.data(), columns.data(), nullptr};
  launch_teams<SmallTeam>(backend, hash_columns<SmallTeam, false, I>, rows, a.rows, b.rows, all,
                          output);
  launch_teams<LargeTeam>(backend, hash_columns<LargeTeam, false, I>, large.count, a.rows, b.rows,
                          large, output);
  use_bitmaps(backend, a.rows, b.rows, huge, output);

  Matrix product(make_pattern(backend.exec, {rows, b.rows.width},
                              converted<I>(backend, offsets.data(), rows + 1), std::move(columns)),
                 {a.height, b.width}, Array<T, 1>(backend.exec, {entries * a.height * b.width}));
  fill_values(backend, a, b, large, product);
  return product;
}

}  // namespace

std::optional<Matrix> multiply_matrices(Cuda backend, const Matrix& a, const Matrix& b) {
  return with_csr(a, [&]<class T, class I>(Csr<T, I> left) {
    return multiply_rows(backend, left, csr_of_parts<T, I>(b));
  });
}

std::optional<Matrix> multiply_three(Cuda backend, const Matrix& r, const Matrix& a,
                                     const Matrix& p, Index most, TriplePatterns& patterns) {
  const auto multiply = [&](const Matrix& left, const Matrix& right, Index limit,
                            std::shared_ptr<const Pattern>& pattern) {
    const auto csr = csr_of<double, std::int32_t>;
    std::optional<Matrix> product;
    if (pattern == nullptr) {
      product = multiply_rows(backend, csr(left), csr(right), limit);
      if (product) pattern = product->pattern();
      return product;
    }
    product = unfilled<double>(backend.exec, pattern, {left.block().rows, right.block().columns});
    Array<Index, 1> storage;
    const RowList large = list_large_rows(backend, csr(*product).rows, storage);
    fill_values(backend, csr(left), csr(right), large, *product);
    return product;
  };
  const std::optional<Matrix> inner = multiply(a, p, 4 * most, patterns.inner);
  return inner ? multiply(r, *inner, most, patterns.outer) : std::nullopt;
}

}  // namespace amorpha::sparse
