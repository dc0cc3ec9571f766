// The prolongator's rows for one candidate and no blocks. A few threads hold a row of A in
// registers, and take its aggregates one at a time.

#include "amg/prolongation_impl.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha::amg::prolonging {
namespace {

constexpr int entries_each = 8;
constexpr int row_threads = 128;
constexpr unsigned all_lanes = 0xFFFFFFFFU;
constexpr Node no_aggregate = std::numeric_limits<Node>::max();

/// A thread's part of a row. Without one, because the row is too long or has no aggregate, it still
/// takes part in the warp's shuffles.
struct RowPart {
  __device__ RowPart(const Rows& rows, const Node* aggregates, int bits)
      : lanes(1 << bits),
        lane(static_cast<int>(threadIdx.x) & (lanes - 1)),
        node(Least{}(thread_index() >> bits, rows.count - 1)),
        own(aggregates[node]),
        is_short(thread_index() >> bits < rows.count && rows.length(node) <= entries_each << bits),
        begin(rows.begin(node)),
        length(is_short && own >= 0 ? rows.length(node) : 0) {}

  /// The entry of a turn, or −1.
  [[nodiscard]] __device__ Node entry(int turn) const {
    return lane + turn * lanes < length ? begin + lane + turn * lanes : -1;
  }

  template <class T, class Combine>
  [[nodiscard]] __device__ T over_row(T value, Combine combine) const {
    for (int step = lanes / 2; step > 0; step /= 2) {
      value = combine(value, __shfl_xor_sync(all_lanes, value, step));
    }
    return value;
  }

  int lanes;
  int lane;
  Index node;
  Node own;
  bool is_short;
  Node begin;
  Node length;
};

__global__ void __launch_bounds__(row_threads)
    list_kernel(Blocks a, const Node* aggregates, const double* candidates, const double* scales,
                double drop, int bits, Node* listed, Node* counts) {
  const RowPart part(a.rows, aggregates, bits);
  const double scale = scales[part.node];
  Node found[entries_each];
  double pulls[entries_each];
  double hardest = 0.0;
#pragma unroll
  for (int turn = 0; turn < entries_each; ++turn) {
    const Node entry = part.entry(turn);
    const Index other = entry < 0 ? part.node : a.rows.columns[entry];
    found[turn] = aggregates[other];
    pulls[turn] = other == part.node ? 0.0 : std::abs(a.values[entry] * scale * candidates[other]);
    hardest = larger(hardest, pulls[turn]);
  }
  hardest = part.over_row(hardest, Greatest{});
#pragma unroll
  for (int turn = 0; turn < entries_each; ++turn) {
    if (!(pulls[turn] > drop * hardest)) found[turn] = -1;
  }
  int count = 0;
  for (Node last = part.length > 0 ? -1 : no_aggregate;
       __any_sync(all_lanes, last != no_aggregate);) {
    Node next = part.own > last ? part.own : no_aggregate;
#pragma unroll
    for (int turn = 0; turn < entries_each; ++turn) {
      if (found[turn] > last) next = Least{}(next, found[turn]);
    }
    last = part.over_row(next, Least{});
    if (last == no_aggregate) continue;
    if (part.lane == 0) listed[part.begin + count] = last;
    ++count;
  }
  if (!part.is_short || part.lane != 0) return;
  if (count >= longest_prolongator_row) listed[part.begin] = part.own;
  counts[part.node] = count < longest_prolongator_row ? count : 1;
}

__global__ void __launch_bounds__(row_threads) fill_kernel(Blocks a, Product product, int bits) {
  const RowPart part(a.rows, product.aggregates, bits);
  Node found[entries_each];
  double terms[entries_each];
#pragma unroll
  for (int turn = 0; turn < entries_each; ++turn) {
    const Node entry = part.entry(turn);
    const Index other = entry < 0 ? part.node : a.rows.columns[entry];
    found[turn] = entry < 0 ? -1 : product.aggregates[other];
    terms[turn] = entry < 0 ? 0.0 : a.values[entry] * product.q[other];
  }
  const Node first = product.pattern.begin(part.node);
  const Node count = part.length > 0 ? product.pattern.length(part.node) : 0;
  Node own_place = 0;
  double own_sum = 0.0;
  for (Node place = 0; __any_sync(all_lanes, place < count); ++place) {
    const Node column = place < count ? product.pattern.columns[first + place] : no_aggregate;
    double sum = 0.0;
#pragma unroll
    for (int turn = 0; turn < entries_each; ++turn) {
      sum += found[turn] == column ? terms[turn] : 0.0;
      found[turn] = found[turn] == column ? -1 : found[turn];
    }
    sum = part.over_row(sum, Sum{});
    if (column == part.own) {
      own_place = place;
      own_sum = sum;
    } else if (place < count && part.lane == 0) {
      product.values[first + place] = sum;
    }
  }
  double lumped = 0.0;  // On an aggregate, the candidate is q times r.
#pragma unroll
  for (int turn = 0; turn < entries_each; ++turn) {
    if (found[turn] >= 0) lumped += terms[turn] * product.r[found[turn]];
  }
  lumped = part.over_row(lumped, Sum{});
  if (count == 0 || part.lane != 0) return;
  const double size = product.r[part.own];
  product.values[first + own_place] = own_sum + (size == 0.0 ? 0.0 : lumped / size);
}

/// Teams that hold rows of well over the mean length.
int team_bits(const Matrix& a) {
  const bool is_regular = a.entries() <= 7 * nodes_of(a);
  return is_regular ? 0 : lane_bits(a, entries_each * 5 / 8);
}

}  // namespace

Node list_short_rows(Cuda backend, const Smoothing& input, const double* scales, double drop,
                     Node* listed, Node* counts) {
  const int bits = team_bits(input.a);
  launch(backend, list_kernel, nodes_of(input.a) << bits, row_threads, blocks_of(input.a),
         input.aggregates, input.candidates.data(), scales, drop, bits, listed, counts);
  return entries_each << bits;
}

Node fill_short_rows(Cuda backend, const Matrix& a, const Product& product) {
  const int bits = team_bits(a);
  launch(backend, fill_kernel, nodes_of(a) << bits, row_threads, blocks_of(a), product, bits);
  return entries_each << bits;
}

}  // namespace amorpha::amg::prolonging
