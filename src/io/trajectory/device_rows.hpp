#pragma once

// The GPU's parser of rows. The CPU can run it too, which is for tests.

#include "io/rows.hpp"
#include "io/trajectory/row_sinks.hpp"

namespace amorpha::io {

/// Brings the text to the executor's device and fills the sinks there, with the bits that HostRows
/// gives. False if it leaves the frame to that: for any error, a quoted word, many labels, or a
/// rare number (see decimal.hpp).
[[nodiscard]] bool parse_by_kernels(const Executor& exec, const Rows& rows, const Sinks& sinks);

}  // namespace amorpha::io
