#pragma once

// The graph of a level is a float32 matrix of couplings between nodes: positive where strong,
// negative where weak, and zero on the diagonal or where an anchored node has only weak ones. It
// shares the pattern of a symmetric matrix.

#include "amg/diagonal_impl.hpp"

namespace amorpha::amg {

template <class Backend>
struct StrengthKernels {
  static Matrix graph(Backend backend, const Matrix& a, const double* scales, Scaling scaling,
                      bool is_symmetric, double threshold);
  /// The strong couplings alone.
  static Matrix without_weak(Backend backend, Matrix graph);
  /// From any float64 matrix without blocks: each nonzero off the diagonal is strong, both ways.
  static Matrix undirected(Backend backend, const Matrix& connections);
};

namespace coupling {

/// Keeps a sum of two, and a product of two square roots, within float32.
AMORPHA_HD inline float narrowed(double size) { return static_cast<float>(Least{}(size, 1e36)); }

inline Matrix plus_transpose(const Executor& exec, const Matrix& graph) {
  Matrix sum = sparse::add(exec, graph, sparse::transpose(exec, graph));
  require(!sum.has_wide_indices(), "multigrid: the matrix and its transpose have ", sum.entries(),
          " entries together, but the limit is ", sparse::narrow_limit());
  return sum;
}

template <class Backend>
Matrix couplings(Backend backend, const Matrix& matrix, const double* scales, Scaling scaling) {
  Matrix result = unfilled<float>(backend.exec, matrix.pattern(), {1, 1});
  float* sizes = result.values<float>().data();
  const auto measure = [=] AMORPHA_HD(Blocks a, Index node, Index entry) {
    const Index other = a.rows.columns[entry];
    double value = 0.0;
    double squares = 0.0;
    for (int r = 0; r < a.height; ++r) {
      const double own = scales[node * a.height + r];
      for (int c = 0; c < a.width; ++c) {
        const double theirs = scales[other * a.width + c];
        value = a.block(entry)[r * a.width + c] *
                (raised(own, row_power(scaling)) * raised(theirs, column_power(scaling)));
        squares += value * value;
      }
    }
    const double size = a.area() == 1 ? std::abs(value) : std::sqrt(squares);
    sizes[entry] = other == node ? 0.0F : narrowed(size);
  };
  for_each_entry(backend, matrix, specialized(matrix, measure));
  return result;
}

/// The geometric mean of a coupling and its mirror image, which no scaling changes. Transport
/// couples one way only, so a share of their sum counts at the least.
template <class Backend>
Matrix both_ways(Backend backend, const Matrix& graph) {
  constexpr float share_of_sum = 0.1F;
  Matrix result = plus_transpose(backend.exec, graph);
  const sparse::Csr<float, Node> one_way = sparse::csr_of<float, Node>(graph);
  const Node* columns = result.columns().data();
  float* sizes = result.values<float>().data();
  for_each_entry(backend, result, [=] AMORPHA_HD(Index node, Index entry) {
    const auto root_at = [&](Index row, Index column) {
      const Index found = one_way.rows.find(row, column);
      return found < 0 ? 0.0F : std::sqrt(one_way.values[found]);
    };
    const float mean = root_at(node, columns[entry]) * root_at(columns[entry], node);
    const float least = share_of_sum * sizes[entry];
    sizes[entry] = mean < least ? least : mean;
  });
  return result;
}

template <class Backend>
void mark_weak(Backend backend, Matrix& graph, float threshold) {
  const Rows rows = sparse::csr_of<float, Node>(graph).rows;
  float* sizes = graph.values<float>().data();
  Array<float, 1> root_array(backend.exec, {rows.count});
  float* roots = root_array.data();
  for_each(backend, rows.count, [=] AMORPHA_HD(Index node) {
    float largest = 0.0F;
    for (Node entry = rows.begin(node); entry < rows.end(node); ++entry) {
      largest = largest < sizes[entry] ? sizes[entry] : largest;
    }
    roots[node] = std::sqrt(largest);
  });
  const float share = threshold * (1.0F - 0x1p-20F);  // At θ = 1, rounding must not break a tie.
  for_each_entry(backend, graph, [=] AMORPHA_HD(Index node, Index entry) {
    const float bar = share * (roots[node] * roots[rows.columns[entry]]);
    sizes[entry] = std::copysign(sizes[entry], sizes[entry] - bar);
  });
}

/// Whether the numbers off a node's diagonal block are all small beside its diagonal.
AMORPHA_HD inline bool is_anchored(const Blocks& a, const double* scales, Index node) {
  constexpr double largest_share = 0.01;
  for (int r = 0; r < a.height; ++r) {
    double others = 0.0;
    for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
      if (a.rows.columns[entry] == node) continue;
      for (int c = 0; c < a.width; ++c) others += std::abs(a.block(entry)[r * a.width + c]);
    }
    if (others * raised(scales[node * a.height + r], 2) > largest_share) return false;
  }
  return true;
}

/// A stiff island that touches a wall becomes an anchored node on some level, which smoothing alone
/// solves. In a neighbour's aggregate, it would anchor any floating island that is there too.
template <class Backend>
void detach_anchored(Backend backend, const Matrix& matrix, const double* scales, Matrix& graph) {
  const Blocks a = blocks_of(matrix);
  const Rows rows = sparse::csr_of<float, Node>(graph).rows;
  float* sizes = graph.values<float>().data();
  for_each(backend, rows.count, [=] AMORPHA_HD(Index node) {
    for (Node entry = rows.begin(node); entry < rows.end(node); ++entry) {
      if (sizes[entry] > 0.0F) return;
    }
    if (!is_anchored(a, scales, node)) return;
    for (Node entry = rows.begin(node); entry < rows.end(node); ++entry) sizes[entry] = 0.0F;
  });
}

}  // namespace coupling

template <class Backend>
Matrix StrengthKernels<Backend>::graph(Backend backend, const Matrix& a, const double* scales,
                                       Scaling scaling, bool is_symmetric, double threshold) {
  Matrix result = coupling::couplings(backend, a, scales, scaling);
  if (!is_symmetric) result = coupling::both_ways(backend, result);
  coupling::mark_weak(backend, result, static_cast<float>(threshold));
  coupling::detach_anchored(backend, a, scales, result);
  return result;
}

template <class Backend>
Matrix StrengthKernels<Backend>::without_weak(Backend backend, Matrix graph) {
  float* sizes = graph.values<float>().data();
  for_each(backend, graph.entries(),
           [=] AMORPHA_HD(Index entry) { sizes[entry] = sizes[entry] > 0 ? sizes[entry] : 0; });
  return sparse::prune(backend.exec, graph);
}

template <class Backend>
Matrix StrengthKernels<Backend>::undirected(Backend backend, const Matrix& connections) {
  const Blocks a = blocks_of(connections);
  const Index faulty = find_first(backend, a.rows.count, [=] AMORPHA_HD(Index node) {
    bool found = false;
    for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
      found |= !std::isfinite(a.values[entry]);
    }
    return found;
  });
  if (faulty < a.rows.count) throw BadRow("aggregate", faulty, "holds NaN or infinity");
  Matrix graph = unfilled<float>(backend.exec, connections.pattern(), {1, 1});
  float* sizes = graph.values<float>().data();
  for_each_entry(backend, graph, [=] AMORPHA_HD(Index node, Index entry) {
    const bool connects = a.values[entry] != 0.0 && a.rows.columns[entry] != node;
    sizes[entry] = connects ? coupling::narrowed(larger(std::abs(a.values[entry]), 1e-36)) : 0.0F;
  });
  return coupling::plus_transpose(backend.exec, graph);
}

}  // namespace amorpha::amg
