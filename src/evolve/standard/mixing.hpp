#pragma once

#include "core/team_scan.hpp"
#include "evolve/standard/world.hpp"

namespace amorpha::evolve::standard {

/// Writes where each cell's next occupant is born: a Fisher-Yates shuffle, or some swaps of random
/// pairs. Each generation has a stream of its own for this, after those of the cells.
///
/// Each thread draws one swap, as if no draw before it were rejected. Those up to the first that
/// this is wrong for, or that meets an earlier one's cell, are done together.
AMORPHA_HD inline void mix(WarpTeam team, const World& world, const Condition& condition,
                           int replicate) {
  const int cells = world.cells();
  std::int32_t* places = world.birthplaces + replicate * cells;
  for (int cell = team.rank(); cell < cells; cell += stride(team)) places[cell] = cell;
  const bool shuffles = condition.well_mixed;
  const Index swaps = shuffles ? cells - 1 : condition.swaps;
  const std::uint64_t draws_each = shuffles ? 1 : 2;
  InlineStream stream{world.about[replicate].seed,
                      random::stream_number(world.generation, phases, cells)};
  for (Index done = 0; done < swaps;) {
    const std::uint64_t start = stream.count + draws_each * team.rank();
    InlineStream own{stream.seed, stream.number, start};
    const auto a = static_cast<int>(shuffles ? std::max<Index>(cells - 1 - done - team.rank(), 0)
                                             : random::below(own, cells));
    const auto b = static_cast<int>(random::below(own, shuffles ? a + 1 : cells));
    const bool follows_rejection =
        team.count_before(team.vote(own.count != start + draws_each)) > 0;
    bool must_wait = follows_rejection || done + team.rank() >= swaps;
    for (int rank = 0; rank < WarpTeam::size - 1; ++rank) {
      const int c = team.value_in(rank, a);
      const int d = team.value_in(rank, b);
      must_wait |= rank < team.rank() && (a == c || a == d || b == c || b == d);
    }
    const std::uint32_t waiting = team.vote(must_wait);
    const int together = waiting == 0 ? WarpTeam::size : lowest_bit(waiting);
    team.sync();
    if (team.rank() < together) {
      const std::int32_t moved = places[a];
      places[a] = places[b];
      places[b] = moved;
    }
    stream.count = team.value_in(together - 1, own.count);
    done += together;
  }
}

}  // namespace amorpha::evolve::standard
