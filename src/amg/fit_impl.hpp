#pragma once

// The thin QR factorization of the candidates on each aggregate.

#include "amg/blocks.hpp"
#include "core/histogram.hpp"

namespace amorpha::amg {

/// Aggregates, and the nodes of each in rising order.
struct Groups {
  Array<Node, 1> of_node;
  Array<Node, 1> offsets;  ///< (aggregates + 1)
  Array<Node, 1> members;

  [[nodiscard]] Index count() const { return offsets.size() - 1; }
};

struct Tentative {
  Array<double, 2> q;  ///< (lines, k): each line's numbers in the columns of its aggregate.
  Array<double, 2> r;  ///< (aggregates × k, k)
};

/// A candidate adds a direction if more than this share of it is new. It is PyAMG's.
inline constexpr double rank_tolerance = 1e-10;

template <class Backend>
struct FitKernels {
  /// From the user's numbers, which it checks.
  static Aggregates checked(Backend backend, View<const Node, 1> aggregates);
  static Groups group(Backend backend, Aggregates aggregates);
  static Tentative fit(Backend backend, const Groups& groups, const Array<double, 2>& candidates,
                       int block_size, double tolerance);
  /// See elimination.hpp. The two sides' Q are the same for a symmetric matrix.
  static Array<double, 1> coarse_masses(Backend backend, const Groups& groups,
                                        const Array<double, 2>& left, const Array<double, 2>& right,
                                        const double* masses);
  /// Q as a sparse matrix, and back.
  static Matrix to_matrix(Backend backend, const Groups& groups, const Array<double, 2>& q,
                          int block_size);
  static Array<double, 2> from_matrix(Backend backend, const Matrix& matrix,
                                      Array<Node, 1>& aggregates);
};

namespace fitting {

/// The lines of one aggregate.
struct Lines {
  const Node* begin;
  const Node* end;
  int block_size;

  template <class Visit>
  AMORPHA_HD void each(const Visit& visit) const {
    for (const Node* node = begin; node < end; ++node) {
      for (int r = 0; r < block_size; ++r) visit(Index{*node} * block_size + r);
    }
  }
};

/// Gram–Schmidt, twice over so that the columns are orthogonal to rounding. `q` holds the
/// candidates at first, and `r` is this aggregate's k × k.
AMORPHA_HD inline void factorize(const Lines& lines, int k, double tolerance, double* q,
                                 double* r) {
  const auto dot = [&](int a, int b) {
    double sum = 0.0;
    lines.each([&](Index line) { sum += q[line * k + a] * q[line * k + b]; });
    return sum;
  };
  for (int j = 0; j < k; ++j) {
    // A power of two brings the column near 1 exactly, so that its squares neither overflow nor
    // vanish.
    double largest = 0.0;
    lines.each([&](Index line) { largest = larger(largest, std::abs(q[line * k + j])); });
    const int exponent = largest < 0x1p-1000 ? -1000 : Least{}(std::ilogb(largest), 1000);
    const double shrink = std::ldexp(1.0, -exponent);
    lines.each([&](Index line) { q[line * k + j] *= shrink; });

    const double whole = std::sqrt(dot(j, j));
    for (int i = 0; i < k; ++i) r[i * k + j] = 0.0;
    for (int turn = 0; turn < 2 * j; ++turn) {
      const int i = turn < j ? turn : turn - j;
      const double share = dot(i, j);
      lines.each([&](Index line) { q[line * k + j] -= share * q[line * k + i]; });
      r[i * k + j] += share / shrink;
    }
    const double rest = j == 0 ? whole : std::sqrt(dot(j, j));
    const bool is_new = rest > tolerance * whole;
    lines.each([&](Index line) { q[line * k + j] = is_new ? q[line * k + j] / rest : 0.0; });
    r[j * k + j] = is_new ? rest / shrink : 0.0;
  }
}

}  // namespace fitting

template <class Backend>
Aggregates FitKernels<Backend>::checked(Backend backend, View<const Node, 1> aggregates) {
  const Index nodes = aggregates.size();
  const Index most = Least{}(nodes + max_spare_aggregates, sparse::narrow_limit() - 1);
  const Index faulty = find_first(backend, nodes, [=] AMORPHA_HD(Index node) {
    return aggregates(node) < -1 || aggregates(node) > most;
  });
  if (faulty < nodes) {
    throw InvalidArgument(concat("fit_candidates: node ", faulty, " has the aggregate ",
                                 fetch(backend.exec, &aggregates(faulty)),
                                 ", but must have −1 for none, or 0 to ", most));
  }
  Aggregates result{Array<Node, 1>(backend.exec, {nodes})};
  Node* copy = result.of_node.data();
  const auto take = [=] AMORPHA_HD(Index node) {
    copy[node] = aggregates(node);
    return Range<Node>{copy[node], copy[node]};
  };
  result.count = Index{reduce(backend, nodes, Range<Node>{-1, -1}, take, Merge{}).high} + 1;
  return result;
}

template <class Backend>
Groups FitKernels<Backend>::group(Backend backend, Aggregates aggregates) {
  const Index count = aggregates.count;
  const Node* of_node = aggregates.of_node.data();
  Bins bins = sort_into_bins(
      backend, aggregates.of_node.size(), count,
      [=] AMORPHA_HD(Index node) -> Index { return of_node[node] < 0 ? count : of_node[node]; });
  return {std::move(aggregates.of_node), std::move(bins.starts), std::move(bins.items)};
}

template <class Backend>
Tentative FitKernels<Backend>::fit(Backend backend, const Groups& groups,
                                   const Array<double, 2>& candidates, int block_size,
                                   double tolerance) {
  const auto k = static_cast<int>(candidates.extent(1));
  Tentative result{Array<double, 2>(backend.exec, candidates.shape()),
                   Array<double, 2>(backend.exec, {groups.count() * k, k})};
  const Node* of_node = groups.of_node.data();
  const Node* offsets = groups.offsets.data();
  const Node* members = groups.members.data();
  const double* given = candidates.data();
  double* q = result.q.data();
  double* r = result.r.data();
  const Index area = Index{block_size} * k;
  for_each(backend, groups.of_node.size(), [=] AMORPHA_HD(Index node) {
    for (Index i = node * area; i < (node + 1) * area; ++i) q[i] = of_node[node] < 0 ? 0 : given[i];
  });
  const auto factorize = [=] AMORPHA_HD(Index aggregate) {
    const Node* begin = members + offsets[aggregate];
    const Node* end = members + offsets[aggregate + 1];
    if (area == 1) {
      fitting::factorize({begin, end, 1}, 1, tolerance, q, r + aggregate);
    } else {
      fitting::factorize({begin, end, block_size}, k, tolerance, q, r + aggregate * k * k);
    }
  };
  for_each(backend, groups.count(), factorize, 256);
  return result;
}

template <class Backend>
Array<double, 1> FitKernels<Backend>::coarse_masses(Backend backend, const Groups& groups,
                                                    const Array<double, 2>& left,
                                                    const Array<double, 2>& right,
                                                    const double* masses) {
  const Index k = right.extent(1);
  const auto block_size = static_cast<int>(right.extent(0) / groups.of_node.size());
  Array<double, 1> result(backend.exec, {groups.count() * k});
  const Node* offsets = groups.offsets.data();
  const Node* members = groups.members.data();
  const double* left_q = left.data();
  const double* right_q = right.data();
  double* coarse = result.data();
  for_each(backend, groups.count(), [=] AMORPHA_HD(Index aggregate) {
    const fitting::Lines lines{members + offsets[aggregate], members + offsets[aggregate + 1],
                               block_size};
    for (Index j = 0; j < k; ++j) {
      double mass = 0.0;
      lines.each(
          [&](Index i) { mass += std::abs(left_q[i * k + j] * right_q[i * k + j]) * masses[i]; });
      coarse[aggregate * k + j] = mass;
    }
  });
  return result;
}

template <class Backend>
Matrix FitKernels<Backend>::to_matrix(Backend backend, const Groups& groups,
                                      const Array<double, 2>& q, int block_size) {
  const Index nodes = groups.of_node.size();
  const Index area = block_size * q.extent(1);
  const Node* of_node = groups.of_node.data();
  Array<Node, 1> offset_array(backend.exec, {nodes + 1});
  Node* offsets = offset_array.data();
  for_each(backend, nodes, [=] AMORPHA_HD(Index node) { offsets[node] = of_node[node] >= 0; });
  const Index entries = sparse::scan_lengths(backend, offset_array);
  Array<Node, 1> column_array(backend.exec, {entries});
  Array<double, 1> value_array(backend.exec, {entries * area});
  Node* columns = column_array.data();
  double* values = value_array.data();
  const double* dense = q.data();
  for_each(backend, nodes, [=] AMORPHA_HD(Index node) {
    if (of_node[node] < 0) return;
    columns[offsets[node]] = of_node[node];
    for (Index i = 0; i < area; ++i) values[offsets[node] * area + i] = dense[node * area + i];
  });
  return {sparse::make_pattern(backend.exec, {nodes, groups.count()}, std::move(offset_array),
                               std::move(column_array)),
          {block_size, q.extent(1)},
          std::move(value_array)};
}

template <class Backend>
Array<double, 2> FitKernels<Backend>::from_matrix(Backend backend, const Matrix& matrix,
                                                  Array<Node, 1>& aggregates) {
  const Blocks q = blocks_of(matrix);
  const Index crowded = find_first(backend, q.rows.count,
                                   [=] AMORPHA_HD(Index node) { return q.rows.length(node) > 1; });
  require(crowded == q.rows.count, "smooth_prolongator: node ", crowded,
          " has several blocks in q, which must be as fit_candidates gives it");
  aggregates = Array<Node, 1>(backend.exec, {q.rows.count});
  Array<double, 2> result(backend.exec, {matrix.shape().rows, q.width});
  Node* of_node = aggregates.data();
  double* dense = result.data();
  for_each(backend, q.rows.count, [=] AMORPHA_HD(Index node) {
    const bool is_empty = q.rows.length(node) == 0;
    of_node[node] = is_empty ? -1 : q.rows.columns[q.rows.begin(node)];
    for (Index i = 0; i < q.area(); ++i) {
      dense[node * q.area() + i] = is_empty ? 0.0 : q.block(q.rows.begin(node))[i];
    }
  });
  return result;
}

}  // namespace amorpha::amg
