#pragma once

#include <filesystem>
#include <vector>

namespace amorpha::io {

/// The files that Trajectory reads for these paths or patterns, in order.
[[nodiscard]] std::vector<std::filesystem::path> list_series(
    const std::vector<std::filesystem::path>& paths);

}  // namespace amorpha::io
