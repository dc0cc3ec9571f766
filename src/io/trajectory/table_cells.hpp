#pragma once

// The cells of one line of a plain table.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::io {

using Cells = std::vector<std::string>;

/// Cuts at `separator`, or at runs of spaces if that is ' '. Double quotes protect a cell, as in
/// CSV. Empty cells at the end are dropped, and so is a comment after spaced cells.
[[nodiscard]] Cells split_cells(std::string_view line, char separator);

/// Whether the last cell opens a quote and does not close it.
[[nodiscard]] bool ends_in_quotes(std::string_view line, char separator);

[[nodiscard]] std::string with_decimal_point(std::string cell);

/// With either decimal mark.
[[nodiscard]] bool is_number(const std::string& cell);

/// Also with a typographic minus or grouped thousands, which cannot be read.
[[nodiscard]] bool looks_like_number(std::string cell);

/// Such as "Total", which a spreadsheet's last row may start with.
[[nodiscard]] bool is_summary_label(std::string_view cell);

/// Guesses from one row.
[[nodiscard]] char separator_of(std::string_view line);

/// Starts with # or %, but not with a spreadsheet's error such as #N/A.
[[nodiscard]] bool is_comment(std::string_view line);

/// A line of column names. Units, as in "x (nm)", are dropped.
[[nodiscard]] Cells split_names(std::string_view line, char separator);

struct HeaderRow {
  Cells names;
  char separator = ' ';
};

/// The line as a header, if it names x and y.
[[nodiscard]] std::optional<HeaderRow> header_in(std::string_view line);

}  // namespace amorpha::io
