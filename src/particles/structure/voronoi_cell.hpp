#pragma once

// One particle's Voronoi cell, about the particle. A neighbour at the bond b keeps the points v
// with v · b ≤ (b² + wᵢ − wⱼ)/2, for weights w that are 0 unless the cells are radical. If no
// vertex is further than r, a neighbour further than r + √(r² + wⱼ − wᵢ) cuts nothing. A cell in
// two dimensions is a prism of height 1.

#include "particles/structure/close_ones.hpp"
#include "particles/structure/polyhedron.hpp"

namespace amorpha::particles {

/// In place of a slot, for faces without a particle beyond them.
inline constexpr int open_face = -1;
inline constexpr int provisional_face = -2;
inline constexpr int prism_cap = -3;

/// Two opposite faces of the parallelepiped that every cell is cut from.
struct Walls {
  Vector<3> normal{0.0, 0.0, 1.0};  ///< A unit vector.
  Range<double> range{-0.5, 0.5};   ///< Of x · normal; about the particle unless they are open.
  std::array<std::uint32_t, 2> images{};  ///< Of the particle itself, if they are periodic.
  bool is_open = false;
};

struct CellRules {
  std::array<Walls, 3> walls;
  Matrix<3> edges;  ///< Edge a crosses the walls a at unit speed.
  double rounding;  ///< A length that covers the error of a vertex.
  double shell;     ///< The typical radius of a particle's first shell.
  double snap;      ///< See VoronoiCell.
  double min_face;
  double min_edge;
  bool has_open_axis;
};

/// Cuts a polyhedron down to a particle's cell. All threads of the team make the same calls.
template <class Backend, std::size_t D, class Team, class Storage>
class VoronoiCell {
 public:
  /// Cuts are passed over that are shallower than `snap` of the distance to the nearest neighbour.
  AMORPHA_HD VoronoiCell(const WideSearcher<Backend, D>& searcher, const double* weights,
                         const CellRules& rules, int slot, double snap, Storage& storage)
      : searcher_(searcher),
        weights_(weights),
        rules_(rules),
        slot_(slot),
        snap_(snap),
        shape_(storage),
        weight_(weights == nullptr ? 0.0 : weights[slot]) {}

  /// Starts from no more than `extent` to each side. False if that or the storage may be too small.
  [[nodiscard]] AMORPHA_HD bool carve(const Candidates& listed, double extent, CloseOnes& close) {
    start(extent);
    set_depth();
    const double excess = searcher_.tree.boxes[1].weight - weight_;
    const double covered =
        close.list<Team>(searcher_, slot_, listed) ? cut_by_close(close, excess) : -1.0;
    measure_radius();
    if (reach(excess) > covered) cut_by_tree(excess, covered);
    // A radical cell need not hold its particle, and may lie wholly outside the box.
    return has_room_ && (shape_.vertex_count() > 0 || extent == HUGE_VAL);
  }

  [[nodiscard]] AMORPHA_HD Polyhedron<Team, Storage>& shape() { return shape_; }
  [[nodiscard]] AMORPHA_HD int slot() const { return slot_; }
  [[nodiscard]] AMORPHA_HD double snap() const { return snap_; }
  /// The distance to the nearest neighbour, but no more than is usual: a large particle has small
  /// faces.
  [[nodiscard]] AMORPHA_HD double nearest() const { return Least{}(nearest_, rules_.shell); }
  /// Another particle has the same position and weight. The first slot takes the cell.
  [[nodiscard]] AMORPHA_HD bool has_twin() const { return has_twin_; }

  /// As at a free surface: far beyond a usual shell, its nearest neighbour and its own size.
  [[nodiscard]] AMORPHA_HD bool reaches_far() {
    measure_radius();
    return radius_ > 2.0 * rules_.shell && radius_ > 4.0 * nearest_ && square_ > 16.0 * weight_;
  }

 private:
  static constexpr double unknown = 1e100;

  AMORPHA_HD static Vector<3> padded(const Vector<D>& v) {
    return {v[0], v[1], D == 3 ? v[D - 1] : 0.0};
  }

  AMORPHA_HD void start(double extent) {
    const Vector<D> x = searcher_.near.positions[slot_];
    std::array<Range<double>, 3> ranges{};
    std::array<Neighbor, 6> faces{};
    for (std::size_t a = 0; a < 3; ++a) {
      const Walls& walls = rules_.walls[a];
      const double own = walls.is_open ? dot(padded(x), walls.normal) : 0.0;
      const double most = a < D ? extent : 1.0;
      const int beyond = a < D ? (walls.is_open ? open_face : slot_) : prism_cap;
      const double low = walls.range.low - own;
      const double high = walls.range.high - own;
      ranges[a] = {Greatest{}(low, -most), Least{}(high, most)};
      faces[2 * a] = {low < -most ? provisional_face : beyond, walls.images[0]};
      faces[2 * a + 1] = {high > most ? provisional_face : beyond, walls.images[1]};
    }
    shape_.start(rules_.edges, ranges, faces);
  }

  AMORPHA_HD void measure_radius() {
    if (!is_changed_) return;
    is_changed_ = false;
    square_ = shape_.own_largest(
        [](const Vector<3>& v) { return D == 3 ? dot(v, v) : std::fma(v[0], v[0], v[1] * v[1]); });
    for (int half = Team::size / 2; half > 0; half /= 2)
      square_ = Greatest{}(square_, Team::value_in(Team::rank() ^ half, square_));
    radius_ = std::sqrt(square_);
  }

  /// No particle cuts from further away, if its weight exceeds this one's by at most `excess`.
  [[nodiscard]] AMORPHA_HD double reach(double excess) const {
    if (!has_room_ || shape_.vertex_count() == 0 || square_ + excess < 0.0) return -1.0;
    return radius_ + (excess == 0.0 ? radius_ : std::sqrt(square_ + excess));
  }

  struct Plane {
    Vector<D> bond;
    double offset;
    Neighbor beyond;
  };

  [[nodiscard]] AMORPHA_HD Plane plane_of(Neighbor neighbor, const Vector<D>& bond) {
    const double lead = weights_ == nullptr ? 0.0 : weights_[neighbor.slot] - weight_;
    const double square = dot(bond, bond);
    if (square > searcher_.near.grid.coincident || lead != 0.0)
      return {bond, 0.5 * (square - lead), neighbor};
    has_twin_ = true;
    return {{}, neighbor.slot < slot_ ? -1.0 : 1.0, neighbor};
  }

  [[nodiscard]] AMORPHA_HD bool may_cut(const Plane& plane) const {
    return plane.offset <= 0.0 ||
           plane.offset * plane.offset < square_ * dot(plane.bond, plane.bond);
  }

  /// False if it misses.
  AMORPHA_HD bool cut(const Plane& plane) {
    double length = 0.0;  // From |bond| to √3 times that.
    for (const double part : plane.bond) length += std::abs(part);
    const CutResult result =
        shape_.cut({padded(plane.bond), plane.offset}, depth_ * length, plane.beyond);
    if (result == CutResult::missed) {
      measure_radius();  // While all cuts hit, the radius is of no use.
      return false;
    }
    has_room_ = result == CutResult::made;
    is_changed_ = true;
    if (const double square = dot(plane.bond, plane.bond); square < nearest_ * nearest_) {
      nearest_ = std::sqrt(square);
      set_depth();
    }
    return true;
  }

  AMORPHA_HD void set_depth() { depth_ = Greatest{}(rules_.rounding, snap_ * nearest()); }

  /// Cuts roughly by the nearest first. Gives the distance up to which no other particle cuts.
  AMORPHA_HD double cut_by_close(CloseOnes& close, double excess) {
    const double radius = searcher_.near.reach.longest;
    const auto goes_on = [&](int bucket) {
      const double far = reach(excess);
      return has_room_ && far * far * CloseOnes::buckets >= bucket * radius * radius;
    };
    bool has_missed = false;
    close.take<Team>(goes_on, [&](Neighbor neighbor, bool is_waiting) {
      const Plane plane = plane_of(neighbor, searcher_.near.bond_to(slot_, neighbor));
      // The planes cut in turn. Once they begin to miss, each thread first tests its own.
      while (has_room_) {
        is_waiting = is_waiting && may_cut(plane);
        if (has_missed && count_bits(Team::vote(is_waiting)) > 3)
          is_waiting &= shape_.is_beyond({padded(plane.bond), plane.offset});
        const std::uint32_t votes = Team::vote(is_waiting);
        if (votes == 0) break;
        is_waiting &= Team::rank() > lowest_bit(votes);
        has_missed = !cut(Team::value_in(lowest_bit(votes), plane));
      }
      has_missed = true;
    });
    return radius * (1.0 - 1e-9);
  }

  AMORPHA_HD void cut_by_tree(double excess, double covered) {
    const double covered_square = covered < 0.0 ? -1.0 : covered * covered;
    const auto matters = [&](const Box<D>& box, double gap, const Vector<D>& from) {
      measure_radius();
      const double lead = box.weight - weight_;
      // No nearer particle is left. Beyond the radius, one at d cuts only if d² − lead < 2 d r.
      const double square = Greatest{}(gap, covered_square);
      const double twice_offset = square - lead;
      if (square > square_ && twice_offset > 0.0 &&
          twice_offset * twice_offset >= 4.0 * square * square_)
        return false;
      if (!has_room_ || shape_.vertex_count() == 0) return false;
      // A long cell is far smaller than its sphere. Of the box, the nearest point cuts a vertex
      // most.
      const Vector<D> low = box.low - from;
      const Vector<D> high = box.high - from;
      const auto gain_at = [&](const Vector<3>& v) {
        double gain = lead;
        for (std::size_t a = 0; a < D; ++a) {
          const double nearest = Least{}(Greatest{}(v[a], low[a]), high[a]);
          gain = std::fma(nearest, 2.0 * v[a] - nearest, gain);
        }
        return gain;
      };
      return gap == 0.0 || Team::any(shape_.own_largest(gain_at) > 0.0);
    };
    searcher_.for_each_in_tree(
        slot_, [&] { return Greatest{}(reach(excess), 0.0); }, matters,
        [&](Neighbor neighbor, const Vector<D>& bond) {
          if (!has_room_ || !(dot(bond, bond) > covered_square)) return;
          if (const Plane plane = plane_of(neighbor, bond); may_cut(plane)) cut(plane);
        });
  }

  const WideSearcher<Backend, D>& searcher_;
  const double* weights_;
  const CellRules& rules_;
  int slot_;
  double snap_;
  Polyhedron<Team, Storage> shape_;
  double weight_;
  double radius_ = unknown;  ///< No vertex is further. This and its square may be out of date.
  double square_ = unknown * unknown;
  double nearest_ = unknown;
  double depth_ = 0.0;  ///< Shallower cuts are passed over.
  bool is_changed_ = true;
  bool has_room_ = true;
  bool has_twin_ = false;
};

}  // namespace amorpha::particles
