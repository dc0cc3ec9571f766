#pragma once

// A table without a header is taken as x y [z]. These checks find the signs that it is not.

#include <amorpha/io/trajectory.hpp>

namespace amorpha::io {

/// Whether a line above the rows may be a header whose names are not x, y and z in turn. The rows
/// have `columns` numbers after `margin` empty cells.
[[nodiscard]] bool may_name_other_columns(std::string_view line, char separator,
                                          std::size_t columns, std::size_t margin);

/// `parser`, but it throws a FormatError if the first or last of three columns holds what may be
/// ids or types. If the table `is_said_to_be_3d`, repeated integers are taken as layers.
[[nodiscard]] RawFrame::Parser refusing_label_columns(RawFrame::Parser parser, std::string place,
                                                      bool is_said_to_be_3d);

}  // namespace amorpha::io
