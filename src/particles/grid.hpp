#pragma once

// The bins of a cell list. They follow the lattice, and cover only the stretch of an axis that
// holds particles. Axis 0 varies fastest in a bin's key and has finer bins, so that the
// candidates in one row of bins are one short run of the sorted particles.

#include <amorpha/particles/cell.hpp>
#include <array>
#include <cstdint>

#include "core/algorithms.hpp"
#include "particles/lattice.hpp"

namespace amorpha::particles {

/// Bonds and shifts of particles further out than this many cells would be mostly rounding.
inline constexpr double farthest_image = 1e9;

/// Consecutive bins along one axis; they continue into the next periodic image.
struct Window {
  int bin;
  int image;
  int count;
};

struct GridAxis {
  CellVector edge{};    ///< The lattice vector.
  CellVector normal{};  ///< x · normal − start is the coordinate, in bins.
  double start = 0.0;
  double per_length = 0.0;  ///< |normal|
  double per_bin = 1.0;     ///< 1 / bins
  int bins = 1;
  bool periodic = false;  ///< False also where a gap keeps all images out of reach.

  template <std::size_t D>
  [[nodiscard]] AMORPHA_HD double coordinate(const Vector<D>& x) const {
    return dot(x, head<D>(normal)) - start;
  }

  [[nodiscard]] AMORPHA_HD int clamped(double bin) const {
    const double last = bins - 1;
    return static_cast<int>(bin > 0.0 ? (bin < last ? bin : last) : 0.0);
  }

  /// The bins within `reach` of a wrapped position.
  template <std::size_t D>
  [[nodiscard]] AMORPHA_HD Window window(const Vector<D>& x, double reach) const {
    const double middle = coordinate(x);
    const double low = middle - reach * per_length;
    const double high = middle + reach * per_length;
    if (!periodic) return {clamped(low), 0, clamped(high) - clamped(low) + 1};
    const auto first = static_cast<int>(std::floor(low));
    const int count = static_cast<int>(std::floor(high)) - first + 1;
    if (first >= 0 && first < bins) return {first, 0, count};
    const int image = (first < 0 ? first - bins + 1 : first) / bins;
    return {first - image * bins, image, count};
  }
};

template <std::size_t D>
struct Placed {
  Vector<D> position;  ///< Wrapped into the grid.
  std::uint64_t key;   ///< Of its bin.
};

struct Grid {
  std::array<GridAxis, max_dimension> axes;
  std::uint64_t bins = 1;  ///< In all.
  double slack = 0.0;      ///< A length that covers the rounding in coordinates.
  /// Particles coincide up to this squared distance, which the rounding of cell vectors can leave
  /// between a particle and its copy on the opposite face.
  double coincident = 0.0;

  template <std::size_t D>
  [[nodiscard]] AMORPHA_HD Placed<D> place(const Vector<D>& x) const {
    Placed<D> placed{x, 0};
    for (std::size_t a = D; a-- > 0;) {
      const GridAxis& axis = axes[a];
      double bin = axis.coordinate(x);
      if (axis.periodic && !(bin >= 0.0 && bin < axis.bins)) {
        const double image = std::floor(bin * axis.per_bin);
        bin -= image * axis.bins;
        for (std::size_t b = 0; b < D; ++b) {
          placed.position[b] = std::fma(-image, axis.edge[b], placed.position[b]);
        }
      }
      placed.key = placed.key * static_cast<std::uint64_t>(axis.bins) +
                   static_cast<std::uint64_t>(axis.clamped(bin));
    }
    return placed;
  }
};

/// Lays bins over `n` particles whose fractional coordinates in `vectors` span `spans`. The bins
/// suit `reach`, and a search may go as far as `longest`.
///
/// @throws InvalidArgument if the reach spans too many periodic images, or the particles lie so
///         far out that rounding exceeds a cell.
[[nodiscard]] Grid plan_grid(const Cell& cell, const CellMatrix& vectors,
                             const std::array<Range<double>, max_dimension>& spans, Index n,
                             double reach, double longest);

/// The error for a cutoff that gives about `neighbors` to each particle.
[[noreturn]] void refuse_crowding(double reach, double neighbors);

}  // namespace amorpha::particles
