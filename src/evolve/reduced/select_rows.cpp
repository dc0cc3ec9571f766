#include "evolve/reduced/select_rows.hpp"

#include <algorithm>

#include "core/widest.hpp"
#include "evolve/reduced/selection.hpp"

namespace amorpha::evolve {
namespace {

constexpr int patch_side = 32;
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

[[gnu::noinline]] void settle_doubts(const World& world, int replicate, int x, int y, int columns,
                                     RowDraws& draws) {
  for (int column = 0; column < columns; ++column) {
    if (draws.chosen[column] >= 0) continue;
    draws.chosen[column] = careful_spin(world, replicate, x, y + column, draws.u[column]);
  }
}

void select_patch(const World& world, int replicate, int x, int y, int rows) {
  const int columns = std::min(patch_side, world.height - y);
  const Halo halo(world, replicate, x, y, rows, columns);
  with_widest_vectors([&] {
    const World local = world;  // No store can alias a local copy.
    for (int row = 0; row < rows; ++row) {
      const int first = (x + row) * local.height + y;
      RowDraws draws;
      draw_row(local.stream(replicate, selection_phase, first),
               local.stream(replicate, mutation_phase, first), local.flip_count.surely_none_below(),
               columns, &halo.fitness[row * halo_side],
               &local.count(replicate, selection_phase, first),
               &local.count(replicate, mutation_phase, first),
               local.flips + local.organism(replicate, first), &draws);
      Index signs = 0;
      for (int column = 0; column < columns; ++column) signs |= draws.chosen[column];
      if (signs < 0) settle_doubts(world, replicate, x + row, y, columns, draws);
      const std::int32_t* around = &halo.slots[row * halo_side];
      std::int32_t* children = local.children + local.organism(replicate, first);
      for (int column = 0, end = columns; column < end; ++column) {
        const int slot = around[column + Halo::offsets[draws.chosen[column]]];
        children[column] = slot;
        local.keep(slot);
      }
    }
  });
}

}  // namespace

void select_rows(const World& world, int replicate, int begin, int end) {
  for (int x = begin; x < end; x += patch_side) {
    for (int y = 0; y < world.height; y += patch_side) {
      select_patch(world, replicate, x, y, std::min(patch_side, end - x));
    }
  }
  const bool has_first_cell = begin == 0 && end > 0;  // Which may be frozen.
  if (has_first_cell) adopt(world, replicate, 0, world.children[world.organism(replicate, 0)]);
}

}  // namespace amorpha::evolve
