#pragma once

// The coarse nodes are an independent set that favours those on which many depend (PMIS: De Sterck,
// Yang and Heys, SIAM J. Matrix Anal. Appl. 27, 1019, 2006). Ties are broken by a hash, so the
// result is the same on every device.

#include "amg/classical/couplings_impl.hpp"
#include "core/atomic.hpp"

namespace amorpha::amg {

struct Splitting {
  Array<Node, 1> numbers;  ///< Of each node among the coarse ones, or −1.
  Index count = 0;
};

template <class Backend>
struct SplittingKernels {
  /// Each fine node depends on a coarse one, unless it depends on none at all.
  static Splitting split(Backend backend, const Matrix& strong);
};

template <class Backend>
Splitting SplittingKernels<Backend>::split(Backend backend, const Matrix& strong) {
  constexpr Node undecided = -1;
  const Rows rows = floats_of(strong).rows;
  Array<Node, 1> dependent_array(backend.exec, {rows.count});
  Array<Node, 1> beaten_array(backend.exec, {rows.count});
  Array<Node, 1> state_array(backend.exec, {rows.count + 1});
  Node* dependents = dependent_array.data();
  Node* beaten = beaten_array.data();  // The last round in which a neighbour had a higher key.
  Node* states = state_array.data();   // 1 for a coarse node and 0 for a fine one.
  for_each(backend, rows.count, [=] AMORPHA_HD(Index node) {
    dependents[node] = beaten[node] = 0;
    states[node] = rows.length(node) == 0 ? 0 : undecided;
  });
  for_each(backend, strong.entries(),
           [=] AMORPHA_HD(Index entry) { atomic_add(dependents + rows.columns[entry], 1); });

  const auto follow = [=] AMORPHA_HD(Index node) -> Node {
    if (states[node] != undecided) return 0;
    bool is_served = false;
    for (Node entry = rows.begin(node); entry < rows.end(node); ++entry) {
      is_served |= atomic_load(states + rows.columns[entry]) == 1;
    }
    if (is_served) atomic_store(states + node, 0);
    return is_served ? 0 : 1;
  };
  Node round = 0;
  do {
    ++round;
    for_each(backend, rows.count, [=] AMORPHA_HD(Index node) {
      if (states[node] != undecided) return;
      const auto key = [&](Index of) { return Index{dependents[of]} << 32 | scrambled(of + 1); };
      const Index own = key(node);
      for (Node entry = rows.begin(node); entry < rows.end(node); ++entry) {
        const Index other = rows.columns[entry];
        if (states[other] != undecided) continue;
        atomic_store(beaten + (key(other) < own ? other : node), round);
      }
    });
    for_each(backend, rows.count, [=] AMORPHA_HD(Index node) {
      states[node] = states[node] == undecided && beaten[node] != round ? 1 : states[node];
    });
  } while (reduce(backend, rows.count, Node{0}, follow, Sum{}) > 0);

  const Index count = sparse::scan_lengths(backend, state_array);
  Node* numbers = beaten;
  for_each(backend, rows.count, [=] AMORPHA_HD(Index node) {
    numbers[node] = states[node + 1] > states[node] ? states[node] : -1;
  });
  return {std::move(beaten_array), count};
}

}  // namespace amorpha::amg
