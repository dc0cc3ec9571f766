#include "evolve/select_patch.hpp"

#include <algorithm>

#include "core/widest.hpp"
#include "evolve/selection.hpp"

namespace amorpha::evolve {
namespace {

constexpr int halo_side = patch_side + 2;

/// The parents of a patch and of the ring around it.
struct Halo {
  std::array<std::int32_t, std::size_t{halo_side} * halo_side> slots;
  std::array<double, std::size_t{halo_side} * halo_side> fitness;

  Halo(const World& world, int replicate, int x, int y, int rows, int columns) {
    const Score* scores = world.slots.scores;
    for (int row = 0; row < rows + 2; ++row) {
      const int wrapped = (x + row - 1 + world.width) % world.width;
      const std::int32_t* line = world.parents + world.organism(replicate, wrapped * world.height);
      const auto take = [&](int column, int slot) {
        slots[row * halo_side + column] = slot;
        fitness[row * halo_side + column] = scores[slot].fitness;
      };
      take(0, line[(y == 0 ? world.height : y) - 1]);
      for (int column = 0; column < columns; ++column) take(column + 1, line[y + column]);
      take(columns + 1, line[y + columns == world.height ? 0 : y + columns]);
    }
  }

  static constexpr std::array<int, neighbors> offsets{0,
                                                      1,
                                                      2,
                                                      halo_side,
                                                      halo_side + 1,
                                                      halo_side + 2,
                                                      2 * halo_side,
                                                      2 * halo_side + 1,
                                                      2 * halo_side + 2};
};

struct RowDraws {
  std::array<double, patch_side> u;
  std::array<Index, patch_side> chosen;
};

/// The draws of a row of cells, given the streams of its first.
void draw_row(InlineStream selection, InlineStream mutation, double surely_none_below, int columns,
              const double* __restrict fitness, std::uint64_t* __restrict selection_counts,
              std::uint64_t* __restrict mutation_counts, std::int32_t* __restrict flips,
              RowDraws* __restrict draws) {
  for (int column = 0; column < columns; ++column) {
    InlineStream stream{selection.seed, selection.number + column, selection_counts[column]};
    draws->u[column] = draw_unit(stream);
    selection_counts[column] = stream.count;
    flips[column] =
        screen_for_flips({mutation.seed, mutation.number + column, mutation_counts[column]},
                         surely_none_below, mutation_counts[column]);
  }
  for (int column = 0; column < columns; ++column) {
    Weights weights;
    for (int i = 0; i < neighbors; ++i) weights[i] = fitness[column + Halo::offsets[i]];
    draws->chosen[column] = quick_spin(weights, draws->u[column]);
  }
}

}  // namespace

void select_patch(const World& shared_world, int replicate, int x, int y) {
  const World world = shared_world;  // No store can alias a local copy.
  const int rows = std::min(patch_side, world.width - x);
  const int columns = std::min(patch_side, world.height - y);
  const Halo halo(world, replicate, x, y, rows, columns);
  std::array<RowDraws, patch_side> draws;
  with_widest_vectors([&] {
    for (int row = 0; row < rows; ++row) {
      const int first = (x + row) * shared_world.height + y;
      draw_row(shared_world.stream(replicate, selection_phase, first),
               shared_world.stream(replicate, mutation_phase, first),
               shared_world.flip_count.surely_none_below(), columns, &halo.fitness[row * halo_side],
               &shared_world.count(replicate, selection_phase, first),
               &shared_world.count(replicate, mutation_phase, first),
               shared_world.flips + shared_world.organism(replicate, first), &draws[row]);
    }
  });
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      Index chosen = draws[row].chosen[column];
      if (chosen < 0) {
        chosen = careful_spin(shared_world, replicate, x + row, y + column, draws[row].u[column]);
      }
      adopt(world, replicate, (x + row) * world.height + y + column,
            halo.slots[row * halo_side + column + Halo::offsets[chosen]]);
    }
  }
}

}  // namespace amorpha::evolve
