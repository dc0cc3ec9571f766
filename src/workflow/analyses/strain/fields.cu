#include "core/cuda_backend.cuh"
#include "workflow/analyses/strain/fields_impl.hpp"

namespace amorpha::workflow {

template struct StrainFieldKernels<Cuda>;

}  // namespace amorpha::workflow
