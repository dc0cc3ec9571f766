#pragma once

// Piecewise linear curves on [0, 1]. Aevol's error depends on which points a curve has, and these
// have the same ones; but they come from one sweep over the triangles' sorted corners.

#include <amorpha/core/config.hpp>
#include <cstdint>
#include <span>
#include <vector>

namespace amorpha::evolve::standard {

struct Point {
  double x;
  double y;
  double slope = 0.0;  ///< Of the segment that ends here.
};

/// By x, from 0 to 1.
using Polyline = std::vector<Point>;

void set_slopes(Polyline& line);

struct Triangle {
  double m;
  double w;
  double height;  ///< Negative for an inhibitor.
  /// Aevol never raises the point at x = 1. A triangle that overhangs it goes straight to (1, 0)
  /// from here, the last point that its curve had when it was added. For all others, 1.
  double cut;
};

/// Adds up triangles, with the same bits for any order of them. Keep one, to reuse its room.
class TriangleSum {
 public:
  /// max(0, min(activators, 1) + inhibitors).
  const Polyline& operator()(std::span<const Triangle> triangles);

  /// In fixed point, so that the changes at a triangle's corners cancel exactly.
  struct Slope {
    std::uint64_t whole = 0;
    std::uint64_t fraction = 0;
  };

  struct Corner {
    double x;
    Slope bend;
    std::int32_t opened;  ///< 1 at a triangle's left foot, and −1 at its right.
    std::int32_t curve;   ///< 0 for activators, and 1 for inhibitors.
  };

 private:
  void list_corners(std::span<const Triangle> triangles);
  void sort_corners();
  void sweep();

  std::vector<Corner> listed_;
  std::vector<Corner> sorted_;
  std::vector<std::int32_t> bucket_starts_;
  Polyline line_;
};

/// Calls `visit(x, first's y, second's y)` at the points of both, in order.
template <class Visit>
void merge_points(const Polyline& first, const Polyline& second, Visit visit) {
  const Point* a = first.data();
  const Point* b = second.data();
  for (double x = 0.0; x < 1.0;) {
    const double ax = a->x;
    const double bx = b->x;
    x = ax < bx ? ax : bx;
    visit(x, a->y + a->slope * (x - ax), b->y + b->slope * (x - bx));
    a += static_cast<Index>(ax <= bx);
    b += static_cast<Index>(bx <= ax);
  }
}

/// The sum of the trapezoids between the two, each taken positive. Where the curves cross within
/// one, its lobes cancel, unless `is_true` is set.
[[nodiscard]] double area_between(const Polyline& first, const Polyline& second, bool is_true);

}  // namespace amorpha::evolve::standard
