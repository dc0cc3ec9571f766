#pragma once

#include <amorpha/sparse/matrix.hpp>

#include "glass/elastic/springs.hpp"

namespace amorpha::glass {

/// The first shell without its stress, by slot: a positive semidefinite stand-in for the Hessian. A
/// particle with no such pair has `anchor` on its diagonal.
[[nodiscard]] sparse::Matrix first_shell_matrix(const Executor& exec, const Springs& springs,
                                                double anchor);

}  // namespace amorpha::glass
