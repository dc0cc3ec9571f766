#include "amg/systems/arrangement_impl.hpp"
#include "amg/systems/rows_impl.hpp"
#include "core/cpu_backend.hpp"

namespace amorpha::amg {

template struct RowKernels<Cpu>;

}  // namespace amorpha::amg
