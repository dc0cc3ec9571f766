// One frame as a table, from `numpy.savetxt` or a spreadsheet. Each line is cut into cells and
// rewritten as a plain row for the row parser.

#include <algorithm>

#include "io/frame_source.hpp"
#include "io/row_parser.hpp"
#include "io/text.hpp"

namespace amorpha::io {
namespace {

using Cells = std::vector<std::string>;

/// Cuts at `separator`, or at runs of spaces if that is ' '. Double quotes protect a cell, as in
/// CSV. Empty cells at the end are dropped.
Cells split_cells(std::string_view line, char separator) {
  Cells cells(1);
  bool in_quotes = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '"') {
      const bool is_doubled = in_quotes && line.substr(at).starts_with("\"\"");
      if (is_doubled) cells.back() += line[++at];
      in_quotes = is_doubled || !in_quotes;
    } else if (in_quotes || (separator == ' ' ? !is_gap(c) : c != separator)) {
      cells.back() += c;
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::string with_decimal_point(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return cell;
}

bool is_number(const std::string& cell) { return parse_real(with_decimal_point(cell)).has_value(); }

/// The first of these that cuts the line into several cells, most of them single words. A comma
/// comes last, as it may be a decimal mark, unless a space follows it.
char separator_of(std::string_view line) {
  const bool has_spaced_comma =
      line.find(", ") != std::string::npos || line.find(" ,") != std::string::npos;
  for (const char separator : {';', '\t', '|', has_spaced_comma ? ',' : ' ', ','}) {
    const Cells cells = split_cells(line, separator);
    const auto holds_numbers = [](const std::string& cell) {
      const auto words = split_words(cell);
      return words.size() > 1 &&
             std::ranges::all_of(words, [](auto w) { return parse_real(w).has_value(); });
    };
    const bool hides_commas = separator == ' ' && std::ranges::any_of(cells, [](const auto& cell) {
                                return std::ranges::count(cell, ',') > 1;
                              });
    if (cells.size() > 1 && !hides_commas && std::ranges::none_of(cells, holds_numbers))
      return separator;
  }
  return ' ';
}

/// Most cells are numbers, or half are, the first among them.
bool is_data(const Cells& cells) {
  const auto numbers = std::ranges::count_if(cells, is_number);
  const auto filled = std::ranges::count_if(cells, [](const auto& cell) { return !cell.empty(); });
  return numbers > 1 && (2 * numbers > filled || (2 * numbers == filled && is_number(cells[0])));
}

/// The column names in a line, if x and y are among them. Units, as in "x (nm)", are dropped.
std::optional<Cells> names_in(std::string_view line) {
  std::string text(trimmed(line.substr(std::min(line.size(), line.find_first_not_of("#%")))));
  for (const auto* brackets : {" (", " ["}) {
    for (std::size_t at = 0; (at = text.find(brackets, at)) != std::string::npos;) {
      text.erase(at, std::min(text.size() - 1, text.find_first_of(")]", at)) - at + 1);
    }
  }
  for (const char separator : {';', '\t', '|', ',', ' '}) {
    Cells names = split_cells(text, separator);
    const auto has = [&](std::string_view name) {
      return std::ranges::count(names, name, lower_case) > 0;
    };
    if (has("x") && has("y")) return names;
  }
  return std::nullopt;
}

class TableReader {
 public:
  explicit TableReader(LineReader& lines) : lines_(lines), rows_(lines.path()) {}

  SourceFrame read(const Executor& exec, const ReadOptions& options) {
    while (const std::optional<std::string_view> line = lines_.next_filled_line()) {
      if (exec.stop_requested()) throw Interrupted();
      if (line->find('\r') != std::string::npos)
        lines_.fail("lines must end with LF or CRLF, not CR");
      if (line->find_first_not_of(",;|\"\t ") == std::string::npos) continue;  // An empty row.
      if (rows_.count() == 0) {
        read_top(*line);
      } else if (!line->starts_with('#')) {
        add_row(*line);
      }
    }
    if (rows_.count() == 0) {
      throw FormatError(
          concat(lines_.path(),
                 ":1: the file is not a LAMMPS dump or data file, XYZ or GSD, and has "
                 "no rows of numbers as a table would"));
    }
    if (lines_.stream().was_cut_off())
      throw CutOff(concat(lines_.where(), ": the compressed data end early"));
    frame_.header.count = rows_.count();
    frame_.header.place = layout_.place;
    frame_.header.column_names = names_of(layout_);
    give_cell(frame_.header, options);
    frame_.parser = row_parser(rows_.take(), std::move(layout_), frame_.header.cell);
    return std::move(frame_);
  }

 private:
  /// Titles, the header, and the first row, which fixes the separator and the columns.
  void read_top(std::string_view line) {
    const bool is_comment = line.starts_with('#') || line.starts_with('%');
    separator_ = separator_of(line);
    const Cells cells = split_cells(line, separator_);
    const bool fits_header =
        names_ && cells.size() == names_->size() && std::ranges::count_if(cells, is_number) > 1;
    if (is_comment || !(is_data(cells) || fits_header)) {
      if (std::optional<Cells> names = names_in(line)) {
        names_ = std::move(names);
        header_is_comment_ = is_comment;
        layout_.place = lines_.where();
      } else if (!is_comment) {
        unread_title_ = {lines_.where(), cells.size()};
      }
      return;
    }
    // A comment that mentions x and y need not be a header.
    if (names_ && header_is_comment_ && names_->size() != cells.size()) names_.reset();
    if (!names_) name_bare_columns(cells.size());
    if (std::ssize(*names_) > max_columns) {
      lines_.fail("there are ", names_->size(), " columns, but the limit is ", max_columns);
    }
    for (const std::string& name : *names_) layout_.columns.push_back({name});
    add_row(line);
  }

  void name_bare_columns(std::size_t count) {
    if (count > 3) {
      lines_.fail("the table has ", count,
                  " columns and no header that says which are x, y and z; "
                  "add one, such as 'id x y z'",
                  separator_ == ',' ? ", or write decimals with a point" : "");
    }
    names_ = Cells{"x", "y", "z"};
    names_->resize(count);
    layout_.place = lines_.where();
    if (unread_title_.second == count) {
      frame_.warning = concat(unread_title_.first,
                              ": this line names no x and y, so it is skipped "
                              "and the columns are taken as ",
                              joined(*names_, " "));
    }
  }

  void add_row(std::string_view line) {
    if (rows_.count() == particles::max_particles) {
      lines_.fail("the table has more rows than the limit of ", particles::max_particles);
    }
    line = line.substr(0, separator_ == ' ' ? line.find(" #") : std::string::npos);
    // The usual row, from numpy.savetxt, needs no cleaning.
    if (separator_ == ' ' && mark_ == '.' && line.find_first_of(",\"") == std::string::npos) {
      rows_.add(line, lines_.place().line);
      return;
    }
    Cells cells = split_cells(line, separator_);
    if (separator_ != ' ') cells.resize(std::max(cells.size(), layout_.columns.size()));
    for (std::string& cell : cells) {
      if (is_number(cell)) {
        note_decimal_mark(cell);
        cell = with_decimal_point(cell);
      } else if (cell.empty() || cell.find_first_of(" \t\"") != std::string::npos) {
        cell = with_quotes(cell);
      }
    }
    rows_.add(joined(cells, " "), lines_.place().line);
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
  std::optional<Cells> names_;
  bool header_is_comment_ = false;
  std::pair<std::string, std::size_t> unread_title_;  ///< The last one's place and cell count.
  char separator_ = ' ';
  char mark_ = 0;
};

}  // namespace

std::optional<SourceFrame> read_table(const Executor& exec, LineReader& lines,
                                      const ReadOptions& options, bool /*keep_rows*/) {
  if (lines.place().line > 0) return std::nullopt;  // The file is one frame.
  return TableReader(lines).read(exec, options);
}

}  // namespace amorpha::io
