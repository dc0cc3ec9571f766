#include "core/cuda_backend.cuh"
#include "particles/fields/rows_impl.hpp"

namespace amorpha::particles {

template struct FieldCastKernels<Cuda, double>;
template struct FieldCastKernels<Cuda, std::int64_t>;
template struct FieldCastKernels<Cuda, std::int32_t>;
template struct FieldCastKernels<Cuda, bool>;
template struct FieldRowKernels<Cuda, double>;
template struct FieldRowKernels<Cuda, std::int32_t>;
template struct FieldRowKernels<Cuda, bool>;
template struct FieldValueKernels<Cuda>;

}  // namespace amorpha::particles
