#pragma once

// The selected particles of a frame, and the space that they take up in its cell.

#include <string_view>

#include "core/algorithms.hpp"
#include "glass/spectrum.hpp"

namespace amorpha::glass {

struct SampleTotals {
  Index count = 0;
  double sum = 0.0;
  Range<double> values = {};
  std::array<Range<double>, 3> extents = {};  ///< In units of the cell's vectors.

  [[nodiscard]] AMORPHA_HD SampleTotals merged(const SampleTotals& other) const {
    SampleTotals both{count + other.count, sum + other.sum, Merge{}(values, other.values)};
    for (int a = 0; a < 3; ++a) both.extents[a] = Merge{}(extents[a], other.extents[a]);
    return both;
  }
};

/// Neither empty space nor a few stray particles change these much. Both are 0 for a single point.
struct SampleScales {
  double spacing;
  double width;  ///< The least, but more than a film's thickness.
};

/// Borrows the frame and the weights.
class Sample {
 public:
  /// @throws InvalidArgument for a position or a selected value that is not finite.
  Sample(const Executor& exec, const particles::Frame& frame, const Weights& weights,
         std::string_view operation);

  [[nodiscard]] const particles::Frame& frame() const { return frame_; }
  [[nodiscard]] View<const bool, 1> selected() const { return selected_; }
  [[nodiscard]] const SampleTotals& totals() const { return totals_; }

  /// From the first particle to the last, across the planes of the other axes.
  [[nodiscard]] double extent(int axis) const;

  /// No two particles are farther apart. It is infinite if an axis is periodic.
  [[nodiscard]] double diagonal() const;

  /// The smallest periodic cell that has the same pairs up to the distance `gap`.
  [[nodiscard]] particles::Cell fitted_cell(double gap) const;

  [[nodiscard]] SampleScales scales(const Executor& exec) const;

 private:
  /// Between the cell's faces; 1 for an open axis.
  [[nodiscard]] double cell_width(int axis) const;

  particles::Frame frame_;
  View<const bool, 1> selected_;
  particles::CellMatrix vectors_;  ///< Short ones for periodic axes; unit normals for open ones.
  SampleTotals totals_;
};

}  // namespace amorpha::glass
