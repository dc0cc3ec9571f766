#include "core/cuda_backend.cuh"
#include "glass/elastic/embedded_model_impl.hpp"
#include "glass/elastic/energy_impl.hpp"

namespace amorpha::glass {

template struct EmbeddedKernels<Cuda, 2>;
template struct EmbeddedKernels<Cuda, 3>;
template struct EnergyKernels<Cuda, 2>;
template struct EnergyKernels<Cuda, 3>;
template struct PairKernels<Cuda, 2>;
template struct PairKernels<Cuda, 3>;

}  // namespace amorpha::glass
