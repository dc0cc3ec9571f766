#include "io/trajectory/frame_source.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "io/text.hpp"

namespace amorpha::io {
namespace {

class TextSource final : public FrameSource {
 public:
  TextSource(LineReader lines, TextFormat* format, const ReadOptions& options)
      : lines_(std::move(lines)), format_(format), options_(options) {}

  std::optional<SourceFrame> next(const Executor& exec, bool keep_rows) override {
    std::optional<SourceFrame> frame = format_(exec, lines_, options_, keep_rows);
    if (!frame && lines_.stream().was_cut_off()) {
      throw CutOff(concat(lines_.where(), ": the compressed data end early"));
    }
    // Programs end their last line, but spreadsheets need not.
    if (frame && lines_.is_unterminated() && format_ != read_table) {
      frame->warning = concat(lines_.where(),
                              ": the last row has no line end; it is taken as whole, but check "
                              "that the file was not cut off");
    }
    return frame;
  }

  [[nodiscard]] Place place() const override { return lines_.place(); }
  void seek(Place place) override { lines_.seek(place); }
  [[nodiscard]] std::uint64_t file_offset() const override {
    return lines_.stream().is_compressed() ? lines_.stream().file_offset() : place().offset;
  }

 private:
  LineReader lines_;
  TextFormat* format_;
  const ReadOptions& options_;
};

/// Some line is "… xlo xhi" or "… avec", after numbers.
bool has_data_file_cell(const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const auto words = split_words(std::string_view(line).substr(0, line.find('#')));
    if (words.size() == 4 && (words[3] == "xhi" || words[3] == "avec") && words[0].front() <= '9') {
      return true;
    }
  }
  return false;
}

Format detect_text_format(LineReader& lines) {
  constexpr std::size_t examined = 16384;
  const std::string text = lower_case(lines.preview().substr(0, examined));
  if (text.find('\0') != std::string::npos) {
    throw FormatError(
        concat(lines.path(),
               ":1: the file is binary or UTF-16; amorpha reads LAMMPS text dumps "
               "and data files, XYZ, uncompressed GSD and tables, with text in UTF-8"));
  }
  const std::string_view top = trimmed(std::string_view(text).substr(0, text.find('\n')));
  if (top.find('\r') != std::string::npos) {
    throw FormatError(concat(lines.path(), ":1: lines must end with LF or CRLF, not CR"));
  }
  const std::size_t start = std::min(text.size(), text.find_first_not_of(" \t\r\n"));
  const std::string_view first =
      trimmed({&text[start], std::min(text.size(), text.find('\n', start)) - start});
  if (first.starts_with("item:") || text.find("\nitem:") != std::string::npos) {
    return Format::lammps_dump;
  }
  if (has_data_file_cell(text)) return Format::lammps_data;
  if (!first.empty() && first.find_first_not_of("0123456789") == std::string::npos) {
    return Format::extended_xyz;
  }
  // An empty or barely started file is what a killed run leaves at the end of a series.
  return std::string_view("item:").starts_with(first) ? Format::lammps_dump : Format::table;
}

}  // namespace

std::string_view format_name(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 5> names{"LAMMPS dump", "LAMMPS data", "extended XYZ",
                                                  "GSD", "plain table"};
  return names.at(static_cast<std::size_t>(detect_format(path)));
}

Format detect_format(const std::filesystem::path& path) {
  if (is_gsd(path)) return Format::gsd;
  LineReader lines(path);
  return detect_text_format(lines);
}

std::unique_ptr<FrameSource> open_source(const std::filesystem::path& path,
                                         const ReadOptions& options) {
  if (is_gsd(path)) return open_gsd(path);
  LineReader lines(path);
  const Format format = detect_text_format(lines);
  TextFormat* reader = read_table;
  if (format == Format::lammps_dump) reader = read_lammps_dump;
  if (format == Format::lammps_data) reader = read_lammps_data;
  if (format == Format::extended_xyz) reader = read_extended_xyz;
  return std::make_unique<TextSource>(std::move(lines), reader, options);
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
  for (std::size_t b = 0; b < 3 && box.centered; ++b) {
    cell.origin[b] = -0.5 * (cell.vectors[0][b] + cell.vectors[1][b] + cell.vectors[2][b]);
  }
}

}  // namespace amorpha::io
