#include "core/cuda_backend.cuh"
#include "glass/elastic/panels_impl.hpp"
#include "glass/elastic/recurrence_impl.hpp"
#include "glass/elastic/springs_impl.hpp"

namespace amorpha::glass {

template struct PanelKernels<Cuda>;
template struct ProbeKernels<Cuda>;
template struct ProductKernels<Cuda, 2>;
template struct ProductKernels<Cuda, 3>;
template struct RecurrenceKernels<Cuda>;
template struct SumKernels<Cuda>;

}  // namespace amorpha::glass
