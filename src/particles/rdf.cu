#include "core/cuda_bin_counts.cuh"
#include "particles/rdf_impl.hpp"

namespace amorpha::particles {

template struct RdfKernels<Cuda>;

}  // namespace amorpha::particles
