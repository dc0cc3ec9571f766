#include "evolve/kernels.hpp"

#include "core/cpu_backend.hpp"
#include "core/widest.hpp"
#include "evolve/mutation.hpp"
#include "evolve/select_patch.hpp"

namespace amorpha::evolve {
namespace {

/// Threads gain nothing on a grid with fewer cells for each.
constexpr int least_cells_per_thread = 1024;

template <class Body>
void for_each_team(Cpu backend, Index n, const Body& body) {
  for_each_chunk(backend, n, 64, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) body(Team{}, i);
  });
}

template <class Body>
void for_each_word(Cpu backend, Index n, const Body& body) {
  for_each_chunk(backend, n, 512, [&](Index begin, Index end) {
    with_widest_vectors([=] {
      for (Index i = begin; i < end; ++i) body(i);
    });
  });
}

void run_replicate(Cpu backend, World world, int replicate, int generations, TileTally* tallies) {
  const int across = (world.height + patch_side - 1) / patch_side;
  const int patches = (world.width + patch_side - 1) / patch_side * across;
  const auto select_patches = [&](Index begin, Index end) {
    for (auto patch = static_cast<int>(begin); patch < end; ++patch) {
      select_patch(world, replicate, patch / across * patch_side, patch % across * patch_side);
    }
  };
  const auto breed_tiles = [&](Index begin, Index end) {
    const World local = world;
    for (auto number = static_cast<int>(begin); number < end; ++number) {
      const Tile tile = local.tile(replicate, number);
      mutate_tile(Team{}, local, tile, [&](int slot) {
        Curves curves;
        local.slots.scores[slot] = score(Team{}, curves, local.slots.strand(slot), local.scorer);
      });
      tally_tile(Team{}, local, tile, tallies[number]);
    }
  };
  const Index shares = 4 * Index{backend.exec.threads()};
  tallies += replicate * world.tiles();
  for (int generation = 0; generation < generations; ++generation) {
    for_each_chunk(backend, patches, 1 + patches / shares, select_patches);
    for_each_vector_chunk(backend, world.tiles(), 4 + world.tiles() / shares, breed_tiles);
    tallies += world.replicates * world.tiles();
    world.turn();
  }
}

/// Threads take whole replicates, which then stay in their caches; those left over are shared.
void run_generations(Cpu backend, const World& world, int generations, TileTally* tallies) {
  const int threads = backend.exec.threads();
  const int left_over = world.replicates % threads;
  const bool shares = Index{left_over} * least_cells_per_thread < world.cells();
  const int whole = world.replicates - (shares ? left_over : 0);
  const Executor alone = backend.exec.with_threads(1);
  for_each_chunk(backend, whole, 1, [&](Index replicate, Index) {
    run_replicate(Cpu{alone}, world, static_cast<int>(replicate), generations, tallies);
  });
  for (int replicate = whole; replicate < world.replicates; ++replicate) {
    run_replicate(backend, world, replicate, generations, tallies);
  }
}

}  // namespace
}  // namespace amorpha::evolve

#include "evolve/kernels_impl.hpp"

template struct amorpha::evolve::Kernels<amorpha::Cpu>;
