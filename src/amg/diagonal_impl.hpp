#pragma once

// A level's diagonal, as its smoother and its prolongator divide by it.

#include <amorpha/sparse/algebra.hpp>

#include "amg/elimination.hpp"

namespace amorpha::amg {

/// How the numbers of a row are compared with each other.
enum class Scaling : std::uint8_t {
  columns,     ///< As in A |D|⁻¹, which is blind to the units of the unknowns.
  both_sides,  ///< As in |D|^−½ A |D|^−½, which keeps symmetry.
  rows,        ///< As in |D|⁻¹ A, which is blind to the units of the equations.
};

/// The powers of |D|^−½ on the left and on the right.
AMORPHA_HD inline int row_power(Scaling scaling) { return static_cast<int>(scaling); }
AMORPHA_HD inline int column_power(Scaling scaling) { return 2 - row_power(scaling); }

/// (nodes, size, size) each, flat.
struct Diagonal {
  int size = 1;
  Array<double, 1> blocks;
  Array<double, 1> inverses;
  double softest = 1.0;  ///< See eliminate().
};

struct DenseInverse {
  Array<double, 2> numbers;
  double softest = 1.0;
};

template <class Backend>
struct DiagonalKernels {
  /// |aᵢᵢ|
  static Array<double, 1> finest_masses(Backend backend, const Array<double, 1>& diagonal);
  /// 1 / √|aᵢᵢ|, or 0 where that is only rounding.
  static Array<double, 1> coarse_scales(Backend backend, const Matrix& a, const double* masses,
                                        double sign);
  static Diagonal block_diagonal(Backend backend, const Matrix& matrix, const double* masses,
                                 double sign);
  static Diagonal transposed(Backend backend, const Diagonal& diagonal);
  /// The absolute sums of the rows, with the signs of the diagonal.
  static Diagonal l1_diagonal(Backend backend, const Matrix& matrix, const double* scales,
                              Scaling scaling);
  /// The one that leaves the least beside the diagonal, and so undoes a scaling by the user.
  static Scaling best_scaling(Backend backend, const Matrix& matrix, const double* scales,
                              double sign);
  /// An upper bound of the spectral radius of diag(A)⁻¹ A.
  static double gershgorin_bound(Backend backend, const Matrix& matrix, const double* scales,
                                 Scaling scaling);
  static DenseInverse dense_inverse(Backend backend, const Matrix& a, const double* masses,
                                    double sign);
  /// A square array as a sparse matrix that stores all its blocks.
  static Matrix as_blocks(Backend backend, const Array<double, 2>& dense, int size);
  /// L A R for block diagonals, either of which may be null.
  static Matrix scaled(Backend backend, const double* left, const Matrix& a, const double* right,
                       sparse::Precision precision);
};

namespace dividing {

inline Diagonal blank_diagonal(const Executor& exec, const Matrix& a) {
  const Index numbers = a.shape().rows * a.block().rows;
  return {static_cast<int>(a.block().rows), Array<double, 1>(exec, {numbers}),
          Array<double, 1>(exec, {numbers})};
}

AMORPHA_HD inline double diagonal_at(const Blocks& a, Index node, int r) {
  const Index entry = a.rows.find(node, node);
  return entry < 0 ? 0.0 : a.block(entry)[r * a.width + r];
}

/// A row's absolute sum, without the columns of Dirichlet rows, which no cycle changes.
AMORPHA_HD inline double absolute_sum(const Blocks& a, Index node, int r, const double* scales,
                                      Scaling scaling) {
  double sum = 0.0;
  for (Node entry = a.rows.begin(node); entry < a.rows.end(node); ++entry) {
    for (int c = 0; c < a.width; ++c) {
      const double scale = scales[Index{a.rows.columns[entry]} * a.width + c];
      sum += std::abs(a.block(entry)[r * a.width + c]) * raised(scale, column_power(scaling));
    }
  }
  return sum / raised(scales[node * a.height + r], column_power(scaling));
}

template <class Backend>
Array<double, 1> transposed_blocks(Backend backend, const Array<double, 1>& blocks, Index size) {
  Array<double, 1> result(backend.exec, blocks.shape());
  const double* from = blocks.data();
  double* to = result.data();
  for_each(backend, result.size(), [=] AMORPHA_HD(Index k) {
    const Index within = k % (size * size);
    to[k] = from[k - within + within % size * size + within / size];
  });
  return result;
}

template <class T, class Backend>
Matrix scaled(Backend backend, const double* left, const Matrix& matrix, const double* right) {
  Matrix result = unfilled<T>(backend.exec, matrix.pattern(), matrix.block());
  T* values = result.values<T>().data();
  const auto scale_block = [=] AMORPHA_HD(Blocks a, Index node, Index entry) {
    const double* block = a.block(entry);
    const Index column = a.rows.columns[entry];
    std::array<double, max_block_size> line;
    for (int r = 0; r < a.height; ++r) {
      for (int c = 0; c < a.width; ++c) {
        line[c] = left == nullptr ? block[r * a.width + c] : 0.0;
        for (int k = 0; left != nullptr && k < a.height; ++k) {
          line[c] += left[(node * a.height + r) * a.height + k] * block[k * a.width + c];
        }
      }
      for (int c = 0; c < a.width; ++c) {
        double value = right == nullptr ? line[c] : 0.0;
        for (int k = 0; right != nullptr && k < a.width; ++k) {
          value += line[k] * right[(column * a.width + k) * a.width + c];
        }
        values[entry * a.area() + r * a.width + c] = static_cast<T>(value);
      }
    }
  };
  for_each_entry(backend, matrix, specialized(matrix, scale_block));
  return result;
}

}  // namespace dividing

template <class Backend>
Array<double, 1> DiagonalKernels<Backend>::finest_masses(Backend backend,
                                                         const Array<double, 1>& diagonal) {
  Array<double, 1> result(backend.exec, diagonal.shape());
  const double* numbers = diagonal.data();
  double* masses = result.data();
  for_each(backend, result.size(), [=] AMORPHA_HD(Index i) { masses[i] = std::abs(numbers[i]); });
  return result;
}

template <class Backend>
Array<double, 1> DiagonalKernels<Backend>::coarse_scales(Backend backend, const Matrix& a,
                                                         const double* masses, double sign) {
  auto result = std::get<Array<double, 1>>(sparse::diagonal(backend.exec, a));
  double* scales = result.data();
  for_each(backend, result.size(), [=] AMORPHA_HD(Index i) {
    scales[i] = is_negligible(scales[i], masses[i], sign) ? 0 : 1 / std::sqrt(std::abs(scales[i]));
  });
  return result;
}

template <class Backend>
Diagonal DiagonalKernels<Backend>::block_diagonal(Backend backend, const Matrix& matrix,
                                                  const double* masses, double sign) {
  Diagonal result = dividing::blank_diagonal(backend.exec, matrix);
  double* blocks = result.blocks.data();
  double* inverses = result.inverses.data();
  const auto invert = [=] AMORPHA_HD(Blocks a, Index node) {
    const Index entry = a.rows.find(node, node);
    const Index first = node * a.area();
    for (Index k = 0; k < a.area(); ++k) {
      blocks[first + k] = inverses[first + k] = entry < 0 ? 0.0 : a.block(entry)[k];
    }
    std::array<double, 3 * max_block_size> scratch;
    return eliminate<Team<1>>({a.height, inverses + first, masses + node * a.height, sign,
                               scratch.data(), blocks + first});
  };
  result.softest = reduce(backend, nodes_of(matrix), 1.0, specialized(matrix, invert), Least{});
  return result;
}

template <class Backend>
Diagonal DiagonalKernels<Backend>::transposed(Backend backend, const Diagonal& diagonal) {
  const Index size = diagonal.size;
  const auto mirrored = [&](const Array<double, 1>& blocks) {
    return dividing::transposed_blocks(backend, blocks, size);
  };
  return {diagonal.size, mirrored(diagonal.blocks), mirrored(diagonal.inverses), diagonal.softest};
}

template <class Backend>
Diagonal DiagonalKernels<Backend>::l1_diagonal(Backend backend, const Matrix& matrix,
                                               const double* scales, Scaling scaling) {
  Diagonal result = dividing::blank_diagonal(backend.exec, matrix);
  double* blocks = result.blocks.data();
  double* inverses = result.inverses.data();
  const Blocks a = blocks_of(matrix);
  for_each(backend, a.rows.count, [=] AMORPHA_HD(Index node) {
    for (int r = 0; r < a.height; ++r) {
      const Index line = node * a.height + r;
      const double own = dividing::diagonal_at(a, node, r);
      const double sum =
          scales[line] == 0.0 ? own : dividing::absolute_sum(a, node, r, scales, scaling);
      for (int c = 0; c < a.width; ++c) {
        const double value = c == r ? std::copysign(sum, own) : 0.0;
        blocks[line * a.width + c] = value;
        inverses[line * a.width + c] = value == 0.0 ? 0.0 : 1.0 / value;
      }
    }
  });
  return result;
}

template <class Backend>
Scaling DiagonalKernels<Backend>::best_scaling(Backend backend, const Matrix& matrix,
                                               const double* scales, double sign) {
  if (sign != 0.0) return Scaling::both_sides;
  const Blocks a = blocks_of(matrix);
  Scaling best = Scaling::rows;
  double least = std::numeric_limits<double>::infinity();
  for (const Scaling scaling : {Scaling::rows, Scaling::both_sides, Scaling::columns}) {
    const auto disc = [=] AMORPHA_HD(Index line) {
      const double scale = scales[line];
      if (scale == 0.0) return 0.0;
      const auto r = static_cast<int>(line % a.height);
      return dividing::absolute_sum(a, line / a.height, r, scales, scaling) * scale * scale;
    };
    const double sum = ordered_reduce(backend, matrix.shape().rows, 0.0, disc, Sum{});
    constexpr double clear_gain = 0.999;
    if (!(sum < clear_gain * least)) continue;
    least = sum;
    best = scaling;
  }
  return best;
}

template <class Backend>
double DiagonalKernels<Backend>::gershgorin_bound(Backend backend, const Matrix& matrix,
                                                  const double* scales, Scaling scaling) {
  const Rows rows = blocks_of(matrix).rows;
  const double* values = blocks_of(matrix).values;
  const auto disc = [=] AMORPHA_HD(Index line) {
    const double scale = scales[line];
    if (scale == 0.0) return Range<double>{1.0, 1.0};
    const double sum = dividing::absolute_sum({rows, values, 1, 1}, line, 0, scales, scaling);
    return Range<double>{1.0, sum * scale * scale};
  };
  return reduce(backend, rows.count, Range<double>{1.0, 1.0}, disc, Merge{}).high;
}

template <class Backend>
DenseInverse DiagonalKernels<Backend>::dense_inverse(Backend backend, const Matrix& a,
                                                     const double* masses, double sign) {
  const Index n = a.shape().rows;
  const auto dense = std::get<Array<double, 1>>(sparse::to_dense(backend.exec, a));
  DenseInverse result{to_device(
      backend.exec, View<const double, 2>(dense.data(), {n, n}, {8 * n, 8}, dense.device()))};
  Array<double, 1> scratch(backend.exec, {3 * n});
  result.softest = pseudoinvert(
      backend, {static_cast<int>(n), result.numbers.data(), masses, sign, scratch.data(), nullptr});
  return result;
}

template <class Backend>
Matrix DiagonalKernels<Backend>::as_blocks(Backend backend, const Array<double, 2>& dense,
                                           int size) {
  const auto nodes = static_cast<Node>(dense.extent(0) / size);
  Array<Node, 1> offset_array(backend.exec, {nodes + 1});
  Array<Node, 1> column_array(backend.exec, {nodes * nodes});
  Array<double, 1> value_array(backend.exec, {dense.size()});
  Node* offsets = offset_array.data();
  Node* columns = column_array.data();
  double* values = value_array.data();
  const View<const double, 2> from = dense.view();
  for_each(backend, nodes * nodes, [=] AMORPHA_HD(Index item) {
    const auto entry = static_cast<Node>(item);
    const Node node = entry / nodes;
    columns[entry] = entry % nodes;
    if (entry == 0) offsets[0] = 0;
    if (columns[entry] == 0) offsets[node + 1] = entry + nodes;
    for (int k = 0; k < size * size; ++k) {
      values[item * size * size + k] =
          from(node * size + k / size, columns[entry] * size + k % size);
    }
  });
  return {sparse::make_pattern(backend.exec, {nodes, nodes}, std::move(offset_array),
                               std::move(column_array)),
          {size, size},
          std::move(value_array)};
}

template <class Backend>
Matrix DiagonalKernels<Backend>::scaled(Backend backend, const double* left, const Matrix& a,
                                        const double* right, sparse::Precision precision) {
  return precision == sparse::Precision::float32
             ? dividing::scaled<float>(backend, left, a, right)
             : dividing::scaled<double>(backend, left, a, right);
}

}  // namespace amorpha::amg
