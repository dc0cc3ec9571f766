#pragma once

#include <amorpha/core/config.hpp>
#include <optional>
#include <string_view>

namespace amorpha::workflow {

/// Picks frames as a Python slice does. Negative bounds count from the end.
struct FrameSlice {
  std::optional<Index> start = std::nullopt;
  std::optional<Index> stop = std::nullopt;
  Index step = 1;

  /// Reads "A:B:STEP", where any part may be left out, or one index.
  /// @throws InvalidArgument
  [[nodiscard]] static FrameSlice parse(std::string_view text);
};

}  // namespace amorpha::workflow
