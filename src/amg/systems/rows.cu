#include "amg/systems/arrangement_impl.hpp"
#include "amg/systems/rows_impl.hpp"
#include "core/cuda_backend.cuh"

namespace amorpha::amg {

template struct RowKernels<Cuda>;

}  // namespace amorpha::amg
