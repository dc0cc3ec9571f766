#include "evolve/reduced/kernels.hpp"

#include <omp.h>

#include <atomic>

#include "core/cpu_backend.hpp"
#include "core/widest.hpp"
#include "evolve/reduced/mutation.hpp"
#include "evolve/reduced/select_rows.hpp"

namespace amorpha::evolve {
namespace {

/// Threads gain nothing on a grid with fewer cells for each.
constexpr int least_cells_per_thread = 1024;

template <class Body>
void for_each_team(Cpu backend, Index n, const Body& body) {
  for_each_chunk(backend, n, 64, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) body(WarpTeam{}, i);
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

/// Calls `work(stripe)` for as many stripes as there are threads. A thread takes the same one each
/// time if it can, so that those cells stay in its cache.
template <class Work>
void for_each_stripe(Cpu backend, const Work& work) {
  const int stripes = backend.exec.threads();
  if (stripes == 1) return work(0);
  std::vector<std::atomic_flag> taken(static_cast<std::size_t>(stripes));
  for_each_chunk(backend, stripes, 1, [&](Index, Index) {
    int stripe = omp_get_thread_num() % stripes;
    while (taken[stripe].test_and_set()) stripe = (stripe + 1) % stripes;
    work(stripe);
  });
}

void breed_tiles(const World& shared, int replicate, int begin, int end, TileTally* tallies) {
  with_avx2([&] {
    const World world = shared;  // No store can alias a local copy.
    for (int number = begin; number < end; ++number) {
      const Tile tile = world.tile(replicate, number);
      mutate_tile(WarpTeam{}, world, tile, [&](int slot) {
        Curves curves;
        world.slots.scores[slot] =
            score(WarpTeam{}, curves, world.slots.strand(slot), world.scorer);
      });
      tally_tile(WarpTeam{}, world, tile, tallies[number]);
    }
  });
}

void run_replicate(Cpu backend, World world, int replicate, int generations, TileTally* tallies) {
  const auto start = [&](int stripe, Index items) {
    return static_cast<int>(items * stripe / backend.exec.threads());
  };
  tallies += replicate * world.tiles();
  for (int generation = 0; generation < generations; ++generation) {
    for_each_stripe(backend, [&](int stripe) {
      select_rows(world, replicate, start(stripe, world.width), start(stripe + 1, world.width));
    });
    for_each_stripe(backend, [&](int stripe) {
      breed_tiles(world, replicate, start(stripe, world.tiles()), start(stripe + 1, world.tiles()),
                  tallies);
    });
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

#include "evolve/reduced/kernels_impl.hpp"

template struct amorpha::evolve::Kernels<amorpha::Cpu>;
