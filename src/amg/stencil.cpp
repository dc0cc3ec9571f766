#include "amg/stencil.hpp"

#include <algorithm>
#include <span>

#include "amg/column_sums.hpp"
#include "core/cpu_backend.hpp"

namespace amorpha::amg {
namespace {

constexpr Index tile_rows = 128;
constexpr Index tiles_per_chunk = 32;
constexpr std::size_t most_diagonals = 32;

/// A set of diagonals, which stops growing at one too many.
struct DiagonalSet {
  std::array<Node, most_diagonals + 1> offsets{};
  std::size_t count = 0;

  [[nodiscard]] bool overflows() const { return count > most_diagonals; }

  void insert(Node offset) {
    Node* const end = offsets.data() + count;
    if (!overflows() && std::find(offsets.data(), end, offset) == end) offsets[count++] = offset;
  }
};

/// Whether a row is the one before it, moved one column on.
bool repeats_last_row(const Rows& rows, Index row) {
  const Index length = rows.length(row);
  if (row == 0 || rows.length(row - 1) != length) return false;
  const Node* columns = rows.columns + rows.begin(row);
  Node differences = 0;
  for (Index k = 0; k < length; ++k) differences |= columns[k] - columns[k - length] - 1;
  return differences == 0;
}

/// Empty if there are too many.
std::vector<Node> diagonals_of(Cpu backend, Rows rows) {
  constexpr Index chunk = Index{1} << 16;
  std::vector<DiagonalSet> parts(static_cast<std::size_t>((rows.count + chunk - 1) / chunk));
  for_each_chunk(backend, rows.count, chunk, [&](Index begin, Index end) {
    DiagonalSet& part = parts[static_cast<std::size_t>(begin / chunk)];
    for (Index row = begin; row < end && !part.overflows(); ++row) {
      if (repeats_last_row(rows, row)) continue;
      for (Node entry = rows.begin(row); entry < rows.end(row); ++entry) {
        part.insert(rows.columns[entry] - static_cast<Node>(row));
      }
    }
  });
  DiagonalSet all;
  for (const DiagonalSet& part : parts) {
    for (std::size_t k = 0; k < part.count; ++k) all.insert(part.offsets[k]);
  }
  if (all.overflows()) return {};
  std::vector<Node> offsets(all.offsets.data(), all.offsets.data() + all.count);
  std::ranges::sort(offsets);
  return offsets;
}

/// Calls `visit(first, size)` for the rows of each tile.
template <class Visit>
void for_each_tile(const Executor& exec, Index rows, const Visit& visit) {
  for_each_vector_chunk(Cpu{exec}, rows, tiles_per_chunk * tile_rows, [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += tile_rows) {
      visit(first, std::min(tile_rows, end - first));
    }
  });
}

template <class T>
Buffer tiles_for(const Executor& exec, Index rows, std::size_t diagonals) {
  const auto padded = static_cast<std::size_t>((rows + tile_rows - 1) / tile_rows * tile_rows);
  return {exec, padded * diagonals * sizeof(T)};
}

}  // namespace

Stencil::Stencil(const Executor& exec, const Matrix& a) : rows_(a.shape().rows) {
  if (exec.is_cuda() || a.has_blocks()) return;
  const Blocks csr = blocks_of(a);
  std::vector<Node> found = diagonals_of(Cpu{exec}, csr.rows);
  // With more zeros, it would be larger than the matrix with its columns.
  if (found.empty() || 2 * std::ssize(found) * rows_ > 3 * a.entries()) return;
  offsets_ = std::move(found);
  values_ = tiles_for<double>(exec, rows_, offsets_.size());
  for_each_tile(exec, rows_, [&](Index first, Index size) {
    auto* to = tile_at<double>(first);
    std::fill_n(to, tile_rows * std::ssize(offsets_), 0.0);
    const Node* offsets = offsets_.data();
    for (Index row = first; row < first + size; ++row) {
      Index diagonal = 0;
      for (Node entry = csr.rows.begin(row); entry < csr.rows.end(row); ++entry, ++diagonal) {
        while (row + offsets[diagonal] < csr.rows.columns[entry]) ++diagonal;
        to[diagonal * tile_rows + row - first] = csr.values[entry];
      }
    }
  });
}

template <class T>
Stencil Stencil::scaled_to(const Executor& exec, const double* factors) const {
  Stencil result;
  result.rows_ = rows_;
  result.offsets_ = offsets_;
  result.values_ = tiles_for<T>(exec, rows_, offsets_.size());
  for_each_tile(exec, rows_, [&](Index first, Index size) {
    const double* from = tile_at<double>(first);
    T* to = result.tile_at<T>(first);
    for (Index start = 0; start < tile_rows * std::ssize(offsets_); start += tile_rows) {
      for (Index k = 0; k < size; ++k) {
        to[start + k] = static_cast<T>(factors[first + k] * from[start + k]);
      }
    }
  });
  return result;
}

Stencil Stencil::scaled(const Executor& exec, const double* factors,
                        sparse::Precision precision) const {
  return precision == sparse::Precision::float32 ? scaled_to<float>(exec, factors)
                                                 : scaled_to<double>(exec, factors);
}

template <int Width, class T>
void Stencil::combine_panel(const Executor& exec, const T* x, Combination<T> combination,
                            T* out) const {
  for_each_tile(exec, rows_, [&](Index first, Index size) {
    const Combination<T> local = combination;
    const std::span<const Node> offsets = offsets_;
    const T* values = tile_at<T>(first);
    const auto multiply = [&, x, out](const auto column_of) {
      for (Index k = 0; k < size; ++k) {
        ColumnSums<Width, T> sums;
        for (std::size_t diagonal = 0; diagonal < offsets.size(); ++diagonal) {
          sums.add(values[diagonal * tile_rows + k],
                   x + column_of(first + k + offsets[diagonal]) * Width);
        }
        sums.finish(local, x, (first + k) * Width, out);
      }
    };
    // An entry outside the matrix is 0, so any column will do for it.
    if (first + offsets.front() >= 0 && first + size + offsets.back() <= rows_) {
      multiply([](Index column) { return column; });
    } else {
      multiply([last = rows_ - 1](Index column) { return std::clamp<Index>(column, 0, last); });
    }
  });
}

template <class T>
void Stencil::combine(const Executor& exec, const T* x, Combination<T> combination, T* out,
                      int width) const {
  if (width > 1) {
    return with_width(width, [&]<int Width>(std::integral_constant<int, Width>) {
      combine_panel<Width>(exec, x, combination, out);
    });
  }
  for_each_tile(exec, rows_, [&](Index first, Index size) {
    std::array<T, tile_rows> sums{};
    const T* values = tile_at<T>(first);
    for (const Node offset : offsets_) {
      const Index column = first + offset;
      const Index past = std::min(size, rows_ - column);
      for (Index k = std::max<Index>(0, -column); k < past; ++k) {
        sums[k] += values[k] * x[column + k];
      }
      values += tile_rows;
    }
    const Combination<T> local = combination;
    for (Index k = 0; k < size; ++k) out[first + k] = local(first + k, sums[k], x);
  });
}

template void Stencil::combine(const Executor&, const float*, Combination<float>, float*,
                               int) const;
template void Stencil::combine(const Executor&, const double*, Combination<double>, double*,
                               int) const;

}  // namespace amorpha::amg
