#pragma once

// The search behind nearest and Voronoi neighbours, whose reach is not known beforehand. A cell
// list with a radius that suits most particles serves those, and a tree takes the rest from there.

#include "core/team.hpp"
#include "particles/structure/box_tree.hpp"

namespace amorpha::particles {

struct SearchGoal {
  int rank = 1;         ///< A typical particle's distance to this neighbour sets the scale.
  double count = 1.0;   ///< The cell list's radius holds about so many.
  bool weighs = false;  ///< By the radii squared.
};

struct Search {
  CellList list;
  BoxTree tree;
  Array<double, 1> weights;  ///< By slot, or empty.
  bool is_crowded = false;   ///< Some bin holds so many that their candidates must not be listed.
  int dimension = 0;
  int rank = 1;
  double scale = 0.0;  ///< The typical distance to the neighbour of that rank.
  /// The fractional coordinates in binning_vectors() that the frame's positions span.
  std::array<Range<double>, max_dimension> spans;
  /// The same in the cell's own vectors, if any axis is open.
  std::array<Range<double>, max_dimension> cell_spans;

  /// The radius that typically holds so many particles.
  [[nodiscard]] double radius_of(double count) const;
};

/// The frame is checked and has particles. `name` is its name in messages.
[[nodiscard]] Search build_search(const Executor& exec, const Frame& frame, const SearchGoal& goal,
                                  std::string_view name);

/// Uses both from inside a kernel.
template <class Backend, std::size_t D>
struct WideSearcher {
  Searcher<Backend, D> near;
  TreeSearcher<D> tree;

  explicit WideSearcher(const Search& search) : near(search.list), tree(search.tree) {}

  /// Calls `visit(neighbor, squared_distance)` for the images within the cell list's radius, and
  /// for a few beyond. Gives up, and says so, where they are far more than expected.
  template <class Team = amorpha::Team<1>, class Visit>
  [[nodiscard]] AMORPHA_HD bool for_each_close(int slot, const Candidates& listed,
                                               Visit&& visit) const {
    const Vector<D> x = near.positions[slot];
    if constexpr (Team::size > 1) {
      return share_close<Team>(slot, x, visit);
    } else {
      for (int k = 0; k < listed.count; ++k) {
        Neighbor neighbor{listed.others[k], 0};
        Vector<D> bond = near.positions[neighbor.slot] - x;
        if (listed.images != nullptr && listed.images[k] != 0) {
          neighbor.image = Image<D>::of_code(listed.images[k]).packed();
          bond = near.bond_to(slot, neighbor);
        }
        visit(neighbor, neighbor.slot == slot && neighbor.image == 0 ? HUGE_VAL : dot(bond, bond));
      }
      return listed.others != nullptr || screen_close(slot, x, visit);
    }
  }

  /// Calls `visit(neighbor, bond)` for the images in the boxes that matter, as in
  /// TreeSearcher::descend. `matters` also gets the point that the bonds start from.
  template <class Reach, class Matters, class Visit>
  AMORPHA_HD void for_each_in_tree(int slot, Reach&& reach, Matters&& matters,
                                   Visit&& visit) const {
    const Vector<D> x = near.positions[slot];
    const auto with_slack = [&] { return reach() + near.grid.slack; };
    tree.for_each_image(x, with_slack, [&](const Image<D>& image) {
      const Vector<D> shift = near.shift_of(image);
      const Vector<D> from = x - shift;
      const std::uint32_t packed = image.packed();
      tree.descend(
          from, [&](const Box<D>& box, double gap) { return matters(box, gap, from); },
          [&](int other) {
            if (other != slot || packed != 0)
              visit(Neighbor{other, packed}, (near.positions[other] - x) + shift);
          });
    });
  }

 private:
  /// Calls `visit(begin, end, image, shift)` for the runs around a slot, unless it gives up.
  template <class Visit>
  [[nodiscard]] AMORPHA_HD bool for_each_run(int slot, const Vector<D>& x, Visit&& visit) const {
    constexpr int longest_run = 1024;
    constexpr int most_runs = 256;
    const std::array<Window, D> windows = near.windows_around(x, near.radius_of(slot));
    double runs = 1.0;
    for (std::size_t a = 0; a < D; ++a)
      runs *= a == 0 ? 1.0 + windows[a].count * near.grid.axes[a].per_bin : windows[a].count;
    bool is_whole = runs <= most_runs;
    for (const Window& window : windows) is_whole &= window.image > -farthest_packed_image;
    if (!is_whole) return false;
    near.for_each_run(windows, [&](int begin, int end, const Image<D>& image) {
      is_whole &= end - begin <= longest_run;
      if (is_whole)
        visit(begin, end, image.packed(), image.is_home() ? Vector<D>{} : near.shift_of(image));
    });
    return is_whole;
  }

  template <class Visit>
  [[nodiscard]] AMORPHA_HD bool screen_close(int slot, const Vector<D>& x, Visit& visit) const {
    const int limit = screen_limit<D>(near.radius_of(slot) * near.steps_per_length);
    return for_each_run(
        slot, x, [&](int begin, int end, std::uint32_t image, const Vector<D>& shift) {
          const std::uint32_t probe =
              image == 0 ? near.coarse[slot] : coarse_position(x - shift, near.steps_per_length);
          near.screen_run(begin, end, probe, limit, image == 0 ? slot : -1,
                          [&](int first, std::uint32_t passed) {
                            while (passed != 0) {
                              const int other = first + take_next(passed);
                              const Vector<D> bond = (near.positions[other] - x) + shift;
                              visit(Neighbor{other, image}, dot(bond, bond));
                            }
                          });
        });
  }

  /// A team tests a run's particles side by side. Spare threads get an infinite distance.
  template <class Team, class Visit>
  [[nodiscard]] AMORPHA_HD bool share_close(int slot, const Vector<D>& x, Visit& visit) const {
    return for_each_run(
        slot, x, [&](int begin, int end, std::uint32_t image, const Vector<D>& shift) {
          for (int first = begin; first < end; first += Team::size) {
            const int other = Least{}(first + Team::rank(), end - 1);
            const Vector<D> bond = (near.positions[other] - x) + shift;
            const bool is_spare = first + Team::rank() >= end || (other == slot && image == 0);
            visit(Neighbor{other, image}, is_spare ? HUGE_VAL : dot(bond, bond));
          }
        });
  }
};

/// Keeps `values[0]` to `values[count − 1]` the least so far, rising, and at most `most`. Calls
/// `move(to, from)` for each that it shifts, and gives the new value's place, or −1.
template <class Move>
AMORPHA_HD int insert_least(double* values, int& count, int most, double value, Move&& move) {
  if (count == most && !(value < values[most - 1])) return -1;
  if (count < most) ++count;
  int place = count - 1;
  for (; place > 0 && value < values[place - 1]; --place) {
    values[place] = values[place - 1];
    move(place, place - 1);
  }
  values[place] = value;
  return place;
}

}  // namespace amorpha::particles
