#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace amorpha::io {

/// The files that Trajectory reads for these paths or patterns, in order.
[[nodiscard]] std::vector<std::filesystem::path> list_series(
    const std::vector<std::filesystem::path>& paths,
    const std::function<void(const std::string&)>& warn);

}  // namespace amorpha::io
