#pragma once

#include <amorpha/sparse/matrix.hpp>

#include "glass/elastic/bonds.hpp"

namespace amorpha::glass {

/// The sum of the pairs' blocks, by the frame's rows.
[[nodiscard]] sparse::Matrix pair_matrix(const Executor& exec, const Bonds& bonds);

/// That of springs with k ≥ 0, by slot. A particle without any has `anchor` on its diagonal.
[[nodiscard]] sparse::Matrix spring_matrix(const Executor& exec, const Springs& springs,
                                           double anchor);

}  // namespace amorpha::glass
