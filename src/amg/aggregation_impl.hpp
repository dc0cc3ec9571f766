#pragma once

// Aggregates grow around roots: the nodes that a greedy pass in order of falling key would take,
// no two within two strong steps of each other. No kernel reads what it writes, so the result is
// the same on every device, even where rounding has left a coupling strong one way only.

#include "amg/blocks.hpp"
#include "core/atomic.hpp"

namespace amorpha::amg {

template <class Backend>
struct AggregationKernels {
  /// See strength_impl.hpp for the graph. A node with only weak couplings joins a neighbour's
  /// aggregate, as it would otherwise pin the coarse functions to zero.
  static Aggregates aggregate(Backend backend, const Matrix& matrix);
};

namespace aggregating {

using Graph = sparse::Csr<float, Node>;

/// The greatest of `values` at a node and its strong neighbours.
AMORPHA_HD inline Node greatest_around(const Graph& graph, const Node* values, Index node) {
  Node greatest = values[node];
  for (Node entry = graph.rows.begin(node); entry < graph.rows.end(node); ++entry) {
    const Node value = values[graph.rows.columns[entry]] & -Node{graph.values[entry] > 0.0F};
    greatest = greatest < value ? value : greatest;
  }
  return greatest;
}

/// Gives the round in which each node became a root, or 0, and a spare element.
template <class Backend>
Array<Node, 1> find_roots(Backend backend, Graph graph) {
  const Rows rows = graph.rows;
  Array<Node, 1> round_array(backend.exec, {rows.count + 1});
  Array<Node, 1> key_array(backend.exec, {rows.count});
  Array<Node, 1> nearby_array(backend.exec, {rows.count});
  Node* rounds = round_array.data();
  Node* keys = key_array.data();  // 0 once a node is decided.
  Node* nearby = nearby_array.data();
  for_each(backend, rows.count, [=] AMORPHA_HD(Index node) {
    Node entry = rows.begin(node);
    while (entry < rows.end(node) && graph.values[entry] <= 0.0F) ++entry;
    keys[node] = entry < rows.end(node) ? scrambled(node + 1) : 0;
    nearby[node] = 1;
    rounds[node] = 0;
  });

  const auto spread_keys = [=] AMORPHA_HD(Index node) -> Node {
    if (nearby[node] != 0) nearby[node] = greatest_around(graph, keys, node);
    return keys[node] != 0 ? 1 : 0;
  };
  for (Node round = 1; reduce(backend, rows.count, Node{0}, spread_keys, Sum{}) > 0; ++round) {
    for_each(backend, rows.count, [=] AMORPHA_HD(Index node) {
      const Node key = keys[node];
      if (nearby[node] != key || key == 0) return;
      if (greatest_around(graph, nearby, node) == key) rounds[node] = round;
    });
    for_each(backend, rows.count, [=] AMORPHA_HD(Index root) {
      if (rounds[root] != round) return;
      atomic_store(keys + root, 0);
      for (Node step = rows.begin(root); step < rows.end(root); ++step) {
        if (graph.values[step] <= 0.0F) continue;
        const Node neighbor = rows.columns[step];
        atomic_store(keys + neighbor, 0);
        for (Node entry = rows.begin(neighbor), end = rows.end(neighbor); entry < end; ++entry) {
          const Node other = rows.columns[entry];
          atomic_store(keys + (graph.values[entry] > 0.0F ? other : neighbor), 0);
        }
      }
    });
  }
  return round_array;
}

enum class Pull : std::uint8_t { strong, summed_strong, any };

/// A node whose couplings are all weak waits for a neighbour that holds it about as firmly as any.
/// Across a soft link it could weld two stiff islands together, and no level would then move one
/// against the other: an error that hardly shows in the residual.
AMORPHA_HD inline float least_pull(const Graph& graph, Index node) {
  constexpr float share_of_firmest = 0.1F;
  float firmest = 0.0F;
  for (Node entry = graph.rows.begin(node); entry < graph.rows.end(node); ++entry) {
    firmest = Greatest{}(firmest, std::abs(graph.values[entry]));
  }
  return share_of_firmest * firmest;
}

/// The aggregate that pulls a node hardest, or −1.
AMORPHA_HD inline Node favorite(const Graph& graph, const Node* aggregates, Index node, Pull pull) {
  constexpr Node longest_summed_row = 32;  // Summing takes quadratic time.
  const Node begin = graph.rows.begin(node);
  const Node end = graph.rows.end(node);
  Node best = -1;
  float hardest = pull == Pull::any ? least_pull(graph, node) : 0.0F;
  for (Node entry = begin; entry < end; ++entry) {
    const Node aggregate = aggregates[graph.rows.columns[entry]];
    float force = pull == Pull::any ? std::abs(graph.values[entry]) : graph.values[entry];
    if (aggregate < 0 || aggregate == best || force <= 0.0F) continue;
    if (pull == Pull::summed_strong && end - begin <= longest_summed_row) {
      for (Node later = entry + 1; later < end; ++later) {
        const bool adds = aggregates[graph.rows.columns[later]] == aggregate;
        force += adds && graph.values[later] > 0.0F ? graph.values[later] : 0.0F;
      }
    }
    if (force > hardest) {
      hardest = force;
      best = aggregate;
    }
  }
  return best;
}

/// Lets the free nodes join their neighbours' aggregates, and counts those that did.
template <class Backend>
Node grow(Backend backend, Graph graph, Pull pull, Array<Node, 1>& aggregates) {
  const Array<Node, 1> earlier = std::move(aggregates);
  aggregates = Array<Node, 1>(backend.exec, earlier.shape());
  const Node* before = earlier.data();
  Node* after = aggregates.data();
  const auto join = [=] AMORPHA_HD(Index node) -> Node {
    after[node] = before[node] < 0 ? favorite(graph, before, node, pull) : before[node];
    return after[node] != before[node] ? 1 : 0;
  };
  return reduce(backend, graph.rows.count, Node{0}, join, Sum{});
}

}  // namespace aggregating

template <class Backend>
Aggregates AggregationKernels<Backend>::aggregate(Backend backend, const Matrix& matrix) {
  using namespace aggregating;
  const Graph graph = sparse::csr_of<float, Node>(matrix);
  const Index nodes = graph.rows.count;
  Array<Node, 1> number_array = find_roots(backend, graph);
  Node* numbers = number_array.data();
  for_each(backend, nodes, [=] AMORPHA_HD(Index node) { numbers[node] = numbers[node] > 0; });
  Aggregates result{Array<Node, 1>(backend.exec, {nodes}),
                    sparse::scan_lengths(backend, number_array)};
  Node* aggregates = result.of_node.data();
  for_each(backend, nodes, [=] AMORPHA_HD(Index node) {
    aggregates[node] = numbers[node + 1] > numbers[node] ? numbers[node] : -1;
  });

  Index placed = result.count + grow(backend, graph, Pull::strong, result.of_node);
  placed += grow(backend, graph, Pull::summed_strong, result.of_node);
  // A chain of weak couplings rises towards a strong one by at least 1/θ² a link, so it is short.
  constexpr int longest_chain = 16;
  for (Index link = 0, joined = 1; link < longest_chain && joined > 0 && placed < nodes; ++link) {
    joined = grow(backend, graph, Pull::any, result.of_node);
    placed += joined;
  }
  return result;
}

}  // namespace amorpha::amg
