#pragma once

// A convex polyhedron that a team of threads cuts by one plane after another. Three edges meet at
// every vertex, and a cut only follows the links between them (Powell and Abel, J. Comput. Phys.
// 297, 340, 2015). So the faces stay closed whichever vertices rounding puts beyond the plane, and
// a degenerate vertex is merely several that coincide. No number depends on the team's size.
//
// Half-edge 4v + s, for s < 3, leaves vertex v. `next` gives the one after it around its face. If
// that is 4w + t, then 4w + (t − 1) mod 3 runs back to v.

#include "core/team.hpp"
#include "core/unroll.hpp"
#include "particles/cell_list.hpp"

namespace amorpha::particles {

/// Room for 64 vertices, on the stack or in shared memory.
struct SmallStorage {
  using Link = std::uint8_t;
  using Flags = std::array<std::uint64_t, 1>;  ///< A bit for each vertex; each thread has a copy.
  static constexpr int words = 1;
  static constexpr int grain = 1;  ///< The words that come into use together.
  static constexpr int face_room = 64;
  alignas(32) std::array<double, 64> x, y, z;
  std::array<Neighbor, face_room> faces;
  std::array<Link, 256> next, face;
  std::array<Link, 64> listed, fresh;

  [[nodiscard]] AMORPHA_HD static Flags flags(int /*which*/) { return {}; }
};

/// Room for 64 · words vertices in borrowed memory.
struct LargeStorage {
  using Link = std::int32_t;
  using Flags = std::uint64_t*;  ///< All threads write the same to them.
  static constexpr Index doubles_per_word = 3 * 64 + 128 + 256 + 64 + 2;
  static constexpr int grain = 4;
  int words;
  int face_room;
  double *x, *y, *z;
  Neighbor* faces;
  Link *next, *face, *listed, *fresh;

  AMORPHA_HD LargeStorage(double* memory, Index count)
      : words(static_cast<int>(count)),
        face_room(128 * words),
        x(memory),
        y(x + 64 * count),
        z(y + 64 * count),
        faces(reinterpret_cast<Neighbor*>(z + 64 * count)),
        next(reinterpret_cast<Link*>(faces + face_room)),
        face(next + 256 * count),
        listed(face + 256 * count),
        fresh(listed + 64 * count) {}

  [[nodiscard]] AMORPHA_HD Flags flags(int which) const {
    return reinterpret_cast<Flags>(fresh + Index{64} * words) + Index{which} * words;
  }
};

/// The half-space where x · normal ≤ offset.
struct HalfSpace {
  Vector<3> normal;
  double offset;
};

enum class CutResult : std::uint8_t { missed, made, no_room };

struct Face {
  Neighbor beyond;
  Vector<3> corner;
  Vector<3> area;  ///< These vectors point all outwards or all inwards.
};

template <class Team, class Storage>
class Polyhedron {
 public:
  AMORPHA_HD explicit Polyhedron(Storage& storage)
      : at_(storage), alive_(storage.flags(0)), gone_(storage.flags(1)) {}

  /// Makes it the parallelepiped of Σₐ tₐ · edges[a], for each tₐ in its range. `faces` are those
  /// at the low and the high end of each.
  AMORPHA_HD void start(const Matrix<3>& edges, const std::array<Range<double>, 3>& ranges,
                        const std::array<Neighbor, 6>& faces) {
    open_words(0);
    alive_[0] = 0xFF;
    for (int k = 0; k < 6 && Team::rank() == 0; ++k) at_.faces[k] = faces[k];
    // A mirror image of a corner has its edges in the other order.
    const auto axis_of = [](int v, int s) {
      return ((v ^ v >> 1 ^ v >> 2) & 1) == 0 ? s : (3 - s) % 3;
    };
    AMORPHA_UNROLL
    for (int v = Team::rank(); v < 8; v += Team::size) {
      Vector<3> along{};
      for (int a = 0; a < 3; ++a) along[a] = (v >> a & 1) == 0 ? ranges[a].low : ranges[a].high;
      place(v, times(along, edges));
      for (int s = 0; s < 3; ++s) {
        const int axis = axis_of(v, s);
        const int w = v ^ 1 << axis;
        const int t = (axis_of(w, axis) + 1) % 3;
        const int across = 3 - axis - axis_of(w, t);
        link(4 * v + s, 4 * w + t);
        at_.face[4 * v + s] = static_cast<Link>(2 * across + (v >> across & 1));
      }
    }
    Team::sync();
  }

  [[nodiscard]] AMORPHA_HD int vertex_count() const { return vertices_; }

  /// The largest of 0 and `measure(vertex)`, among this thread's share of the vertices. Those that
  /// are free count as the origin.
  template <class Measure>
  [[nodiscard]] AMORPHA_HD double own_largest(Measure measure) const {
    std::array<double, lanes> most{};
    for (int first = lanes * Team::rank(); first < end_; first += lanes * Team::size) {
      for (int lane = 0; lane < lanes; ++lane)
        most[lane] = Greatest{}(most[lane], measure(vertex(first + lane)));
    }
    for (int lane = 1; lane < lanes; ++lane) most[0] = Greatest{}(most[0], most[lane]);
    return most[0];
  }

  /// Whether a vertex lies outside, where free ones are at the origin, as one thread finds by
  /// itself.
  [[nodiscard]] AMORPHA_HD bool is_beyond(const HalfSpace& kept) const {
    bool any = false;
    for (int first = 0; first < end_; first += 4) {
      for (int v = first; v < first + 4; ++v) any |= dot(vertex(v), kept.normal) > kept.offset;
    }
    return any;
  }

  /// Removes what lies outside, unless no vertex lies further than `tolerance`, in units of the
  /// offset.
  AMORPHA_HD CutResult cut(const HalfSpace& kept, double tolerance, Neighbor beyond) {
    if (!mark_gone(kept.normal, kept.offset + tolerance)) return CutResult::missed;
    const int count =
        list_half_edges(gone_, [&](int edge) { return !is_gone(at_.next[edge] >> 2); });
    if (face_count_ == at_.face_room || !take_vertices(count)) return CutResult::no_room;
    const auto face = static_cast<Link>(face_count_++);
    if (Team::rank() == 0) at_.faces[face] = beyond;

    // Each edge from a vertex that goes to one that stays gets a new vertex u. Its half-edges lead
    // to the vertex that stays, along the old face, and along the new face.
    for (int k = Team::rank(); k < count; k += Team::size) {
      const int edge = at_.listed[k];
      const int u = at_.fresh[k];
      const int onward = at_.next[edge];
      const int back = onward + ((onward & 3) == 0 ? 2 : -1);
      const Vector<3> outer = vertex(edge >> 2);
      const Vector<3> inner = vertex(onward >> 2);
      const double height = dot(outer, kept.normal) - kept.offset;
      const double depth = Greatest{}(kept.offset - dot(inner, kept.normal), 0.0);
      place(u, inner + (depth / (depth + height)) * (outer - inner));
      link(4 * u, onward);
      link(4 * u + 1, at_.next[back]);
      link(edge, 4 * u);
      link(back, 4 * u + 1);
      at_.face[4 * u] = at_.face[edge];
      at_.face[4 * u + 1] = at_.face[back];
      at_.face[4 * u + 2] = face;
    }
    Team::sync();
    for (int k = Team::rank(); k < count; k += Team::size) {
      const int u = at_.fresh[k];
      int onward = at_.next[4 * u + 1];
      while (is_gone(onward >> 2)) onward = at_.next[onward];
      link(4 * u + 1, onward);
      link(onward + 2, 4 * u + 2);
    }
    for_each_word(gone_, 0, [&](int word, std::uint64_t gone) {
      for_each_bit(gone, word, [&](int v, bool is_set) {
        if (is_set) place(v, {});
        return true;
      });
      vertices_ -= count_bits(gone);
      alive_[word] &= ~gone;
    });
    Team::sync();
    return CutResult::made;
  }

  /// Gives each thread a face at a time, in a fixed order: it calls `side(edge)` for each edge, and
  /// then all call `visit(face, exists)`. This may use up the links.
  template <class Side, class Visit>
  AMORPHA_HD void consume_faces(Side&& side, Visit&& visit) {
    // A face starts at its lowest half-edge. One thread finds those by what it has not yet walked.
    if constexpr (Team::size == 1) {
      for_each_word(alive_, 0, [&](int word, std::uint64_t alive) {
        for_each_bit(alive, word, [&](int v, bool) {
          for (int edge = 4 * v; edge < 4 * v + 3; ++edge) {
            if (at_.next[edge] != walked) visit(walk_face(edge, side), true);
          }
          return true;
        });
      });
    } else {
      const int count = list_half_edges(alive_, [&](int start) {
        int edge = at_.next[start];
        while (edge > start) edge = at_.next[edge];
        return edge == start;
      });
      for (int k = Team::rank(); k - Team::rank() < Least{}(count, 64 * at_.words); k += Team::size)
        visit(k < count ? walk_face(at_.listed[k], side) : Face{}, k < count);
    }
  }

 private:
  using Link = typename Storage::Link;
  static constexpr int lanes = Team::size == 1 ? 4 : 1;  // Vertices in a thread's vector.
  static constexpr int walked = 3;                       // No half-edge has this number.

  static constexpr bool is_small = Storage::grain == 1;

  [[nodiscard]] AMORPHA_HD int used_words() const { return is_small ? 1 : used_words_; }
  [[nodiscard]] AMORPHA_HD Vector<3> vertex(int v) const { return {at_.x[v], at_.y[v], at_.z[v]}; }
  AMORPHA_HD void link(int edge, int onward) { at_.next[edge] = static_cast<Link>(onward); }

  AMORPHA_HD void place(int v, const Vector<3>& position) {
    at_.x[v] = position[0];
    at_.y[v] = position[1];
    at_.z[v] = position[2];
  }

  [[nodiscard]] AMORPHA_HD bool is_gone(int v) const {
    return (gone_[is_small ? 0 : v >> 6] >> (v & 63) & 1U) != 0;
  }

  /// Free vertices lie at the origin.
  AMORPHA_HD void open_words(int first) {
    Team::sync();
    used_words_ = first + Storage::grain;
    for (int v = Team::rank(); v < 64 * Storage::grain; v += Team::size) place(64 * first + v, {});
    for (int word = first; word < used_words_; ++word) alive_[word] = gone_[word] = 0;
    Team::sync();
  }

  /// All threads call `visit(word, bits)` for the words in use that differ from `dull`.
  template <class Visit>
  AMORPHA_HD void for_each_word(const typename Storage::Flags& flags, std::uint64_t dull,
                                Visit&& visit) const {
    if constexpr (is_small) {
      visit(0, flags[0]);
    } else {
      for (int first = 0; first < used_words_; first += Team::size) {
        const std::uint64_t own =
            first + Team::rank() < used_words_ ? flags[first + Team::rank()] : dull;
        for (std::uint32_t votes = Team::vote(own != dull); votes != 0; votes &= votes - 1)
          visit(first + lowest_bit(votes), Team::value_in(lowest_bit(votes), own));
      }
    }
  }

  /// All threads call `visit(vertex, is_set)` with consecutive vertices, until the set bits are
  /// through or it gives false.
  template <class Visit>
  AMORPHA_HD static void for_each_bit(std::uint64_t bits, int word, Visit&& visit) {
    if constexpr (Team::size == 1) {
      while (bits != 0 && visit(64 * word + lowest_bit(bits), true)) bits &= bits - 1;
    } else {
      for (int first = 0; first < 64; first += Team::size) {
        const auto part = static_cast<std::uint32_t>(bits >> first) & (~0U >> (32 - Team::size));
        if (part != 0 && !visit(64 * word + first + Team::rank(), (part >> Team::rank() & 1U) != 0))
          return;
      }
    }
  }

  /// A large polyhedron's words go several at a time, so that a GPU waits for their loads together.
  AMORPHA_HD bool mark_gone(const Vector<3>& normal, double limit) {
    constexpr int width = lanes * Team::size;
    constexpr int together = Team::size == 1 ? 1 : Storage::grain;
    std::uint64_t any = 0;
    for (int word = 0; word < used_words(); word += together) {
      std::array<std::array<std::uint64_t, lanes>, together> bits{};
      std::array<std::uint64_t, together> alive{};
      for (int k = 0; k < together; ++k) alive[k] = alive_[word + k];
      const int used = end_ - 64 * word;
      for (int first = Team::size > 1 ? 64 - width : Least{}(used, 64) - width; first >= 0;
           first -= width) {
        if (first >= used) continue;
        std::array<std::array<double, lanes>, together> heights{};
        for (int k = 0; k < together; ++k) {
          for (int lane = 0; lane < lanes; ++lane)
            heights[k][lane] = dot(vertex(64 * (word + k) + first + Team::rank() + lane), normal);
        }
        for (int k = 0; k < together; ++k) {
          for (int lane = 0; lane < lanes; ++lane)
            bits[k][lane] = bits[k][lane] << width | Team::vote(heights[k][lane] > limit);
        }
      }
      for (int k = 0; k < together; ++k) {
        for (int lane = 1; lane < lanes; ++lane) bits[k][0] |= bits[k][lane] << lane;
        any |= gone_[word + k] = bits[k][0] & alive[k];
      }
    }
    if (!is_small) Team::sync();
    return any != 0;
  }

  /// Lists the half-edges of these vertices that are `wanted`, rising, as far as there is room, and
  /// counts them all.
  template <class Wanted>
  AMORPHA_HD int list_half_edges(const typename Storage::Flags& vertices, Wanted&& wanted) {
    int count = 0;
    for_each_word(vertices, 0, [&](int word, std::uint64_t bits) {
      for_each_bit(bits, word, [&](int v, bool is_set) {
        std::array<bool, 3> is_wanted{};
        int place = count;
        for (int s = 0; s < 3; ++s) {
          is_wanted[s] = is_set && wanted(4 * v + s);
          const std::uint32_t votes = Team::vote(is_wanted[s]);
          place += Team::count_before(votes);
          count += count_bits(votes);
        }
        // One thread saves a branch by writing what it will overwrite.
        for (int s = 0; s < 3; ++s) {
          if ((Team::size == 1 || is_wanted[s]) && place < 64 * at_.words)
            at_.listed[place] = static_cast<Link>(4 * v + s);
          place += is_wanted[s] ? 1 : 0;
        }
        return true;
      });
    });
    Team::sync();
    return count;
  }

  /// Makes the lowest free ones alive and `fresh`, if there are so many.
  AMORPHA_HD bool take_vertices(int count) {
    if (vertices_ + count > 64 * at_.words) return false;
    vertices_ += count;
    while (!is_small && vertices_ > 64 * used_words()) open_words(used_words());
    int taken = 0;
    for_each_word(alive_, ~std::uint64_t{0}, [&](int word, std::uint64_t bits) {
      if (taken == count) return;
      for_each_bit(~bits, word, [&](int v, bool is_free) {
        const int place = taken + Team::count_before(Team::vote(is_free));
        if (is_free && place < count) at_.fresh[place] = static_cast<Link>(v);
        const std::uint32_t took = Team::vote(is_free && (Team::size == 1 || place < count));
        bits |= std::uint64_t{took} << ((v - Team::rank()) & 63);
        end_ = Greatest{}(end_, (v - Team::rank() + highest_bit(took) + 4) & -4);
        taken += count_bits(took);
        return taken < count;
      });
      alive_[word] = bits;
    });
    Team::sync();
    return true;
  }

  template <class Side>
  AMORPHA_HD Face walk_face(int start, Side& side) {
    const Vector<3> corner = vertex(start >> 2);
    Vector<3> previous{};
    Vector<3> area{};
    int edge = start;
    do {
      const int onward = at_.next[edge];
      if (Team::size == 1) link(edge, walked);
      edge = onward;
      const Vector<3> spoke = vertex(edge >> 2) - corner;
      side(spoke - previous);
      area = area + cross(previous, spoke);
      previous = spoke;
    } while (edge != start);
    return {at_.faces[at_.face[start]], corner, 0.5 * area};
  }

  Storage& at_;
  typename Storage::Flags alive_;
  typename Storage::Flags gone_;  ///< In the present cut.
  int used_words_ = 0;
  int vertices_ = 8;
  int end_ = 8;  ///< Of the vertices that were ever used, in whole fours.
  int face_count_ = 6;
};

}  // namespace amorpha::particles
