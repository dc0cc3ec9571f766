#include <amorpha/core/version.hpp>

namespace amorpha {

BuildInfo build_info() noexcept {
  return {.version = AMORPHA_VERSION,
          .compiler = AMORPHA_COMPILER,
          .cuda = AMORPHA_CUDA_VERSION,
          .mpi = AMORPHA_MPI_VERSION};
}

}  // namespace amorpha
