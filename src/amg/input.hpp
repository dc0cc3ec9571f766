#pragma once

#include <algorithm>
#include <string_view>

#include "amg/blocks.hpp"

namespace amorpha::amg {

using SharedMatrix = std::shared_ptr<const Matrix>;

/// Points to a matrix that it does not own.
[[nodiscard]] inline SharedMatrix borrowed(const Matrix& a) { return {SharedMatrix{}, &a}; }

/// The matrix in float64 with 32-bit indices; a copy only if it is not.
[[nodiscard]] SharedMatrix in_float64(const Executor& exec, SharedMatrix a,
                                      std::string_view operation);

/// The same for a square matrix, with a block for each pair of nodes.
[[nodiscard]] SharedMatrix in_nodes(const Executor& exec, SharedMatrix a, Index block_size,
                                    std::string_view operation);

/// @throws InvalidArgument with the row, if a number is not finite.
void check_finite(const Executor& exec, View<const double, 2> numbers, std::string_view operation,
                  std::string_view name);

/// Rounding to float32 alone makes candidates this independent.
inline constexpr double float32_rank_tolerance = 0x1p-20;

/// The shapes that fit_candidates() and smooth_prolongator() need. A number has so many parts.
void check_fit(const Executor& exec, View<const Node, 1> aggregates,
               std::array<Index, 2> candidates, Index block_size, int parts);
void check_tentative(const Executor& exec, const Matrix& a, const Matrix& q, sparse::Shape r);

void check_block_size(Index block_size, std::string_view operation);
void check_threshold(double threshold, std::string_view operation);

}  // namespace amorpha::amg
