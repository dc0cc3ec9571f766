#pragma once

#include <array>
#include <span>
#include <vector>

namespace amorpha::glass {

/// The cubic spline through the points with these slopes at its ends. Each piece has the
/// coefficients of the powers of the distance from its first knot.
[[nodiscard]] std::vector<std::array<double, 4>> spline(std::span<const double> x,
                                                        std::span<const double> y,
                                                        std::array<double, 2> ends);

/// The slopes at the ends of the cubics through the first and the last four points.
[[nodiscard]] std::array<double, 2> end_slopes(std::span<const double> x,
                                               std::span<const double> y);

}  // namespace amorpha::glass
