#pragma once

// Measures a finished cell: its volume, the faces that count, and what it shows of the frame.

#include <amorpha/particles/voronoi.hpp>

#include "core/atomic.hpp"
#include "particles/structure/voronoi_cell.hpp"

namespace amorpha::particles {

/// Where the cells go. Either group may be null.
struct CellRecords {
  // By row:
  double* volume = nullptr;
  std::int32_t* faces = nullptr;
  std::int32_t* index = nullptr;  ///< (voronoi_orders, n); null in two dimensions.
  bool* valid = nullptr;

  // Each slot takes a stretch of a pool, in no fixed order.
  Index* pool_used = nullptr;
  Index pool_room = 0;
  Neighbor* neighbors = nullptr;
  double* areas = nullptr;
  Index* firsts = nullptr;
  Index* counts = nullptr;
  bool* is_open = nullptr;
};

/// A sum of the bits below.
using CellFindings = std::uint8_t;
inline constexpr CellFindings needs_room = 1;
inline constexpr CellFindings has_tiny_edge = 2;
inline constexpr CellFindings is_degenerate = 4;  ///< It has more tiny edges than chance gives.
inline constexpr CellFindings is_hidden = 8;
inline constexpr CellFindings is_exposed = 16;  ///< It is valid, but reaches far into empty space.

/// Shares of the distance to the nearest neighbour. 1% of a liquid's cells have a tiny edge.
inline constexpr double tiny_edge = 3e-4;
inline constexpr double lattice_snap = 5e-4;

/// A thread's counts of the edges of one face, and then of all its faces.
struct EdgeCounts {
  double shortest;  ///< That counts.
  double noise;     ///< A shorter edge is degenerate.
  double rounding;
  double tiny;
  int sides = 0;
  int true_sides = 0;
  int tiny_sides = 0;
  int noise_sides = 0;

  AMORPHA_HD void add(double square) {
    const bool is_tiny = square > rounding * rounding && square < tiny * tiny;
    sides += square > shortest * shortest ? 1 : 0;
    true_sides += square > noise * noise ? 1 : 0;
    tiny_sides += is_tiny ? 1 : 0;
    noise_sides += square < noise * noise ? 1 : 0;
  }
};

/// A cell that passed over shallow cuts keeps the exact volume from before.
template <class Backend, std::size_t D, class Team, class Storage>
AMORPHA_HD CellFindings record_cell(VoronoiCell<Backend, D, Team, Storage>& cell,
                                    const WideSearcher<Backend, D>& searcher,
                                    const CellRules& rules, const CellRecords& records) {
  const int vertices = cell.shape().vertex_count();
  Index first = 0;
  int room = 0;
  if (records.neighbors != nullptr) {
    room = vertices / 2 + (D == 3 ? 2 : 0);  // By Euler's formula.
    first = Team::value_in(0, Team::rank() == 0 ? atomic_take(records.pool_used, room) : 0);
    if (first + room > records.pool_room) room = 0;
  }

  // An edge that a passed-over cut leaves is a few times longer than that cut is deep.
  const double noise = Greatest{}(64.0 * rules.rounding, 5.0 * cell.snap() * cell.nearest());
  EdgeCounts edges{Greatest{}(noise, rules.min_edge), noise, rules.rounding,
                   tiny_edge * cell.nearest()};
  double volume = 0.0;
  int faces = 0;
  std::array<std::int32_t, voronoi_orders> index{};
  bool is_open = cell.has_twin();
  bool is_provisional = false;
  const auto add_side = [&](const Vector<3>& edge) {
    if (D == 3) edges.add(dot(edge, edge));
  };
  cell.shape().consume_faces(add_side, [&](const Face& face, bool exists) {
    const double area = norm(face.area);
    const int beyond = exists ? face.beyond.slot : prism_cap;
    if (D == 2 && beyond != prism_cap) edges.add(area * area);
    const double cone = dot(face.corner, face.area);
    for (int k = 0, count = count_bits(Team::vote(exists)); k < count; ++k)
      volume += Team::value_in(k, cone);
    constexpr int least_sides = D == 2 ? 1 : 3;
    is_provisional |= beyond == provisional_face;
    is_open |= beyond == open_face && edges.true_sides >= least_sides;
    const bool counts = beyond >= 0 && area > rules.min_face && edges.sides >= least_sides;
    const std::uint32_t votes = Team::vote(counts);
    if (const int place = faces + Team::count_before(votes); counts && place < room) {
      records.neighbors[first + place] = face.beyond;
      records.areas[first + place] = area;
    }
    faces += count_bits(votes);
    for (int k = 0; k < voronoi_orders; ++k)
      index[k] += count_bits(Team::vote(counts && edges.sides == k + 3));
    edges.sides = edges.true_sides = 0;
  });
  if (Team::any(is_provisional)) return needs_room;
  const bool reaches_far = cell.reaches_far();
  is_open = Team::any(is_open) || (reaches_far && rules.has_open_axis);

  if (Team::rank() == 0 && records.neighbors != nullptr) {
    records.firsts[cell.slot()] = first;
    records.counts[cell.slot()] = Least{}(faces, room);
    records.is_open[cell.slot()] = is_open || reaches_far;
  }
  if (Team::rank() == 0 && records.volume != nullptr) {
    const Index row = searcher.near.rows[cell.slot()];
    if (cell.snap() == 0.0) records.volume[row] = std::abs(volume) / 3.0;
    records.faces[row] = faces;
    records.valid[row] = !is_open;
    for (int k = 0; k < voronoi_orders && D == 3; ++k)
      records.index[k * searcher.tree.size + row] = index[k];
  }
  // Close packings have six degenerate vertices, and each edge is counted from both sides. An edge
  // that is hardly longer than our own rounding is never there by chance.
  const int tiny_sides = Team::sum(edges.tiny_sides);
  const bool has_several =
      Team::any(edges.noise_sides > 0) || tiny_sides >= Greatest{}(12, vertices / 4);
  return (tiny_sides == 0 ? 0 : has_tiny_edge | (has_several ? is_degenerate : 0)) |
         (vertices == 0 && !is_open ? is_hidden : 0) | (reaches_far && !is_open ? is_exposed : 0);
}

}  // namespace amorpha::particles
