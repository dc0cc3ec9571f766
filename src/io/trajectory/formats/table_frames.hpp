#pragma once

// The frames in a table of particles.

#include "io/trajectory/frame_source.hpp"
#include "io/trajectory/row_parser.hpp"
#include "io/trajectory/table_rows.hpp"

namespace amorpha::io {

[[nodiscard]] RowLayout layout_under(const TableTop& top, const ReadOptions& options);

/// The row as the row parser takes it. A note or a gap makes its column text, in whichever row.
[[nodiscard]] std::string as_words(const Words& cells, char separator, RowLayout& layout);

/// A file cut inside a number has no line end, and neither has one from some spreadsheets.
/// @throws CutOff
void check_last_row(const LineReader& lines, Index rows, char separator);

[[nodiscard]] SourceFrame table_frame(Rows rows, RowLayout layout, const TableTop& top,
                                      const ReadOptions& options);

/// Whether the table has a column frame, step or timestep.
[[nodiscard]] bool counts_frames(const RowLayout& layout);

/// Gives a frame for each value in that column, in rising order. `lines` is at the first row.
[[nodiscard]] std::unique_ptr<FrameSource> open_long_table(LineReader lines, TableTop top,
                                                           const ReadOptions& options);

}  // namespace amorpha::io
