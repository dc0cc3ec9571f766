#include "core/cuda_backend.cuh"
#include "glass/spectrum_impl.hpp"

namespace amorpha::glass {

template struct SpectrumKernels<Cuda>;

}  // namespace amorpha::glass
