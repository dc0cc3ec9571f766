#include "core/cuda_backend.cuh"
#include "particles/structure/order_impl.hpp"

namespace amorpha::particles {

template struct OrderKernels<Cuda>;

}  // namespace amorpha::particles
