#pragma once

#include <amorpha/particles/frame.hpp>

namespace amorpha::particles {

/// Gives the open axes that have no length one that covers a frame's particles, so that later
/// frames are cut alike.
class Extent {
 public:
  Extent() = default;
  /// The positions may lie on any device.
  Extent(const Executor& exec, View<const double, 2> positions, const Cell& cell);

  /// Each new length is at least `least`. An axis along which it would be 0 stays as it is.
  [[nodiscard]] Cell applied(Cell cell, double least = 0.0) const;

 private:
  /// In multiples of the completed cell's vectors.
  CellVector low_ = {};
  CellVector high_ = {};
};

}  // namespace amorpha::particles
