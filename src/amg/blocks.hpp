#pragma once

// What the kernels of multigrid share. Every matrix here has 32-bit indices. A node is a row of
// blocks, and a line is a row of numbers.

#include <amorpha/amg/stages.hpp>
#include <bit>
#include <cmath>

#include "sparse/csr.hpp"

namespace amorpha::amg {

using Node = std::int32_t;
using Matrix = sparse::Matrix;
using SharedPattern = std::shared_ptr<const sparse::Pattern>;
using sparse::unfilled;
using Rows = sparse::Rows<Node>;
using Blocks = sparse::Csr<double, Node>;

[[nodiscard]] inline Blocks blocks_of(const Matrix& a) { return sparse::csr_of<double, Node>(a); }

[[nodiscard]] inline Index nodes_of(const Matrix& a) { return a.pattern()->shape.rows; }

AMORPHA_HD inline double larger(double a, double b) { return a < b ? b : a; }

/// The mean of a square block's diagonal.
AMORPHA_HD inline double trace_of(const Blocks& a, Index entry) {
  double sum = 0.0;
  for (int r = 0; r < a.height; ++r) sum += a.block(entry)[r * (a.width + 1)];
  return sum / a.height;
}

/// To the power 0, 1 or 2, where 0 stays 0.
AMORPHA_HD inline double raised(double scale, int power) {
  if (power == 0) return scale > 0.0 ? 1.0 : 0.0;
  return power == 1 ? scale : scale * scale;
}

/// A bijection of the 31-bit numbers that looks random, and keeps only 0 at 0.
AMORPHA_HD inline Node scrambled(Index number) {
  constexpr std::uint32_t low_bits = 0x7FFFFFFFU;
  auto bits = static_cast<std::uint32_t>(number);
  bits = (bits ^ bits >> 16) * 0x45D9F3B5U & low_bits;
  bits = (bits ^ bits >> 15) * 0x2C1B3C6DU & low_bits;
  bits = (bits ^ bits >> 14) * 0x297A2D39U & low_bits;
  return static_cast<Node>(bits ^ bits >> 16);
}

/// Calls `body(a, indices…)` with the commonest block sizes as constants, so that loops unroll.
template <class Body>
struct Specialized {
  Blocks a;
  Body body;

  template <class... Indices>
  AMORPHA_HD auto operator()(Indices... indices) const {
    if (a.height == 1 && a.width == 1) return body(Blocks{a.rows, a.values, 1, 1}, indices...);
    if (a.height == 2 && a.width == 2) return body(Blocks{a.rows, a.values, 2, 2}, indices...);
    if (a.height == 3 && a.width == 3) return body(Blocks{a.rows, a.values, 3, 3}, indices...);
    return body(a, indices...);
  }
};

template <class Body>
[[nodiscard]] Specialized<Body> specialized(const Matrix& a, Body body) {
  return {blocks_of(a), body};
}

/// The binary logarithm of the GPU threads that share a row, at about `each` entries a thread.
[[nodiscard]] inline int lane_bits(const Matrix& a, Index each) {
  const auto lanes = static_cast<std::uint64_t>(a.entries() / (each * nodes_of(a) + 1));
  return std::min(static_cast<int>(std::bit_width(lanes)), 5);
}

/// Calls `body(node, entry)` for every entry.
template <class Backend, class Body>
void for_each_entry(Backend backend, const Matrix& a, Body body) {
  const int lanes = std::is_same_v<Backend, Cuda> ? lane_bits(a, 2) : 0;
  const Node* offsets = a.offsets().data();
  for_each(backend, nodes_of(a) << lanes, [=] AMORPHA_HD(Index item) {
    const int bits = std::is_same_v<Backend, Cuda> ? lanes : 0;  // A constant on the CPU.
    const Index node = item >> bits;
    const Index end = offsets[node + 1];
    for (Index entry = offsets[node] + (item - (node << bits)); entry < end; entry += 1 << bits) {
      body(node, entry);
    }
  });
}

/// A packed copy.
template <class Backend, class T>
[[nodiscard]] Array<double, 2> packed(Backend backend, View<const T, 2> from) {
  Array<double, 2> result(backend.exec, from.shape());
  const View<double, 2> to = result.view();
  for_each(backend, from.extent(0), [=] AMORPHA_HD(Index line) {
    for (Index k = 0; k < from.extent(1); ++k) to(line, k) = from(line, k);
  });
  return result;
}

/// @throws InvalidArgument with the row, if a number is not finite.
template <class Backend, class T>
void require_finite(Backend backend, View<const T, 2> numbers, std::string_view operation,
                    std::string_view name) {
  const Index row = find_first(backend, numbers.extent(0), [=] AMORPHA_HD(Index line) {
    bool is_finite = true;
    for (Index k = 0; k < numbers.extent(1); ++k) is_finite &= std::isfinite(numbers(line, k));
    return !is_finite;
  });
  require(row == numbers.extent(0), operation, ": row ", row, " of ", name,
          " holds NaN or infinity (rows count from 0)");
}

}  // namespace amorpha::amg
