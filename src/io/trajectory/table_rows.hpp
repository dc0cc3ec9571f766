#pragma once

// The grammar of every table that amorpha reads; docs/particle-tables.md states it.

#include <functional>

#include "io/line_reader.hpp"
#include "io/text.hpp"
#include "io/trajectory/table_cells.hpp"

namespace amorpha::io {

/// What the lines down to a table's first row say.
struct TableTop {
  Cells names;        ///< Empty without a header.
  std::string place;  ///< Of the header, or else of the first row.
  Cells first_row;    ///< Empty if there is none.
  char separator = ' ';
  std::string skipped;  ///< The place of a line between the header and the rows, such as of units.
};

/// Reads up to the first row: the first line under a header that holds a number, or else the first
/// that is two or more numbers. The header is the last line above it that passes `is_header`.
[[nodiscard]] TableTop read_top(const Executor& exec, LineReader& lines,
                                const std::function<bool(const Cells& names)>& is_header);

/// The rows below that top.
class TableRows {
 public:
  TableRows(LineReader& lines, char separator) : lines_(lines), separator_(separator) {}

  /// Moves to the next row, if there is one.
  /// @throws FormatError for a row of totals, an open quote, or a change of decimal mark.
  [[nodiscard]] bool next(const Executor& exec);

  /// Moves past the next lines, if they hold only plain numbers, and gives them with spaces between
  /// those. The file's last line is never among them.
  [[nodiscard]] std::string take_plain_lines();

  /// The row with spaces between its numbers; empty if it holds more than plain numbers.
  [[nodiscard]] std::string_view plain() const { return is_plain_ ? std::string_view(plain_) : ""; }

  /// The row's cells, with points for decimal commas.
  [[nodiscard]] Words cells() const {
    return is_plain_ ? split_words(plain_) : Words(cells_.begin(), cells_.end());
  }

 private:
  bool take_plain(std::string_view line);
  void take_cells(std::string_view line);

  LineReader& lines_;
  char separator_;
  char decimal_mark_ = 0;
  bool is_plain_ = false;
  std::string plain_;
  Cells cells_;
  std::uint64_t refused_until_ = 0;  ///< The lines before this offset are not all plain.
};

}  // namespace amorpha::io
