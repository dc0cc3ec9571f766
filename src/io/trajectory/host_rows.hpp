#pragma once

// The CPU's parser of rows. It reads every spelling, and says what is wrong with a row.

#include "io/rows.hpp"
#include "io/text.hpp"
#include "io/trajectory/row_parser.hpp"

namespace amorpha::io {

/// A row's words, of which some may be quoted. The text ends with a line feed.
[[nodiscard]] Words words_of_row(std::string_view text);

class HostRows {
 public:
  /// Borrows all three, and reads rows that are still in their file.
  HostRows(const Executor& exec, const Rows& rows, const RowLayout& layout);

  /// The sinks are on the host. @throws FormatError
  void parse(const Sinks& sinks) const;

  /// The line that a row is in, for messages.
  [[nodiscard]] Index line_of(Index row) const;

 private:
  class PieceParser;

  [[nodiscard]] const std::vector<RowPiece>& pieces() const {
    return rows_.stored ? loaded_ : rows_.pieces;
  }
  [[nodiscard]] Index true_line(Index line) const;
  [[noreturn]] void refuse_row(Index line, std::string_view text, const Sink* sink) const;

  const Executor& exec_;
  const Rows& rows_;
  const RowLayout& layout_;
  std::vector<RowPiece> loaded_;
};

}  // namespace amorpha::io
