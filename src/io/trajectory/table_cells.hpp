#pragma once

// The cells of one line of a table.

#include <string>
#include <string_view>
#include <vector>

namespace amorpha::io {

using Cells = std::vector<std::string>;

/// Cuts at `separator`, or at runs of spaces if that is ' '. Double quotes protect a cell, as in
/// CSV. Empty cells at the end are dropped, and so is a comment after spaced cells.
[[nodiscard]] Cells split_cells(std::string_view line, char separator);
/// As above, and says whether the last cell leaves a quote open.
[[nodiscard]] Cells split_cells(std::string_view line, char separator, bool& in_quotes);

/// As split_cells(), without a comment's mark or units such as those of "x (nm)".
[[nodiscard]] Cells split_names(std::string_view line, char separator);

/// The first of semicolon, tab, bar, spaces and comma that cuts a row into single values.
[[nodiscard]] char separator_of(std::string_view line);

/// With either decimal mark.
[[nodiscard]] bool is_number(const std::string& cell);

/// Starts with # or %, but not with a spreadsheet's error such as #N/A.
[[nodiscard]] bool is_comment(std::string_view line);

}  // namespace amorpha::io
