#pragma once

// Whether a matrix, scaled to a unit diagonal, is symmetric to the rounding of float32.

#include "amg/blocks.hpp"
#include "core/atomic.hpp"

namespace amorpha::amg {
namespace mirroring {

inline constexpr double tolerance = 4e-7;

/// Whether hashes of the rounded numbers above the diagonal sum to those below. It reads the matrix
/// in order, where looking up mirror images would miss the cache on a graph without geometry.
template <class Backend>
bool halves_match(Backend backend, const Matrix& matrix, const double* scales, double odd_sign) {
  const auto hash_node = [=] AMORPHA_HD(Blocks a, Index node) {
    constexpr double coarse = 0x1.8p29;  // Adding it rounds to 2⁻²³.
    std::uint64_t total = 0;
    for (Node entry = a.rows.begin(node), end = a.rows.end(node); entry < end; ++entry) {
      for (int k = 0; k < a.area(); ++k) {
        const Index row = node * a.height + k / a.width;
        const Index column = Index{a.rows.columns[entry]} * a.width + k % a.width;
        const double rounded = (k / a.width % 2 == 0 ? 1.0 : odd_sign) * a.block(entry)[k] *
                                   (scales[row] * scales[column]) +
                               coarse;
        const auto number = std::bit_cast<std::uint64_t>(rounded - coarse);
        auto hash =
            static_cast<std::uint64_t>(Least{}(row, column) << 32 ^ Greatest{}(row, column));
        hash = (hash * 0x9E3779B97F4A7C15U ^ number ^ number >> 32) * 0xBF58476D1CE4E5B9U;
        hash = (hash ^ hash >> 31) * 0x94D049BB133111EBU;
        const int side = static_cast<int>(row < column) - static_cast<int>(row > column);
        total += (hash ^ hash >> 29) * static_cast<std::uint64_t>(number == 0 ? 0 : side);
      }
    }
    return total;
  };
  return reduce(backend, nodes_of(matrix), std::uint64_t{0}, specialized(matrix, hash_node),
                Sum{}) == 0;
}

/// Looks at each entry, or only at the first of a few rows, which settles most that differ.
template <class Backend>
bool mirror_images_match(Backend backend, const Matrix& matrix, const double* scales,
                         double odd_sign, bool takes_all) {
  Array<Node, 1> flag(backend.exec, {1});
  fill(backend, flag, Node{0});
  Node* differs = flag.data();
  const auto compare = [=] AMORPHA_HD(Blocks a, Index node, Index entry) {
    if (atomic_load(differs) != 0) return;
    const Index other = a.rows.columns[entry];
    const Index mirror = a.rows.find(other, node);
    for (int r = 0; r < a.height; ++r) {
      for (int c = 0; c < a.width; ++c) {
        const double sign = (r + c) % 2 == 0 ? 1.0 : odd_sign;
        const double gap = a.block(entry)[r * a.width + c] -
                           (mirror < 0 ? 0.0 : sign * a.block(mirror)[c * a.width + r]);
        if (std::abs(gap) * scales[node * a.height + r] * scales[other * a.width + c] > tolerance) {
          atomic_store(differs, 1);
        }
      }
    }
  };
  if (takes_all) {
    for_each_entry(backend, matrix, specialized(matrix, compare));
  } else {
    constexpr Index samples = 64;
    const Blocks whole = blocks_of(matrix);
    for_each(backend, Least{}(samples, whole.rows.count), [=] AMORPHA_HD(Index sample) {
      const Index node = scrambled(sample + 1) % whole.rows.count;
      if (whole.rows.length(node) > 0) compare(whole, node, whole.rows.begin(node));
    });
  }
  return fetch(backend.exec, differs) == 0;
}

}  // namespace mirroring

/// Once the odd rows are multiplied by `odd_sign`. Rows and columns whose scale is 0 do not count.
template <class Backend>
bool is_symmetric(Backend backend, const Matrix& matrix, const double* scales,
                  double odd_sign = 1.0) {
  return mirroring::mirror_images_match(backend, matrix, scales, odd_sign, false) &&
         (mirroring::halves_match(backend, matrix, scales, odd_sign) ||
          mirroring::mirror_images_match(backend, matrix, scales, odd_sign, true));
}

}  // namespace amorpha::amg
