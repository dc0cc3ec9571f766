// One frame as a table, from `numpy.savetxt` or a spreadsheet. Each line is cut into cells and
// rewritten as a plain row for the row parser.

#include <algorithm>
#include <deque>

#include "io/last_row.hpp"
#include "io/text.hpp"
#include "io/trajectory/formats/text_format.hpp"
#include "io/trajectory/row_parser.hpp"
#include "io/trajectory/table_cells.hpp"
#include "io/trajectory/table_guesses.hpp"

namespace amorpha::io {
namespace {

bool is_filled(const std::string& cell) { return !cell.empty(); }

/// A line above the rows that is not a header.
struct Title {
  std::string text;
  std::string place;
};

bool is_mostly_numbers(const Title& title) {
  const Cells cells = split_cells(title.text, separator_of(title.text));
  return 2 * std::ranges::count_if(cells, looks_like_number) >
         std::ranges::count_if(cells, is_filled);
}

class TableReader {
 public:
  explicit TableReader(LineReader& lines) : lines_(lines), rows_(lines.path()) {}

  SourceFrame read(const Executor& exec, const ReadOptions& options) {
    while (const std::optional<std::string_view> line = lines_.next_untrimmed_line()) {
      constexpr Index lines_between_checks = 1024;
      if (lines_.place().line % lines_between_checks == 0 && exec.stop_requested()) {
        throw Interrupted();
      }
      if (line->find_first_not_of(",;|\"\t\r ") == std::string::npos) continue;  // An empty row.
      if (trimmed(*line).find('\r') != std::string::npos) {
        lines_.fail("lines must end with LF or CRLF, not CR");
      }
      if (rows_.count() == 0) {
        read_top(*line);
      } else if (!is_comment(*line)) {
        add_row(*line);
      }
      if (rows_.count() > 0 && lines_.is_unterminated() && !lines_.stream().was_cut_off())
        check_last_row();
    }
    if (lines_.stream().was_cut_off()) {
      throw CutOff(concat(lines_.where(), ": the compressed data end early"));
    }
    if (rows_.count() == 0) {
      throw FormatError(
          concat(lines_.path(),
                 ":1: the file is not a LAMMPS dump or data file, XYZ or GSD, and has "
                 "no rows of numbers as a table would; rows with text need a header, such as 'type "
                 "x y z'"));
    }
    frame_.header.count = rows_.count();
    frame_.header.place = layout_.place;
    frame_.header.column_names = names_of(layout_);
    give_cell(frame_.header, options);
    frame_.parser = row_parser(rows_.take(), std::move(layout_), frame_.header.cell);
    if (!header_) {
      const bool is_said_to_be_3d = options.box && options.box->lengths.size() == 3;
      frame_.parser =
          refusing_label_columns(std::move(frame_.parser), frame_.header.place, is_said_to_be_3d);
    }
    return std::move(frame_);
  }

 private:
  /// Titles, the header, and the first row, which fixes the separator and the columns.
  void read_top(std::string_view line) {
    if (!is_comment(line) && (start_under_header(line) || start_bare(line))) {
      if (std::ssize(layout_.columns) > max_columns) {
        lines_.fail("there are ", layout_.columns.size(), " columns, but the limit is ",
                    max_columns);
      }
      if (title_) check_skipped_row(*title_);
      for (const Title& skipped : skipped_) check_skipped_header(skipped);
      add_row(line);
      return;
    }
    constexpr std::size_t most_remembered = 64;
    if (skipped_.size() == most_remembered) skipped_.pop_front();
    skipped_.push_back({std::string(line), lines_.where()});
    if (std::optional<HeaderRow> header = header_in(line);
        header && (!is_comment(line) || !header_ || header_is_comment_)) {
      header_ = std::move(header);
      header_is_comment_ = is_comment(line);
      layout_.place = lines_.where();
      if (!header_is_comment_ || !has_broken_row()) title_.reset();
    } else if (!is_comment(line) && !has_broken_row()) {
      title_ = skipped_.back();
    }
  }

  [[nodiscard]] bool has_broken_row() const { return title_ && is_mostly_numbers(*title_); }

  /// Under a header, a line with a number for a coordinate is a row, however broken the rest.
  bool start_under_header(std::string_view line) {
    if (!header_) return false;
    const Cells& names = header_->names;
    separator_ = header_->separator;
    if (separator_ == ' ' || split_cells(line, separator_).size() < 2) {
      separator_ = separator_of(line);
    }
    // Under a spaced header, tabs may only be aligning the columns.
    if (header_->separator == ' ' && separator_ == '\t' &&
        split_cells(line, ' ').size() == names.size()) {
      separator_ = ' ';
    }
    const Cells cells = split_cells(line, separator_);
    // A comment that mentions x and y need not be a header.
    if (header_is_comment_ && cells.size() != names.size()) return false;
    bool is_row = std::ranges::count_if(cells, is_number) > 1;
    for (std::size_t k = 0; k < std::min(cells.size(), names.size()); ++k) {
      const std::string name = lower_case(names[k]);
      is_row |= (name == "x" || name == "y" || name == "z") && is_number(cells[k]);
    }
    if (!is_row) return false;
    for (const std::string& name : names) {
      const std::string folded = lower_case(name);
      if (!frame_column_ && (folded == "frame" || folded == "step" || folded == "timestep")) {
        frame_column_ = layout_.columns.size();
      }
      layout_.columns.push_back({name});
    }
    return true;
  }

  /// Without a header, the first row is the first line that is all numbers.
  bool start_bare(std::string_view line) {
    separator_ = separator_of(line);
    const Cells cells = split_cells(line, separator_);
    const auto first = std::ranges::find_if(cells, is_filled);
    const auto count = static_cast<std::size_t>(cells.end() - first);
    if (count < 2 || !std::all_of(first, cells.end(), is_number)) return false;
    if (count > 3) {
      lines_.fail("the table has ", count,
                  " columns and no header that says which are x, y and z; "
                  "add one, such as 'id x y z'",
                  separator_ == ',' ? ", or write decimals with a point" : "");
    }
    if (header_ && std::ranges::count(header_->names, "id", lower_case) > 0) {
      lines_.fail("the row has ", count, " fields, but the header has ", header_->names.size());
    }
    if (separator_ != ' ' && (Cells(first, cells.end()) == Cells{"0", "1"} ||
                              Cells(first, cells.end()) == Cells{"0", "1", "2"})) {
      lines_.fail(excerpt(line),
                  " may be a particle or the column numbers that pandas writes; "
                  "put a header such as 'x,y,z' above it or in its place");
    }
    header_.reset();
    margin_ = cells.size() - count;
    layout_.columns.resize(margin_);
    for (std::size_t a = 0; a < count; ++a) layout_.columns.push_back({std::string(1, "xyz"[a])});
    layout_.place = lines_.where();
    return true;
  }

  [[nodiscard]] bool is_as_wide_as_rows(const Cells& cells) const {
    return cells.size() == layout_.columns.size();
  }

  void check_skipped_header(const Title& title) const {
    if (header_ ||
        !may_name_other_columns(title.text, separator_, layout_.columns.size() - margin_, margin_))
      return;
    throw FormatError(concat(title.place, ": the header ", excerpt(title.text),
                             " does not say which columns are x, y and z; name them so, or if it "
                             "is no header, remove it"));
  }

  /// A file cut inside a number has no line end, and neither has one from some spreadsheets.
  void check_last_row() const {
    const LastField last(lines_.recent_text(), rows_.count(), [&](std::string_view line) {
      return is_comment(line) ? Cells() : split_cells(line, separator_);
    });
    if (last.looks_cut_short() && !last.has_full_precision()) lines_.fail(cut_short_message);
  }

  /// A skipped line may also be a broken first row.
  void check_skipped_row(const Title& title) {
    if (header_) {
      frame_.warning = title.place + ": this line has no coordinates, so it is skipped";
      return;
    }
    const Cells cells = split_cells(title.text, separator_);
    const auto numbers = std::ranges::count_if(cells, is_number);
    const bool starts_with_number = numbers > 0 && is_number(cells.front());
    const bool has_number_at_an_end =
        starts_with_number || (numbers > 0 && is_number(cells.back()));

    if (has_broken_row() || (starts_with_number && numbers > 1) ||
        (has_number_at_an_end && is_as_wide_as_rows(cells))) {
      throw FormatError(concat(title.place, ": the row ", excerpt(title.text), " is not ",
                               names_of(layout_).size(),
                               " plain numbers; if it is a title, start it with #"));
    }
  }

  /// The usual row, from numpy.savetxt, needs no more than spaces between its numbers.
  bool add_plain_row(std::string_view line) {
    if (mark_ != '.' || margin_ > 0 || line.front() == separator_) return false;
    if (line.ends_with('\r')) line.remove_suffix(1);
    plain_row_.resize(line.size());
    // Written so that compilers vectorise it.
    const char separator = separator_;
    char* out = plain_row_.data();
    std::uint8_t is_odd = 0;
    for (std::size_t k = 0; k < line.size(); ++k) {
      const char c = line[k];
      const bool is_numeral = (c >= '-' && c <= '9') || c == '+' || c == 'e' || c == 'E';
      is_odd |= static_cast<std::uint8_t>(!is_numeral && c != separator);
      out[k] = c == separator ? ' ' : c;
    }
    for (std::size_t k = 1; k < line.size() && separator != ' '; ++k) {
      is_odd |= static_cast<std::uint8_t>(static_cast<int>(out[k] == ' ') &
                                          static_cast<int>(out[k - 1] == ' '));
    }
    if (is_odd != 0 || (separator != ' ' && line.back() == separator)) return false;
    rows_.add(plain_row_, lines_.place().line);
    return true;
  }

  void add_row(std::string_view line) {
    if (rows_.count() == particles::max_particles) {
      lines_.fail("the table has more rows than the limit of ", particles::max_particles);
    }
    if (frame_column_) check_one_frame(line, *frame_column_);
    if (add_plain_row(separator_ == ' ' ? trimmed(line) : line)) return;
    Cells cells = split_cells(line, separator_);
    check_cells(line, cells);
    if (cells.empty()) return;
    if (separator_ != ' ') cells.resize(std::max(cells.size(), layout_.columns.size()));
    for (std::size_t k = 0; k < cells.size(); ++k) {
      std::string& cell = cells[k];
      if (is_number(cell)) {
        note_decimal_mark(cell);
        cell = with_decimal_point(cell);
        continue;
      }
      // Notes and gaps may start in any row. Ids and coordinates must be numbers regardless.
      if (k < layout_.columns.size()) layout_.columns[k].kind = ValueKind::text;
      if (cell.empty() || cell.find_first_of(" \t\"") != std::string::npos)
        cell = with_quotes(cell);
    }
    rows_.add(joined(cells, " "), lines_.place().line);
  }

  /// Frames stacked in one table would read as one frame of overlapping particles.
  void check_one_frame(std::string_view line, std::size_t column) {
    const Cells cells = split_cells(line, separator_);
    if (column >= cells.size() || !is_number(cells[column])) return;
    if (frame_label_.empty()) frame_label_ = cells[column];
    if (cells[column] == frame_label_) return;
    lines_.fail(excerpt(layout_.columns[column].name), " changes from ", excerpt(frame_label_),
                " to ", excerpt(cells[column]),
                ", but a table is one frame; save each frame as a file of its own, or all "
                "as .dump or .xyz, which amorpha strain also writes");
  }

  void check_cells(std::string_view line, const Cells& cells) const {
    if (ends_in_quotes(line, separator_)) {
      lines_.fail("a quote is not closed; a cell cannot hold a line break");
    }
    const auto first = std::ranges::find_if(cells, is_filled);
    if (first == cells.end()) return;
    if (std::cmp_less(first - cells.begin(), margin_)) {
      throw FormatError(concat(layout_.place, ": the first cell is empty here, but not in line ",
                               lines_.place().line, "; fill it, or add a header such as 'x,y,z'"));
    }
    if (is_summary_label(*first)) {
      lines_.fail("the row ", excerpt(*first), " is a summary and not a particle; remove it");
    }
  }

  /// With both marks in one table, one of them would be grouping thousands.
  void note_decimal_mark(const std::string& number) {
    const std::size_t at = number.find_first_of(".,");
    if (at == std::string::npos) return;
    if (mark_ != 0 && mark_ != number[at]) {
      lines_.fail(excerpt(number), " has a '", number[at], "', but earlier numbers have a '", mark_,
                  "'; use one decimal mark and no thousands separator");
    }
    mark_ = number[at];
  }

  LineReader& lines_;
  RowCollector rows_;
  RowLayout layout_;
  SourceFrame frame_;
  std::optional<HeaderRow> header_;
  bool header_is_comment_ = false;
  std::optional<Title> title_;  ///< The first that may be a broken row, or else the last.
  std::deque<Title> skipped_;   ///< The last lines above the rows.
  std::optional<std::size_t> frame_column_;
  std::string frame_label_;  ///< The first number in that column.
  std::string plain_row_;
  std::size_t margin_ = 0;  ///< A spreadsheet's empty columns, left of a table without header.
  char separator_ = ' ';
  char mark_ = 0;
};

std::optional<SourceFrame> read_table(const Executor& exec, LineReader& lines,
                                      const ReadOptions& options, bool /*keep_rows*/) {
  if (lines.place().line > 0) return std::nullopt;  // The file is one frame.
  return TableReader(lines).read(exec, options);
}

}  // namespace

const Format formats::table{.name = "plain table",
                            .listed_as = "tables",
                            .recognizes = [](FileStart&) { return true; },
                            .open = open_text<read_table, LastLineEnd::optional>};

}  // namespace amorpha::io
