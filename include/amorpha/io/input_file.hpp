#pragma once

#include <amorpha/core/config.hpp>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>

namespace amorpha::io {

/// The most bytes in a line of a text file.
inline constexpr Index max_line_length = 1 << 20;

/// Fills a buffer unless the data end first, and gives the count.
using ReadBytes = std::function<std::size_t(std::span<char>)>;

/// Reads a file in order, decompressed if it is gzip, zstd, bzip2 or xz.
///
/// @throws FileError; and while reading, FormatError if compressed data are damaged or end early.
[[nodiscard]] ReadBytes open_input(const std::filesystem::path& path);

}  // namespace amorpha::io
