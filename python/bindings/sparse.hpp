#pragma once

#include <nanobind/stl/shared_ptr.h>

#include <amorpha/sparse/matrix.hpp>
#include <memory>

namespace amorpha::python {

/// How Python holds a matrix, so that views of its arrays can keep it alive.
using SharedMatrix = std::shared_ptr<sparse::Matrix>;

[[nodiscard]] SharedMatrix shared(sparse::Matrix matrix);

}  // namespace amorpha::python
