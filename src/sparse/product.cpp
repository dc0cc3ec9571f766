// One pass: each chunk of rows is multiplied into a store of its own, and the stores are joined.

#include <amorpha/sparse/algebra.hpp>
#include <atomic>
#include <numeric>
#include <span>

#include "core/cpu_backend.hpp"
#include "sparse/complex_impl.hpp"
#include "sparse/repeated_row.hpp"
#include "sparse/row_product.hpp"
#include "sparse/row_store.hpp"

namespace amorpha::sparse {
namespace {

/// Each row goes through all the factors in turn, so no partial product is stored or sorted.
template <class T, class I>
RowStore<T, I> multiply_chunk(std::span<const Csr<T, I>> factors, Index begin, Index end,
                              Slabs& slabs, Index* lengths) {
  const Index area = Index{factors.front().height} * factors.back().width;
  RepeatedRow<T, I> repeated(factors[0], factors[1]);
  const bool may_repeat = factors.size() == 2 && repeated.takes_blocks();
  std::vector<RowProduct<T, I>> products(factors.size() - 1);
  std::vector<I> ranks;
  RowStore<T, I> store(slabs, area);
  typename RowStore<T, I>::Row last{};
  for (Index row = begin; row < end; ++row) {
    if (may_repeat && row > begin && repeated.repeats(row)) {
      const Index length = lengths[row] = lengths[row - 1];
      const I* before = std::exchange(last, store.append(length)).columns;
      repeated.write(row, before, length, last.columns, last.values);
      continue;
    }
    Csr<T, I> found = factors.front();
    for (std::size_t k = 0; k < products.size(); ++k) {
      products[k].compute(found, k == 0 ? row : 0, factors[k + 1]);
      found = products[k].result();
    }
    const Index length = lengths[row] = found.rows.length(0);
    if (std::ssize(ranks) < length + rank_padding) ranks.resize(length + rank_padding);
    find_ranks(found.rows.columns, length, ranks.data());
    last = store.append(length);
    for (Index k = 0; k < length; ++k) {
      const Index entry = ranks[k];
      last.columns[entry] = found.rows.columns[k];
      last.values[entry * area] = found.values[k * area];
      if (area > 1) std::copy_n(found.values + k * area, area, last.values + entry * area);
    }
  }
  return store;
}

template <class T, class I>
std::optional<Matrix> multiply_rows(Cpu backend, std::span<const Csr<T, I>> factors,
                                    Index most = std::numeric_limits<Index>::max()) {
  Index each = Index{1} << 18;  // A thread takes rows of about this many products at a time.
  for (const Csr<T, I>& factor : factors) {
    each = 1 + each / (1 + factor.rows.begin(factor.rows.count) / (factor.rows.count + 1));
  }
  each = std::max<Index>(each, 16);
  const Shape shape{factors.front().rows.count, factors.back().rows.width};
  Array<Index, 1> offsets(backend.exec, {shape.rows + 1});
  Slabs slabs(backend.exec);
  std::vector<RowStore<T, I>> chunks(static_cast<std::size_t>((shape.rows + each - 1) / each));
  std::atomic<Index> so_far = 0;
  for_each_vector_chunk(backend, shape.rows, each, [&](Index begin, Index end) {
    if (so_far > most) return;
    chunks[begin / each] = multiply_chunk(factors, begin, end, slabs, offsets.data());
    so_far += std::reduce(offsets.data() + begin, offsets.data() + end);
  });
  if (so_far > most) return std::nullopt;
  const Index entries = scan_lengths(backend, offsets);
  if (!fits<I>(entries)) return std::nullopt;

  const Shape block{factors.front().height, factors.back().width};
  const Index area = block.rows * block.columns;
  Array<I, 1> columns(backend.exec, {entries});
  Array<T, 1> values(backend.exec, {entries * area});
  for_each_chunk(backend, shape.rows, each, [&](Index begin, Index) {
    const RowStore<T, I> chunk = std::move(chunks[begin / each]);
    chunk.copy_to(columns.data() + offsets(begin), values.data() + offsets(begin) * area);
  });
  return Matrix(
      make_pattern(backend.exec, shape, converted<I>(backend, offsets.data(), shape.rows + 1),
                   std::move(columns)),
      block, std::move(values));
}

}  // namespace

std::optional<Matrix> multiply_matrices(Cpu backend, const Matrix& a, const Matrix& b) {
  return with_csr(a, [&]<class T, class I>(Csr<T, I> left) {
    return multiply_rows<T, I>(backend, std::array{left, csr_of_parts<T, I>(b)});
  });
}

std::optional<Matrix> multiply_three(Cpu backend, const Matrix& r, const Matrix& a, const Matrix& p,
                                     Index most, TriplePatterns& /*patterns*/) {
  const auto csr = csr_of<double, std::int32_t>;
  return multiply_rows<double, std::int32_t>(backend, std::array{csr(r), csr(a), csr(p)}, most);
}

Matrix multiply(const Executor& exec, const Matrix& a, const Matrix& b) {
  check_device(exec, a, "multiply");
  check_device(exec, b, "multiply");
  require(a.shape().columns == b.shape().rows, "multiply: the shapes ", shape_text(a.shape()),
          " and ", shape_text(b.shape()), " do not fit");
  const auto run = [&](const Matrix& left, const Matrix& right) {
    // A real factor acts on each part alike. The parts of a complex one meet real 2 × 2 blocks.
    std::optional<Matrix> blocks;
    if (left.is_complex()) blocks = as_right_factor(exec, right);
    return dispatch(exec, [&](auto backend) {
      return multiply_matrices(backend, left, blocks ? *blocks : right);
    });
  };
  return paired_if(a.is_complex() || b.is_complex(),
                   in_common_form(exec, a, b, a.block().columns == b.block().rows, run));
}

}  // namespace amorpha::sparse
