#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/particles/frame.hpp>
#include <cstdint>
#include <vector>

namespace amorpha::particles {

/// A cutoff that gives particles more neighbours than this, on average, is refused.
inline constexpr Index max_neighbors = 100'000;

/// The most that NeighborOptions::nearest may ask for.
inline constexpr int max_nearest = 200;

/// The most types that cutoffs by pair may name.
inline constexpr int max_cutoff_types = 63;

/// When particles of diameters Dᵢ and Dⱼ, a distance r apart, are neighbours.
enum class DiameterRule : std::uint8_t {
  none,   ///< r < cutoff
  shift,  ///< r − ((Dᵢ + Dⱼ)/2 − 1) < cutoff, in reduced units
  scale,  ///< r < cutoff (Dᵢ + Dⱼ)/2
};

/// The cutoff between two types, in either order.
struct PairCutoff {
  std::int32_t first = 0;
  std::int32_t second = 0;
  double cutoff = 0.0;
};

/// How the Voronoi cells are drawn, and which of their faces count.
struct VoronoiOptions {
  bool radical = false;   ///< Weights each particle by its radius squared; needs the diameters.
  double min_face = 0.0;  ///< Smaller faces do not count: an area, or in 2D a length.
  double min_edge = 0.0;  ///< Shorter edges do not count, nor faces left with fewer than three.
};

/// Who is a neighbour, by one of three rules: by cutoff, the nearest few, or those that share a
/// Voronoi face.
struct NeighborOptions {
  /// Neighbour radius. It may stay 0 if `pair_cutoffs` covers every pair of types present.
  double cutoff = 0.0;
  DiameterRule diameter_rule = DiameterRule::none;
  std::vector<PairCutoff> pair_cutoffs = {};  ///< Override `cutoff`. Not with a diameter rule.
  int nearest = 0;  ///< So many periodic images for each particle. Such bonds need not be mutual.
  std::optional<VoronoiOptions> voronoi = std::nullopt;  ///< In two or three dimensions.

  [[nodiscard]] bool is_by_cutoff() const { return nearest == 0 && !voronoi; }
};

/// What a NeighborList holds besides its offsets. An array that is not asked for stays empty.
struct ListOptions {
  bool i = true;
  bool j = true;
  bool shifts = true;
  bool vectors = true;
  bool distances = true;
  /// Lists each bond once, with i ≤ j. Of a particle's two opposite images of itself, one is taken.
  bool half = false;
  bool areas = false;  ///< Needs Voronoi neighbours.
};

/// Every bond, by default once from each end, grouped by its first particle. The order within a
/// group is arbitrary but the same on every device.
struct NeighborList {
  Array<Index, 1> offsets;        ///< (n + 1): i's bonds are offsets(i) to offsets(i + 1).
  Array<std::int32_t, 1> i;       ///< (bonds)
  Array<std::int32_t, 1> j;       ///< (bonds)
  Array<std::int32_t, 2> shifts;  ///< (bonds, dim): whole cell vectors added to xⱼ.
  Array<double, 2> vectors;       ///< (bonds, dim): xⱼ − xᵢ + shifts · cell.
  Array<double, 1> distances;     ///< (bonds)
  Array<double, 1> areas;         ///< (bonds): of the Voronoi face; in 2D its length.
};

/// Finds every periodic image within reach of each particle, its own images too in a thin cell.
/// Takes O(n) time at fixed density.
///
/// @throws InvalidArgument for a position that is not finite, a singular cell, or a cutoff that
///         is not positive or reaches more than `max_neighbors`.
[[nodiscard]] NeighborList neighbor_list(const Executor& exec, const Frame& frame,
                                         const NeighborOptions& options,
                                         const ListOptions& wanted = {});

/// The first minimum of the radial distribution g(r), which closes the first shell of
/// neighbours and is the usual cutoff. Empty if the frame is too small to show one. The frame
/// is on the host.
///
/// @throws InvalidArgument for a position that is not finite, or a singular cell.
[[nodiscard]] std::optional<double> suggest_cutoff(const Executor& exec, const Frame& frame);

}  // namespace amorpha::particles
