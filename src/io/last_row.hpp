#pragma once

#include <amorpha/core/config.hpp>
#include <cstddef>
#include <string_view>

namespace amorpha::io {

/// A last row without a line end was either cut off or saved by an editor that drops the end. It
/// looks whole if it has all its fields, and the last is printed as fully as those above it.
///
/// `text` ends with that row, and holds some or all of the frame's other `rows` − 1.
[[nodiscard]] bool looks_cut_short(std::string_view text, Index rows, std::size_t columns);

}  // namespace amorpha::io
