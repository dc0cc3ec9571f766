#include "core/cuda_bin_counts.cuh"
#include "particles/cell_list_impl.hpp"

namespace amorpha::particles {

template struct CellListKernels<Cuda>;

}  // namespace amorpha::particles
