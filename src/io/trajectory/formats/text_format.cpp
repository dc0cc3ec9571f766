#include "io/trajectory/formats/text_format.hpp"

#include <cmath>

#include "io/last_row.hpp"
#include "io/text.hpp"
#include "particles/lattice.hpp"

namespace amorpha::io {
namespace {

class TextSource final : public FrameSource {
 public:
  TextSource(LineReader lines, const ReadOptions& options, std::function<NextFrame> next_frame,
             LastLineEnd last_end)
      : lines_(std::move(lines)),
        options_(options),
        next_frame_(std::move(next_frame)),
        last_end_(last_end) {}

  std::optional<SourceFrame> next(const Executor& exec, bool keep_rows) override {
    std::optional<SourceFrame> frame = next_frame_(exec, lines_, options_, keep_rows);
    if (!frame && lines_.stream().was_cut_off()) {
      throw CutOff(concat(lines_.where(), ": the compressed data end early"));
    }
    if (frame)
      frame->is_open_ended |= lines_.is_unterminated() || last_end_ == LastLineEnd::optional;
    if (frame && frame->warning.empty() && lines_.is_unterminated() &&
        last_end_ == LastLineEnd::expected) {
      frame->warning = concat(lines_.where(),
                              ": the last row has no line end; it is taken as whole, but check "
                              "that the file was not cut off");
    }
    return frame;
  }

  void foresee(const Forecast& forecast) override { lines_.foresee(forecast); }
  [[nodiscard]] Place place() const override { return lines_.place(); }
  void seek(Place place) override { lines_.seek(place); }
  [[nodiscard]] std::uint64_t file_offset() const override {
    return lines_.stream().file_offset_of(place().offset);
  }

 private:
  LineReader lines_;
  const ReadOptions& options_;
  std::function<NextFrame> next_frame_;
  LastLineEnd last_end_;
};

}  // namespace

std::unique_ptr<FrameSource> text_source(LineReader lines, const ReadOptions& options,
                                         std::function<NextFrame> next_frame,
                                         LastLineEnd last_end) {
  return std::make_unique<TextSource>(std::move(lines), options, std::move(next_frame), last_end);
}

Index parse_count(const LineReader& lines, std::string_view word) {
  const std::optional<double> count = parse_real(word);
  if (!count || !(*count >= 0.0) || *count != std::trunc(*count)) {
    lines.fail("expected the number of particles, but found ", excerpt(word));
  }
  if (*count > static_cast<double>(particles::max_particles)) {
    lines.fail("the frame has ", excerpt(word), " particles, but the limit is ",
               particles::max_particles);
  }
  return static_cast<Index>(*count);
}

std::vector<double> parse_reals(const LineReader& lines, std::span<const std::string_view> words,
                                std::size_t count, std::string_view what) {
  if (words.size() != count) {
    lines.fail(what, " must be ", counted(static_cast<Index>(count), "number"), ", but there are ",
               words.size());
  }
  std::vector<double> values;
  for (const std::string_view word : words) {
    const std::optional<double> value = parse_real(word);
    if (!value || !std::isfinite(*value)) {
      lines.fail(excerpt(word), " in ", what, " is not a finite number");
    }
    values.push_back(*value);
  }
  return values;
}

void give_cell(FrameHeader& header, const ReadOptions& options) {
  header.cell_was_given = true;
  particles::Cell& cell = header.cell = {.periodic = {}};
  if (!options.box) return;
  const Box& box = *options.box;
  for (std::size_t a = 0; a < box.lengths.size(); ++a) {
    cell.vectors[a][a] = box.lengths[a];
    cell.periodic[a] = true;
  }
  cell.vectors[1][0] = box.shear * box.lengths[1];
  if (box.centered) particles::center_on_origin(cell);
}

particles::Cell cell_with_edges(const Matrix<3>& edges) {
  particles::Cell cell;
  for (std::size_t a = 0; a < 3; ++a) std::ranges::copy(edges[a], cell.vectors[a].begin());
  return cell;
}

std::string_view before_comment(std::string_view line) {
  return trimmed(line.substr(0, line.find('#')));
}

Words lines_below_title(std::string_view text) {
  Words lines;
  for (std::size_t end = text.find('\n'); end != std::string::npos && lines.size() < 16;) {
    text.remove_prefix(end + 1);
    end = text.find('\n');
    if (!trimmed(text.substr(0, end)).empty()) lines.push_back(text.substr(0, end));
  }
  return lines;
}

std::string unnamed_column(std::size_t column) { return "field" + std::to_string(column + 1); }

std::string_view expect_row(const Executor& exec, LineReader& lines, Index taken, Index count) {
  if (taken % 4096 == 0 && exec.stop_requested()) throw Interrupted();
  if (const std::optional<std::string_view> line = lines.next_filled_line()) return *line;
  throw CutOff(
      concat(lines.where(), ": the file ends after ", taken, " of the frame's ", count, " rows"));
}

void check_row_is_whole(const LineReader& lines, Index rows, std::size_t fields) {
  if (!lines.is_unterminated()) return;
  if (lines.stream().was_cut_off())
    throw CutOff(concat(lines.where(), ": the compressed data end early"));
  const LastField last(lines.recent_text(), rows);
  if (last.fields_in_row() < fields || last.looks_cut_short())
    throw CutOff(concat(lines.where(), ": ", cut_short_message));
}

RawFrame::Parser keeping_rows_fixed(RawFrame::Parser parser) {
  return followed_by(std::move(parser),
                     [](const Executor&, Snapshot& frame) { frame.has_fixed_rows = true; });
}

}  // namespace amorpha::io
