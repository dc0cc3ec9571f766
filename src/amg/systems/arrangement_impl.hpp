#pragma once

// The kernels of rows.hpp that move rows and read vectors.

#include "amg/systems/rows.hpp"
#include "core/histogram.hpp"

namespace amorpha::amg {

template <class Backend>
Array<Node, 2> RowKernels<Backend>::checked_nodes(Backend backend, View<const Node, 2> nodes) {
  const Index rows = nodes.extent(0);
  const Index most = Least{}(rows + max_spare_aggregates, sparse::narrow_limit() - 2);
  Array<Node, 2> result(backend.exec, nodes.shape());
  const View<Node, 2> copy = result.view();
  const Index faulty = find_first(backend, rows, [=] AMORPHA_HD(Index row) {
    bool is_wrong = false;
    for (Index k = 0; k < nodes.extent(1); ++k) {
      copy(row, k) = nodes(row, k);
      is_wrong |= nodes(row, k) < 0 || nodes(row, k) > (k == 0 ? most : max_block_size - 1);
    }
    return is_wrong;
  });
  require(faulty == rows, "multigrid: row ", faulty,
          " of the nodes is out of range; a node is 0 to ", most, ", and a component 0 to ",
          max_block_size - 1, " (rows count from 0)");
  return result;
}

template <class Backend>
Arrangement RowKernels<Backend>::arrange(Backend backend, Index rows, const Grouping& grouping) {
  const Grouping by = grouping;
  const bool has_components = by.nodes.extent(1) == 2;
  Array<Node, 1> node_array(backend.exec, {rows});
  Node* of_row = node_array.data();
  const auto take = [=] AMORPHA_HD(Index row) {
    const bool is_taken = by.kinds == nullptr || (by.kinds[row] == by.kind) != by.takes_others;
    const Index node = by.nodes.empty() ? row / by.block_size : by.nodes(row, 0);
    of_row[row] = is_taken ? static_cast<Node>(node) : -1;
    return of_row[row];
  };
  const Index nodes = Index{reduce(backend, rows, Node{-1}, take, Greatest{})} + 1;
  const Bins bins = sort_into_bins(backend, rows, nodes, [=] AMORPHA_HD(Index row) -> Index {
    return of_row[row] < 0 ? nodes : of_row[row];
  });
  const Node* starts = bins.starts.data();
  const Node* members = bins.items.data();

  // Nodes without rows get no block.
  Array<Node, 1> number_array(backend.exec, {nodes + 1});
  Node* numbers = number_array.data();
  const auto measure = [=] AMORPHA_HD(Index node) {
    Node size = starts[node + 1] - starts[node];
    numbers[node] = size > 0 ? 1 : 0;
    for (Node k = starts[node]; has_components && k < starts[node + 1]; ++k) {
      size = Greatest{}(size, by.nodes(members[k], 1) + 1);
    }
    return size;
  };
  const Index size = reduce(backend, nodes, Node{1}, measure, Greatest{});
  require(size <= max_block_size, "multigrid: a node has ", size, " rows, but the limit is ",
          max_block_size);
  const Index places = sparse::scan_lengths(backend, number_array) * size;
  require(places <= sparse::narrow_limit(), "multigrid: padded to ", size,
          " rows each, the nodes have ", places, " rows, but the limit is ",
          sparse::narrow_limit());

  Arrangement result{Array<Node, 1>(backend.exec, {places}), size};
  fill(backend, result.sources, Node{-1});
  Node* sources = result.sources.data();
  const Index crowded = find_first(backend, nodes, [=] AMORPHA_HD(Index node) {
    bool repeats = false;
    for (Node k = starts[node]; k < starts[node + 1]; ++k) {
      const Index component = has_components ? by.nodes(members[k], 1) : k - starts[node];
      Node& source = sources[numbers[node] * size + component];
      repeats |= source >= 0;
      source = members[k];
    }
    return repeats;
  });
  require(crowded == nodes, "multigrid: node ", crowded,
          " has two rows with the same component (nodes count from 0)");
  return result;
}

template <class Backend>
Array<Node, 1> RowKernels<Backend>::rows_of_points(Backend backend, View<const Node, 2> nodes,
                                                   Index points, Index dimension) {
  const Index rows = nodes.extent(0);
  const Arrangement found = arrange(backend, rows, {.nodes = nodes});
  require(nodes.extent(1) == 2 || found.sources.size() / found.block_size * dimension == rows,
          "rigid_body_modes: not every node has ", dimension,
          " rows, so the nodes need a second column with the component of each row");
  Array<Node, 1> result = places(backend, found.sources, rows);
  Node* of_row = result.data();
  const Index size = found.block_size;
  const Index faulty = find_first(backend, rows, [=] AMORPHA_HD(Index row) {
    const Index component = of_row[row] % size;
    of_row[row] = static_cast<Node>(nodes(row, 0) * dimension + component);
    return nodes(row, 0) >= points || component >= dimension;
  });
  require(faulty == rows, "rigid_body_modes: row ", faulty, " of the nodes is not among the ",
          dimension, " components of ", points, " points (rows count from 0)");
  return result;
}

template <class Backend>
Array<Node, 1> RowKernels<Backend>::places(Backend backend, const Array<Node, 1>& sources,
                                           Index rows) {
  Array<Node, 1> result(backend.exec, {rows});
  const Node* from = sources.data();
  Node* to = result.data();
  for_each(backend, sources.size(), [=] AMORPHA_HD(Index place) {
    if (from[place] >= 0) to[from[place]] = static_cast<Node>(place);
  });
  return result;
}

template <class Backend>
Matrix RowKernels<Backend>::selection(Backend backend, const Array<Node, 1>& sources, Index rows) {
  const Index places = sources.size();
  const Node* from = sources.data();
  Array<Node, 1> offset_array(backend.exec, {places + 1});
  Node* offsets = offset_array.data();
  for_each(backend, places, [=] AMORPHA_HD(Index k) { offsets[k] = from[k] >= 0 ? 1 : 0; });
  const Index entries = sparse::scan_lengths(backend, offset_array);
  Array<Node, 1> column_array(backend.exec, {entries});
  Node* columns = column_array.data();
  for_each(backend, places, [=] AMORPHA_HD(Index k) {
    if (from[k] >= 0) columns[offsets[k]] = from[k];
  });
  Array<double, 1> ones(backend.exec, {entries});
  fill(backend, ones, 1.0);
  return {sparse::make_pattern(backend.exec, {places, rows}, std::move(offset_array),
                               std::move(column_array)),
          {1, 1},
          sparse::Values(std::move(ones))};
}

template <class Backend>
void RowKernels<Backend>::gather(Backend backend, Parts from, const Node* sources, Phase factor,
                                 View<double, 3> to) {
  const Index columns = to.extent(1);
  for_each(backend, to.extent(0) * columns, [=] AMORPHA_HD(Index item) {
    const Index place = columns == 1 ? item : item / columns;
    const Index column = item - place * columns;
    const Index row = sources == nullptr ? place : sources[place];
    const double x = row < 0 ? 0.0 : from(row, column, 0);
    const double y = row < 0 || from.extent(2) == 1 ? 0.0 : from(row, column, 1);
    to(place, column, 0) = factor.real * x - factor.imaginary * y;
    if (to.extent(2) == 2) to(place, column, 1) = factor.real * y + factor.imaginary * x;
  });
}

template <class Backend>
void RowKernels<Backend>::check(Backend backend, Parts vectors, std::string_view operation,
                                std::string_view name) {
  // On a GPU, neighbouring threads take neighbouring columns.
  const int bits = std::is_same_v<Backend, Cuda> && vectors.extent(1) >= 4 ? 2 : 0;
  const auto is_faulty = [=] AMORPHA_HD(Index item) {
    const Index row = item >> bits;
    bool is_finite = true;
    for (Index k = item - (row << bits); k < vectors.extent(1); k += 1 << bits) {
      is_finite &= std::isfinite(vectors(row, k, 0)) &&
                   std::isfinite(vectors(row, k, vectors.extent(2) - 1));
    }
    return !is_finite;
  };
  const Index faulty = find_first(backend, vectors.extent(0) << bits, is_faulty) >> bits;
  require(faulty == vectors.extent(0), operation, ": row ", faulty, " of ", name,
          " holds NaN or infinity (rows count from 0)");
}

template <class Backend>
Index RowKernels<Backend>::first_unmet(Backend backend, const RowKind* kinds, Parts b) {
  return find_first(backend, b.extent(0), [=] AMORPHA_HD(Index row) {
    bool is_unmet = false;
    for (Index k = 0; kinds[row] == RowKind::empty && k < b.extent(1); ++k) {
      is_unmet |= b(row, k, 0) != 0.0 || b(row, k, b.extent(2) - 1) != 0.0;
    }
    return is_unmet;
  });
}

template <class Backend>
Array<std::complex<double>, 2> RowKernels<Backend>::widened(
    Backend backend, View<const std::complex<float>, 2> numbers) {
  Array<std::complex<double>, 2> result(backend.exec, numbers.shape());
  const View<const float, 3> from(reinterpret_cast<const float*>(numbers.data()),
                                  {numbers.extent(0), numbers.extent(1), 2},
                                  {numbers.strides()[0], numbers.strides()[1], sizeof(float)});
  auto* to = reinterpret_cast<double*>(result.data());
  for_each(backend, from.size(), [=] AMORPHA_HD(Index k) {
    to[k] = from(k / 2 / from.extent(1), k / 2 % from.extent(1), k % 2);
  });
  return result;
}

template <class Backend>
Array<std::complex<float>, 2> RowKernels<Backend>::rounded(
    Backend backend, const Array<std::complex<double>, 2>& numbers) {
  Array<std::complex<float>, 2> result(backend.exec, numbers.shape());
  const auto* from = reinterpret_cast<const double*>(numbers.data());
  auto* to = reinterpret_cast<float*>(result.data());
  for_each(backend, 2 * numbers.size(),
           [=] AMORPHA_HD(Index k) { to[k] = static_cast<float>(from[k]); });
  return result;
}

template <class Backend>
double RowKernels<Backend>::largest(Backend backend, Parts vector) {
  const auto size = [=] AMORPHA_HD(Index row) { return std::abs(vector(row, 0, 0)); };
  return reduce(backend, vector.extent(0), 0.0, size, Greatest{});
}

template <class Backend>
double RowKernels<Backend>::length(Backend backend, Parts vector) {
  const double unit = largest(backend, vector);
  if (unit == 0.0) return 0.0;
  const auto square = [=] AMORPHA_HD(Index row) {
    const double share = vector(row, 0, 0) / unit;
    return share * share;
  };
  return unit * std::sqrt(reduce(backend, vector.extent(0), 0.0, square, Sum{}));
}

template <class Backend>
double RowKernels<Backend>::scaled_dot(Backend backend, Index n, const double* scales,
                                       const double* x, const double* y) {
  return reduce(
      backend, n, 0.0, [=] AMORPHA_HD(Index i) { return (scales[i] * x[i]) * (scales[i] * y[i]); },
      Sum{});
}

template <class Backend>
void RowKernels<Backend>::write_noise(Backend backend, Index n, const double* scales, double* x) {
  for_each(backend, n,
           [=] AMORPHA_HD(Index i) { x[i] = (scrambled(i + 1) * 0x1p-30 - 1.0) * scales[i]; });
}

}  // namespace amorpha::amg
