#pragma once

#include <nanobind/stl/shared_ptr.h>

#include <amorpha/sparse/matrix.hpp>
#include <memory>

#include "arrays.hpp"

namespace amorpha::python {

/// How Python holds a matrix, so that views of its arrays can keep it alive.
using SharedMatrix = std::shared_ptr<sparse::Matrix>;

[[nodiscard]] SharedMatrix shared(sparse::Matrix matrix);

/// Numbers that were taken from `a`, and so are complex if it is.
[[nodiscard]] Result numbers_result(const sparse::Matrix& a, sparse::Values parts);

/// Submatrices and fixed unknowns.
void bind_selection(nb::module_& module);

}  // namespace amorpha::python
