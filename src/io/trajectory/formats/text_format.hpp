#pragma once

// What the text formats share.

#include <span>
#include <vector>

#include "io/trajectory/formats/registry.hpp"

namespace amorpha::io {

/// Finds the next frame; see FrameSource::next.
using NextFrame = std::optional<SourceFrame>(const Executor& exec, LineReader& lines,
                                             const ReadOptions& options, bool keep_rows);

/// Programs end their last line, so a file that does not gets a warning. Spreadsheets need not.
enum class LastLineEnd : std::uint8_t { expected, optional };

[[nodiscard]] std::unique_ptr<FrameSource> text_source(LineReader lines, const ReadOptions& options,
                                                       NextFrame* next_frame, LastLineEnd last_end);

/// A text format's Format::open.
template <NextFrame* next_frame, LastLineEnd last_end = LastLineEnd::expected>
std::unique_ptr<FrameSource> open_text(FileStart& file, const ReadOptions& options) {
  return text_source(file.take_lines(), options, next_frame, last_end);
}

/// Reads a particle count and holds it to the limit.
[[nodiscard]] Index parse_count(const LineReader& lines, std::string_view word);

/// Reads exactly `count` finite numbers. `what` names them in the message.
[[nodiscard]] std::vector<double> parse_reals(const LineReader& lines,
                                              std::span<const std::string_view> words,
                                              std::size_t count, std::string_view what);

/// Takes the cell of a frame that has none from `options.box`. Without a box, all axes are open.
void give_cell(FrameHeader& header, const ReadOptions& options);

}  // namespace amorpha::io
