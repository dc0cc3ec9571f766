#include "core/cuda_backend.cuh"
#include "particles/structure/voronoi_impl.hpp"

namespace amorpha::particles {
namespace carving {

/// A warp for each cell, which it keeps in shared memory. With a thread for each, the cells would
/// not fit in the caches.
template <std::size_t D>
struct CarveSmall {
  static constexpr int teams = 4;
  static constexpr int block = teams * warp_size;
  static constexpr int resident_blocks = 5;  ///< The best of 4 to 8 on an H100.
  Carver<Cuda, D> carver;
  double extent;

  __device__ void operator()() const {
    __shared__ SmallStorage storages[teams];
    __shared__ CloseOnes close[teams];
    const Index slot = thread_index() / warp_size;
    const unsigned own = threadIdx.x / warp_size;
    if (slot >= carver.searcher.tree.size) return;
    carver.template carve<WarpTeam>(static_cast<int>(slot), {}, extent, storages[own], close[own]);
  }
};

template <std::size_t D>
void carve_small(Cuda backend, const Carver<Cuda, D>& carver, double extent, bool /*is_crowded*/) {
  launch(backend, carver.searcher.tree.size * warp_size, CarveSmall<D>{carver, extent});
}

}  // namespace carving

template struct VoronoiKernels<Cuda>;

}  // namespace amorpha::particles
