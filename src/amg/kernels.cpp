#include "amg/kernels.hpp"

#include "core/cpu_backend.hpp"

namespace amorpha::amg {

AMORPHA_AMG_KERNELS(, Cpu);

}  // namespace amorpha::amg
