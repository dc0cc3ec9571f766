#pragma once

// A last row without a line end was either cut off, or saved by an editor that drops the end.

#include <amorpha/core/config.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::io {

/// The field that such a row ends in, and the fields above it in its column.
class LastField {
 public:
  /// A line's fields; none if it is not a row.
  using Split = std::function<std::vector<std::string>(std::string_view line)>;

  /// `text` ends with that row, and holds some or all of the other `rows` − 1. By default, spaces
  /// separate the fields and # starts a comment.
  LastField(std::string_view text, Index rows, const Split& split = {});

  [[nodiscard]] std::size_t fields_in_row() const { return fields_in_row_; }

  /// Whether the field is printed less fully than those above it. That suits positions, which are
  /// alike.
  [[nodiscard]] bool looks_cut_short() const;

  /// Whether no cut can have changed its value. The shortest spellings of doubles differ in length.
  [[nodiscard]] bool has_full_precision() const;

  /// Whether those above it leave no room for more digits. Entries of a matrix need not be alike,
  /// so 2.5 may be the start of 2.5e-03 whatever its length.
  [[nodiscard]] bool is_clearly_whole() const;

 private:
  std::string last_;
  std::vector<std::string> above_;
  Index rows_;
  std::size_t fields_in_row_ = 0;
  bool has_ended_ = false;  ///< A gap, separator, quote or comment follows it.
};

inline constexpr std::string_view cut_short_message =
    "the last row has no line end and looks cut short (if it is whole, add one)";

}  // namespace amorpha::io
