#include "core/cuda_backend.cuh"
#include "evolve/kernels.hpp"
#include "evolve/mutation.hpp"
#include "evolve/selection.hpp"

namespace amorpha::evolve {

constexpr int warp = 32;

/// A block is one warp, so that a tile with genomes to score holds up no other.
template <class Body>
__global__ void __launch_bounds__(warp, 32) team_kernel(const __grid_constant__ Body body) {
  __shared__ TeamScratch scratch;
  body(Team(scratch), Index{blockIdx.x});
}

template <class Body>
void for_each_team(Cuda backend, Index n, const Body& body) {
  launch(backend, team_kernel<Body>, n * warp, warp, body);
}

template <class Body>
void for_each_word(Cuda backend, Index n, const Body& body) {
  for_each(backend, n, body);
}

/// Two kernels a generation, over all replicates, and no wait for the host.
void run_generations(Cuda backend, World world, int generations, TileTally* tallies) {
  const int cells = world.cells();
  const int tiles = world.tiles();
  for (int generation = 0; generation < generations; ++generation) {
    for_each(backend, world.replicates * cells, [=] __device__(Index organism) {
      select(world, static_cast<int>(organism) / cells, static_cast<int>(organism) % cells);
    });
    for_each_team(backend, world.replicates * tiles, [=] __device__(Team team, Index tile) {
      const int replicate = static_cast<int>(tile) / tiles;
      const int first = static_cast<int>(tile) % tiles * tile_cells;
      const int count = min(tile_cells, cells - first);
      mutate_tile(team, world, replicate, first, count);
      tally_tile(team, world, replicate, first, count, tallies[tile]);
    });
    tallies += world.replicates * tiles;
    world.turn();
  }
}

}  // namespace amorpha::evolve

#include "evolve/kernels_impl.hpp"

template struct amorpha::evolve::Kernels<amorpha::Cuda>;
