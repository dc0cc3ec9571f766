#pragma once

#include <string_view>

#include "core/backend.hpp"

namespace amorpha::particles {

/// Checks that a per-particle field and its selection have `n` rows on the executor's device.
inline void check_field(const Executor& exec, Index n, View<const double, 1> values,
                        View<const bool, 1> selected, std::string_view operation) {
  require(values.size() == n && selected.size() == n, operation, ": there are ", n,
          " particles, but ", values.size(), " values and ", selected.size(), " selection flags");
  require_on_device(exec, values, operation, "the values");
  require_on_device(exec, selected, operation, "the selection flags");
}

}  // namespace amorpha::particles
