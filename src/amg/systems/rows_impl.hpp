#pragma once

// The kernels of rows.hpp that read a matrix.

#include "amg/systems/rows.hpp"

namespace amorpha::amg {
namespace row_reading {

/// A square matrix with square blocks, by its numbers.
struct Numbers {
  Rows rows;
  const double* values;
  int side;
  int parts;

  [[nodiscard]] AMORPHA_HD Phase number(Index place) const {
    return {values[place * parts], parts == 2 ? values[place * parts + 1] : 0.0};
  }
  [[nodiscard]] AMORPHA_HD Phase at(Index row, Index column) const {
    const Index entry = side == 1 ? rows.find(row, column) : rows.find(row / side, column / side);
    if (entry < 0) return {0.0, 0.0};
    return number(side == 1 ? entry : (entry * side + row % side) * side + column % side);
  }
  /// Calls `visit(column, number)` along a row.
  template <class Visit>
  AMORPHA_HD void each(Index row, const Visit& visit) const {
    for (Index entry = rows.begin(row / side); entry < rows.end(row / side); ++entry) {
      for (int c = 0; c < side; ++c) {
        visit(Index{rows.columns[entry]} * side + c,
              number((entry * side + row % side) * side + c));
      }
    }
  }
};

[[nodiscard]] inline Numbers numbers_of(const Matrix& a) {
  const sparse::Shape shape = a.pattern()->shape;
  return {{shape.rows, shape.columns, a.offsets().data(), a.columns().data()},
          a.values().data(),
          static_cast<int>(a.block().rows),
          a.parts()};
}

AMORPHA_HD inline double size_of(Phase z) { return std::abs(z.real) + std::abs(z.imaginary); }

/// Σⱼ |aᵢⱼ| off the diagonal.
AMORPHA_HD inline double others_of(const Numbers& a, Index row) {
  double sum = 0.0;
  a.each(row, [&](Index column, Phase number) { sum += column == row ? 0.0 : size_of(number); });
  return sum;
}

AMORPHA_HD inline RowKind kind_of(Phase diagonal, int parts) {
  if (size_of(diagonal) < std::numeric_limits<double>::min()) return RowKind::zero_diagonal;
  return parts == 1 && diagonal.real < 0.0 ? RowKind::negative : RowKind::positive;
}

AMORPHA_HD inline Census census_of(RowKind kind, Phase diagonal) {
  Census one;
  for (std::size_t k = 0; k < one.counts.size(); ++k) {
    one.counts[k] = k == static_cast<std::size_t>(kind) ? 1 : 0;
  }
  one.imaginary = std::abs(diagonal.real) < 1e-3 * std::abs(diagonal.imaginary) ? 1 : 0;
  if (size_of(diagonal) > 0.0) one.sizes = {size_of(diagonal), size_of(diagonal)};
  return one;
}

/// One block on the diagonal for each node, whose values are still to be written.
template <class Backend>
Matrix block_diagonal(Backend backend, Index nodes, Index side, int parts) {
  Array<Node, 1> offset_array(backend.exec, {nodes + 1});
  Array<Node, 1> column_array(backend.exec, {nodes});
  Node* offsets = offset_array.data();
  Node* columns = column_array.data();
  for_each(backend, nodes + 1, [=] AMORPHA_HD(Index node) {
    offsets[node] = static_cast<Node>(node);
    if (node < nodes) columns[node] = static_cast<Node>(node);
  });
  return {sparse::make_pattern(backend.exec, {nodes, nodes}, std::move(offset_array),
                               std::move(column_array)),
          {side, side},
          sparse::Values(Array<double, 1>(backend.exec, {nodes * side * side * parts})),
          parts == 2};
}

}  // namespace row_reading

template <class Backend>
Census RowKernels<Backend>::diagonal_census(Backend backend, const Matrix& matrix) {
  const row_reading::Numbers a = row_reading::numbers_of(matrix);
  const auto count = [=] AMORPHA_HD(Index row) {
    const Phase diagonal = a.at(row, row);
    return row_reading::census_of(row_reading::kind_of(diagonal, a.parts), diagonal);
  };
  return reduce(backend, matrix.shape().rows, Census{}, count, Merge{});
}

template <class Backend>
Census RowKernels<Backend>::census(Backend backend, const Matrix& matrix, double negligible,
                                   RowKind* kinds) {
  const row_reading::Numbers a = row_reading::numbers_of(matrix);
  const auto count = [=] AMORPHA_HD(Index row) {
    const Phase diagonal = a.at(row, row);
    const double own = row_reading::size_of(diagonal);
    const double others = row_reading::others_of(a, row);
    RowKind kind = row_reading::kind_of(diagonal, a.parts);
    if (kind != RowKind::zero_diagonal && others <= 0x1p-53 * own) kind = RowKind::lone;
    if (own < negligible * others) kind = RowKind::zero_diagonal;
    if (own + others == 0.0) kind = RowKind::empty;
    if (!std::isfinite(own + others)) kind = RowKind::not_finite;
    kinds[row] = kind;
    return row_reading::census_of(kind, diagonal);
  };
  return reduce(backend, matrix.shape().rows, Census{}, count, Merge{});
}

template <class Backend>
Index RowKernels<Backend>::first_of_kind(Backend backend, const Array<RowKind, 1>& kinds,
                                         RowKind kind) {
  const RowKind* of_row = kinds.data();
  return find_first(backend, kinds.size(),
                    [=] AMORPHA_HD(Index row) { return of_row[row] == kind; });
}

template <class Backend>
bool RowKernels<Backend>::is_self_adjoint(Backend backend, const Matrix& matrix) {
  const row_reading::Numbers a = row_reading::numbers_of(matrix);
  const auto differs = [=] AMORPHA_HD(Index row) {
    using row_reading::size_of;
    const double own = size_of(a.at(row, row));
    bool found = false;
    a.each(row, [&](Index column, Phase number) {
      const Phase mirror = a.at(column, row);
      const double gap = size_of({number.real - mirror.real, number.imaginary + mirror.imaginary});
      if (gap == 0.0) return;
      found |= gap > 0x1p-50 * (size_of(number) + Least{}(own, size_of(a.at(column, column))));
    });
    return found;
  };
  return find_first(backend, matrix.shape().rows, differs) == matrix.shape().rows;
}

template <class Backend>
double RowKernels<Backend>::product_terms(Backend backend, const Matrix& a, const Matrix& b) {
  const Rows left = row_reading::numbers_of(a).rows;
  const Rows right = row_reading::numbers_of(b).rows;
  const auto terms = [=] AMORPHA_HD(Index row) {
    return static_cast<double>(left.length(row)) * right.length(row);
  };
  return reduce(backend, left.count, 0.0, terms, Sum{});
}

template <class Backend>
Matrix RowKernels<Backend>::filling(Backend backend, const Matrix& matrix, double value) {
  const row_reading::Numbers a = row_reading::numbers_of(matrix);
  Matrix result = row_reading::block_diagonal(backend, a.rows.count, a.side, 1);
  double* values = result.values().data();
  for_each(backend, matrix.shape().rows, [=] AMORPHA_HD(Index row) {
    const bool is_empty =
        row_reading::size_of(a.at(row, row)) == 0.0 && row_reading::others_of(a, row) == 0.0;
    for (int c = 0; c < a.side; ++c) {
      values[row * a.side + c] = is_empty && c == row % a.side ? value : 0.0;
    }
  });
  return result;
}

template <class Backend>
Matrix RowKernels<Backend>::diagonal(Backend backend, const Matrix& matrix, bool inverts,
                                     const RowKind* kinds, const Node* sources) {
  const row_reading::Numbers a = row_reading::numbers_of(matrix);
  Matrix result = row_reading::block_diagonal(backend, matrix.shape().rows, 1, a.parts);
  double* values = result.values().data();
  for_each(backend, matrix.shape().rows, [=] AMORPHA_HD(Index row) {
    Phase z = a.at(row, row);
    const double size = std::hypot(z.real, z.imaginary);
    if (inverts && size > 0.0) z = {z.real / size / size, -z.imaginary / size / size};
    if (kinds != nullptr && sources[row] >= 0 && kinds[sources[row]] == RowKind::lone) {
      z = {0.0, 0.0};
    }
    values[row * a.parts] = z.real;
    if (a.parts == 2) values[row * a.parts + 1] = z.imaginary;
  });
  return result;
}

template <class Backend>
void RowKernels<Backend>::write_scales(Backend backend, const Matrix& real_form, int parts,
                                       const Node* places, double* scales) {
  const row_reading::Numbers a = row_reading::numbers_of(real_form);
  for_each(backend, real_form.shape().rows / parts, [=] AMORPHA_HD(Index row) {
    const Index place = places == nullptr ? row : places[row];
    double size = 0.0;
    for (int k = 0; k < parts; ++k) size += std::abs(a.at(row * parts + k, row * parts).real);
    for (int k = 0; k < parts; ++k) scales[place * parts + k] = 1.0 / std::sqrt(size);
  });
}

}  // namespace amorpha::amg
