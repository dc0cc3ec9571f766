#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace amorpha::io {

/// The trajectory that paths from a command line stand for. A shell expands `dump.*` in
/// alphabetical order, with `dump.1000` before `dump.200`, so paths in such an order are treated as
/// Trajectory treats a pattern's matches. Paths in any other order are returned as they are.
///
/// @throws FormatError if the numeric order is ambiguous.
[[nodiscard]] std::vector<std::filesystem::path> undo_shell_expansion(
    const std::vector<std::filesystem::path>& paths,
    const std::function<void(const std::string&)>& warn = {});

}  // namespace amorpha::io
