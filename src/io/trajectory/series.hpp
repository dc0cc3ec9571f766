#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace amorpha::io {

/// The files that Trajectory reads for these paths or patterns, in order.
[[nodiscard]] std::vector<std::filesystem::path> list_series(
    const std::vector<std::filesystem::path>& paths,
    const std::function<void(const std::string&)>& warn);

/// The same at a glance: in no order, and with any results of amorpha. Nothing if a path does not
/// exist yet, or matches no file.
[[nodiscard]] std::optional<std::vector<std::filesystem::path>> present_files(
    const std::vector<std::filesystem::path>& paths);

/// Whether the path is a pattern with LAMMPS's % for the number of a rank.
[[nodiscard]] bool names_ranks(const std::filesystem::path& path);

/// What the files of all ranks share: the name with % for the rank, by the first of `patterns` that
/// has a % and matches. Otherwise the name itself.
[[nodiscard]] std::string without_rank(const std::filesystem::path& file,
                                       const std::vector<std::filesystem::path>& patterns);

}  // namespace amorpha::io
