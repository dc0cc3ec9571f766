#include "amg/classical/kernels.hpp"

#include "core/cpu_backend.hpp"

namespace amorpha::amg {

AMORPHA_CLASSICAL_KERNELS(, Cpu);

}  // namespace amorpha::amg
