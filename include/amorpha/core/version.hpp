#pragma once

#include <string_view>

namespace amorpha {

/// What this copy of the library was built with.
struct BuildInfo {
  std::string_view version;
  std::string_view compiler;
  std::string_view cuda;  ///< Toolkit version and architectures; empty without CUDA.
  std::string_view mpi;   ///< MPI standard version; empty without MPI.
};

/// The version and the build of the library that is linked.
[[nodiscard]] BuildInfo build_info() noexcept;

}  // namespace amorpha
