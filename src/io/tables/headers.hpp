#pragma once

// What each output format puts around its rows, and how it keeps text as text.

#include <amorpha/io/table_writer.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::io {

/// One field that reads back as this text and nothing more.
[[nodiscard]] std::string escape_text(std::string_view text, TableFormat format);

/// The columns as the format has them. Extended XYZ starts with `species` and `pos`, and a dump has
/// z in 2D too.
[[nodiscard]] std::vector<TableColumn> arrange_columns(const Table& table, TableFormat format);

/// The lines before `rows` rows of the arranged columns.
[[nodiscard]] std::string table_header(const Table& table, const std::vector<TableColumn>& columns,
                                       Index rows, const WriteOptions& options);

/// x, y and z: the table's own if they are exact, and else the frame's.
[[nodiscard]] std::vector<TableColumn> position_columns(const Table& table);

[[nodiscard]] inline char separator_in(TableFormat format) {
  return format == TableFormat::csv ? ',' : ' ';
}

}  // namespace amorpha::io
