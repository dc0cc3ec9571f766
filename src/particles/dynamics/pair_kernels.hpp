#pragma once

// Sums over the particles of many pairs of frames at once. They go by tiles of particles, each in
// the order of Team::fold, so that the device and the grouping of the pairs change no bit.

#include "core/backend.hpp"
#include "particles/dynamics/traced_frame.hpp"

namespace amorpha::particles {

inline constexpr int tile_size = 1024;

[[nodiscard]] AMORPHA_HD inline Index tiles_of(Index particles) {
  return (particles + tile_size - 1) / tile_size;
}

/// Vectors with a plane for each axis. One that starts with NaN does not count.
struct Planes {
  const double* data = nullptr;
  Index size = 0;
};

/// The displacements from an origin to a later frame, by the origin's places.
struct Motion {
  Index size = 0;
  const std::uint8_t* types = nullptr;  ///< Null if all are 0.
  /// |u|², or −1 for a particle that the later frame lacks. If it is null, the frames have one
  /// roster, and u = (to − from − drift) map.
  const double* squares = nullptr;
  const double* from = nullptr;
  const double* to = nullptr;
  Vector<3> drift{};
  Matrix<3> map{};
  bool is_mapped = false;  ///< The map is not the identity.

  template <std::size_t D>
  [[nodiscard]] AMORPHA_HD double square_of(Vector<D> change, bool maps) const {
    if (!maps) return dot(change, change);
    Vector<D> u{};
    for (std::size_t a = 0; a < D; ++a) {
      for (std::size_t b = 0; b < D; ++b) u[b] = std::fma(change[a], map[a][b], u[b]);
    }
    return dot(u, u);
  }

  template <std::size_t D>
  [[nodiscard]] AMORPHA_HD Vector<D> less_drift(Vector<D> change) const {
    for (std::size_t a = 0; a < D; ++a) change[a] -= drift[a];
    return change;
  }

  template <std::size_t D>
  [[nodiscard]] AMORPHA_HD Vector<D> change_at(Index place) const {
    return less_drift(planar_at<D>(to, size, place) - planar_at<D>(from, size, place));
  }

  template <std::size_t D>
  [[nodiscard]] AMORPHA_HD double square_at(Index place) const {
    return squares != nullptr ? squares[place] : square_of(change_at<D>(place), is_mapped);
  }
};

struct MotionSums {
  double count = 0.0;
  double squares = 0.0;
  double fourth_powers = 0.0;
  double waves = 0.0;
  double overlapping = 0.0;
  double largest_square = 0.0;

  AMORPHA_HD void merge(const MotionSums& other) {
    count += other.count;
    squares += other.squares;
    fourth_powers += other.fourth_powers;
    waves += other.waves;
    overlapping += other.overlapping;
    largest_square = other.largest_square > largest_square ? other.largest_square : largest_square;
  }
};

/// What is summed.
struct Probe {
  int dimension = 3;
  int types = 1;
  double wave_scale = 0.0;  ///< (q/π)²
  double overlap_square = 0.0;
};

/// Two frames whose displacements have to be written out: their rosters differ, or they are fitted
/// or caged.
struct FramePairing {
  const TracedFrame* origin;
  const TracedFrame* target;
  Motion* motion;
};

template <class Backend>
struct PairKernels {
  static std::vector<Vector<3>> means(Backend backend, int dimension,
                                      const std::vector<Planes>& arrays);
  /// Gives each motion its drift and its squares, which lie in the array returned. It takes
  /// off the affine motion that fits best along the `normals`, whose other rows are zero.
  static Array<double, 1> write_out(Backend backend, int dimension,
                                    const std::optional<CellMatrix>& normals,
                                    const std::vector<FramePairing>& pairs);
  /// By motion and type.
  static std::vector<MotionSums> sums(Backend backend, const Probe& probe,
                                      const std::vector<Motion>& motions);
  /// The counts of |u| in `bins` bins from 0, over all motions.
  static std::vector<Index> histogram(Backend backend, int dimension,
                                      const std::vector<Motion>& motions, int bins, double width);
};

/// Fills `sums`, which is by tile, motion and type. It is the tuned form of summing::sum_tiles.
void sum_tiles(Cpu backend, const Probe& probe, View<const Motion, 1> motions,
               View<MotionSums, 3> sums);

}  // namespace amorpha::particles
