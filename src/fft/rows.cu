#include "core/cuda_backend.cuh"
#include "fft/rows_impl.hpp"

namespace amorpha::fft {

namespace {

constexpr int tile_side = 32;
constexpr int tile_warps = 4;

/// A block loads a square along the input's fastest axis, and stores it along the output's.
template <class Step>
__global__ void __launch_bounds__(tile_side* tile_warps)
    transpose_tile(const __grid_constant__ Rows rows, const Step step) {
  __shared__ typename Step::Loaded tile[tile_side][tile_side + 1];
  const RowAxis& read = rows.across[0];
  const RowAxis& written = rows.along;
  Index rest = blockIdx.x;
  const Index first_read = tile_side * take_digit(rest, (read.extent - 1) / tile_side + 1);
  const Index first_written = tile_side * take_digit(rest, (written.extent - 1) / tile_side + 1);
  RowPlace plane{.has_direct = !rows.is_blank, .has_mirror = !rows.is_blank};
  for (int a = 1; a < rows.rank; ++a) {
    plane = plane.at(rows.across[a], take_digit(rest, rows.across[a].extent));
  }
  const unsigned lane = threadIdx.x % tile_side;
  const unsigned warp = threadIdx.x / tile_side;
  constexpr int turns = tile_side / tile_warps;
  if (first_read + lane < read.extent) {
    const RowPlace line = plane.at(read, first_read + lane);
    std::array<typename Step::Loaded, turns> loaded{};
#pragma unroll
    for (int u = 0; u < turns; ++u) {
      const Index k = first_written + warp + u * tile_warps;
      if (k < written.extent) loaded[u] = step.load(line.at(written, k));
    }
#pragma unroll
    for (int u = 0; u < turns; ++u) tile[warp + u * tile_warps][lane] = loaded[u];
  }
  __syncthreads();
  if (first_written + lane >= written.extent) return;
  const RowPlace line = plane.at(written, first_written + lane);
  for (unsigned k = warp; k < tile_side && first_read + k < read.extent; k += tile_warps) {
    step.store(line.at(read, first_read + k), tile[lane][k]);
  }
}

}  // namespace

template <class Step>
void walk_tiles(Cuda backend, const Rows& rows, const Step& step) {
  const auto tiles_on = [](const RowAxis& axis) { return (axis.extent - 1) / tile_side + 1; };
  const Index planes = rows.count / rows.across[0].extent;
  constexpr int block = tile_side * tile_warps;
  launch(backend, transpose_tile<Step>,
         planes * tiles_on(rows.across[0]) * tiles_on(rows.along) * block, block, rows, step);
}

template struct RowKernels<Cuda>;

}  // namespace amorpha::fft
