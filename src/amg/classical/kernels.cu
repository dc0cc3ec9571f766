#include "amg/classical/kernels.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha::amg {

AMORPHA_CLASSICAL_KERNELS(, Cuda);

}  // namespace amorpha::amg
