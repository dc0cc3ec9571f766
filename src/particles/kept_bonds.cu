#include "core/cuda_backend.cuh"
#include "particles/kept_bonds_impl.hpp"

namespace amorpha::particles {

template struct KeptBondKernels<Cuda>;

}  // namespace amorpha::particles
