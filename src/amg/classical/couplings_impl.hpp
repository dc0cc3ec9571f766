#pragma once

// Which neighbours a node depends on. With a candidate v, all is measured in the matrix
// nᵢⱼ = aᵢⱼ vⱼ / (aᵢᵢ vᵢ), whose diagonal is 1 and whose rows nearly sum to 0.

#include <algorithm>
#include <amorpha/sparse/algebra.hpp>

#include "amg/blocks.hpp"

namespace amorpha::amg {

using Floats = sparse::Csr<float, Node>;

[[nodiscard]] inline Floats floats_of(const Matrix& a) { return sparse::csr_of<float, Node>(a); }

/// Work on a pair of rows skips longer ones, or a hub would take quadratic time.
inline constexpr Node longest_paired_row = 256;

struct Couplings {
  Matrix normalized;        ///< n in float32, with zeros on the diagonal.
  Array<double, 1> excess;  ///< The sums of n's rows; 1 on a row that is left out.
  Matrix strong;            ///< −nᵢⱼ where i depends on j.
};

template <class Backend>
struct CouplingKernels {
  /// Rows where the candidate is 0 are left out. With the `transpose`, which may be `a`, a strong
  /// coupling must also pass the evolution measure.
  static Couplings couplings(Backend backend, const Matrix& a, const Matrix* transpose,
                             const double* diagonal, const double* candidate, double threshold);
  /// Moves to the diagonal the entries that are tiny beside the largest of both their row and their
  /// column's row. Beside only one, a stiff island would lose its links to the soft rest.
  static Matrix sparsified(Backend backend, Matrix a, float share);
};

namespace depending {

/// The entries of which `keeps(node, entry)` holds, each times `factor`.
template <class T, class Backend, class Keeps>
Matrix selected(Backend backend, const Matrix& matrix, T factor, Keeps keeps) {
  const sparse::Csr<T, Node> a = sparse::csr_of<T, Node>(matrix);
  Array<Node, 1> offset_array(backend.exec, {a.rows.count + 1});
  Node* offsets = offset_array.data();
  for_each(backend, a.rows.count, [=] AMORPHA_HD(Index node) {
    Node count = 0;
    for (Node entry = a.rows.begin(node), end = a.rows.end(node); entry < end; ++entry) {
      count += static_cast<Node>(keeps(node, entry));
    }
    offsets[node] = count;
  });
  const Index entries = sparse::scan_lengths(backend, offset_array);
  Array<Node, 1> column_array(backend.exec, {entries});
  Array<T, 1> value_array(backend.exec, {entries});
  Node* columns = column_array.data();
  T* values = value_array.data();
  for_each(backend, a.rows.count, [=] AMORPHA_HD(Index node) {
    // An entry that is not kept is overwritten by the next, so no branch depends on it.
    Node entry = a.rows.begin(node);
    for (Node place = offsets[node], past = offsets[node + 1]; place < past; ++entry) {
      columns[place] = a.rows.columns[entry];
      values[place] = factor * a.values[entry];
      place += static_cast<Node>(keeps(node, entry));
    }
  });
  return {sparse::make_pattern(backend.exec, matrix.shape(), std::move(offset_array),
                               std::move(column_array)),
          {1, 1},
          std::move(value_array)};
}

/// What off_diagonal() can find for each row besides.
struct RowFacts {
  double* sums = nullptr;  ///< With 1 for the diagonal.
  float* pulls = nullptr;  ///< The largest of the negative numbers, without its sign.
};

/// leftᵢ aᵢⱼ rightⱼ in float32, and 0 on the diagonal.
template <class Backend>
Matrix off_diagonal(Backend backend, const Matrix& matrix, const double* left, const double* right,
                    RowFacts facts = {}) {
  Matrix result = unfilled<float>(backend.exec, matrix.pattern(), {1, 1});
  float* values = result.values<float>().data();
  const Blocks a = blocks_of(matrix);
  for_each(backend, a.rows.count, [=] AMORPHA_HD(Index node) {
    constexpr double largest = 1e15;  // Products of two fit float32.
    double sum = 1.0;
    double least = -1.0 / largest;
    const double factor = left[node];
    for (Node entry = a.rows.begin(node), end = a.rows.end(node); entry < end; ++entry) {
      const Node other = a.rows.columns[entry];
      double value = factor * a.values[entry] * right[other] * static_cast<int>(other != node);
      if (!(std::abs(value) <= largest)) [[unlikely]]
        value = value < 0.0 ? -largest : largest;
      sum += value;
      least = Least{}(least, value);
      values[entry] = static_cast<float>(value);
    }
    if (facts.sums == nullptr) return;
    facts.sums[node] = sum;
    facts.pulls[node] = static_cast<float>(-least);
  });
  return result;
}

AMORPHA_HD inline double size_of(const Blocks& a, Index entry) {
  double largest = std::abs(a.block(entry)[0]);
  for (Index k = 1; k < a.area(); ++k) largest = larger(largest, std::abs(a.block(entry)[k]));
  return largest;
}

/// The product of a row of `a` with a row of `b`.
AMORPHA_HD inline float dot_rows(const Floats& a, Index row, const Floats& b, Index other) {
  if (a.rows.length(row) > longest_paired_row || b.rows.length(other) > longest_paired_row)
    return 0;
  float sum = 0.0F;
  const Node a_end = a.rows.end(row);
  const Node b_end = b.rows.end(other);
  for (Node left = a.rows.begin(row), right = b.rows.begin(other); left < a_end && right < b_end;) {
    const Node left_column = a.rows.columns[left];
    const Node right_column = b.rows.columns[right];
    sum += a.values[left] * b.values[right] * static_cast<float>(left_column == right_column);
    left += static_cast<Node>(left_column <= right_column);
    right += static_cast<Node>(right_column <= left_column);
  }
  return sum;
}

/// The couplings that are also large after two Jacobi steps, in (1 − n/2)²: the evolution measure
/// (Olson, Schroder and Tuminaro, Numer. Linear Algebra Appl. 17, 713, 2010). It sees that positive
/// neighbours cancel a coupling, as across stretched elements.
template <class Backend>
Matrix lasting(Backend backend, const Matrix& strong, const Matrix& normalized,
               const Matrix& by_column) {
  constexpr float least_share = 0.4F;
  const Floats pulls = floats_of(strong);
  const Floats n = floats_of(normalized);
  const Floats columns = floats_of(by_column);
  Array<float, 1> margin_array(backend.exec, {strong.entries()});
  float* margins = margin_array.data();
  for_each(backend, n.rows.count, [=] AMORPHA_HD(Index node) {
    const Node begin = pulls.rows.begin(node);
    const Node end = pulls.rows.end(node);
    float most = 0.0F;
    for (Node entry = begin; entry < end; ++entry) {
      const float onward = dot_rows(n, node, columns, pulls.rows.columns[entry]);
      margins[entry] = Greatest{}(2.0F * pulls.values[entry] + onward, 0.0F);
      most = Greatest{}(most, margins[entry]);
    }
    for (Node entry = begin; entry < end; ++entry) margins[entry] -= least_share * most;
  });
  return selected(backend, strong, 1.0F,
                  [=] AMORPHA_HD(Index, Node entry) { return margins[entry] >= 0.0F; });
}

}  // namespace depending

template <class Backend>
Couplings CouplingKernels<Backend>::couplings(Backend backend, const Matrix& a,
                                              const Matrix* transpose, const double* diagonal,
                                              const double* candidate, double threshold) {
  Array<double, 1> factor_array(backend.exec, {nodes_of(a)});
  Array<double, 1> excess(backend.exec, {nodes_of(a)});
  double* factors = factor_array.data();
  for_each(backend, nodes_of(a), [=] AMORPHA_HD(Index node) {
    const double factor = 1.0 / (diagonal[node] * candidate[node]);
    factors[node] = std::isfinite(factor) ? factor : 0.0;
  });
  Array<float, 1> pull_array(backend.exec, {nodes_of(a)});
  float* pulls = pull_array.data();
  Matrix normalized =
      depending::off_diagonal(backend, a, factors, candidate, {excess.data(), pulls});
  const float* values = normalized.values<float>().data();
  const auto share = static_cast<float>(std::clamp(threshold, 1e-6, 1.0 - 1e-6));
  Matrix strong = depending::selected(
      backend, normalized, -1.0F,
      [=] AMORPHA_HD(Index node, Node entry) { return -values[entry] > share * pulls[node]; });
  if (transpose != nullptr) {
    strong = depending::lasting(backend, strong, normalized,
                                depending::off_diagonal(backend, *transpose, candidate, factors));
  }
  return {std::move(normalized), std::move(excess), std::move(strong)};
}

template <class Backend>
Matrix CouplingKernels<Backend>::sparsified(Backend backend, Matrix a, float share) {
  double* values = a.values().data();
  Array<double, 1> bar_array(backend.exec, {nodes_of(a)});
  double* bars = bar_array.data();
  const auto find_bar = [=] AMORPHA_HD(Blocks blocks, Index node) {
    double largest = 0.0;
    for (Node entry = blocks.rows.begin(node), end = blocks.rows.end(node); entry < end; ++entry) {
      const auto counts = static_cast<int>(blocks.rows.columns[entry] != node);
      largest = larger(largest, depending::size_of(blocks, entry) * counts);
    }
    bars[node] = share * largest;
  };
  for_each(backend, nodes_of(a), specialized(a, find_bar));
  const auto lump = [=] AMORPHA_HD(Blocks blocks, Index node) {
    const Index own = blocks.rows.find(node, node);
    if (own < 0) return;
    const double bar = bars[node];
    for (Node entry = blocks.rows.begin(node), end = blocks.rows.end(node); entry < end; ++entry) {
      const double least = Least{}(bar, bars[blocks.rows.columns[entry]]);
      const bool is_tiny = (depending::size_of(blocks, entry) < least) & (entry != own);
      for (Index k = 0; k < blocks.area(); ++k) {
        const double moved = values[entry * blocks.area() + k] * static_cast<int>(is_tiny);
        values[entry * blocks.area() + k] -= moved;
        values[own * blocks.area() + k] += moved;
      }
    }
  };
  for_each(backend, nodes_of(a), specialized(a, lump));
  if (a.has_blocks()) return sparse::prune(backend.exec, a);
  return depending::selected(backend, a, 1.0,
                             [=] AMORPHA_HD(Index, Node entry) { return values[entry] != 0.0; });
}

}  // namespace amorpha::amg
