#pragma once

#include <filesystem>
#include <vector>

namespace amorpha::io {

struct Series {
  std::vector<std::filesystem::path> files;
  /// Names such as a.1.2 and a.1.15 were taken as counters, but as decimals have another order.
  bool order_is_ambiguous = false;
};

/// The files that Trajectory reads for these paths or patterns, in order.
[[nodiscard]] Series list_series(const std::vector<std::filesystem::path>& paths);

}  // namespace amorpha::io
