#pragma once

#include <amorpha/glass/density_modes.hpp>
#include <optional>
#include <span>
#include <vector>

namespace amorpha::glass {

inline constexpr int max_partial_types = 16;

/// How S(q) is binned. Wavevectors are in radians per length.
struct StructureFactorOptions {
  double qmax = 0.0;  ///< Required.
  /// Shells of equal width up to qmax, or in a plane the pixels from q = 0 to qmax. 0 makes them
  /// as fine as the first cell's lattice can fill, up to 200 shells or 100 pixels.
  int bins = 0;
  /// Square pixels in this plane instead of shells. In 3D they are one pixel thick.
  std::optional<Plane> plane = std::nullopt;
  /// For partial structure factors: the number of types, which the frames number from 0.
  int types = 0;
  double tolerance = default_tolerance;
};

/// S(q), on the host. A plane has (2 bins + 1)² rows, with its second axis running fastest.
struct StructureFactor {
  /// (rows, 1): the mean |q| in a shell, or the middle of an empty one. (rows, 2): a pixel's
  /// middle.
  Array<double, 2> q;
  Array<Index, 1> modes;   ///< (rows): the wavevectors in each, over all frames.
  Array<double, 1> total;  ///< (rows): their mean |f(q)|²/N; NaN if there is none.
  /// (types, types, rows): the mean of Re(fₐ conj f_b)/N. All of them add up to `total`.
  Array<double, 3> partial;
};

/// Averages S(q) over frames. Bins are Cartesian, so the cell may change from frame to frame.
class StructureFactorAverage {
 public:
  /// `first` is the first frame's cell, which decides the default bins.
  /// @throws InvalidArgument for an option out of its range, or unless the cell is 2D or 3D and
  ///   periodic.
  StructureFactorAverage(const particles::Cell& first, const StructureFactorOptions& options);

  /// The options, with `bins` chosen.
  [[nodiscard]] const StructureFactorOptions& options() const { return options_; }

  /// One frame's partial sums, for add(). Several threads may call it at once.
  /// @throws InvalidArgument as density_modes does, and for a frame without particles.
  [[nodiscard]] std::vector<double> measure(const Executor& exec,
                                            const particles::Frame& frame) const;
  /// Adds what measure() gave for a frame.
  /// @throws InvalidArgument if the sums have another length than those of this average.
  void add(std::span<const double> partial_sums);

  /// S(q) over the frames that were added.
  [[nodiscard]] StructureFactor result() const;

 private:
  StructureFactorOptions options_;
  int dimension_;
  Index rows_;
  std::vector<double> sums_;
};

/// S(q) = |Σⱼ exp(−i q·xⱼ)|²/N of one frame, averaged over the wavevectors in each bin.
/// @throws InvalidArgument as StructureFactorAverage does.
[[nodiscard]] StructureFactor structure_factor(const Executor& exec, const particles::Frame& frame,
                                               const StructureFactorOptions& options);

}  // namespace amorpha::glass
