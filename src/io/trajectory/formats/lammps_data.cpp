// LAMMPS data files, as `write_data` makes them: the cell and the Atoms section.

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "io/last_row.hpp"
#include "io/text.hpp"
#include "io/trajectory/formats/text_format.hpp"
#include "io/trajectory/row_parser.hpp"

namespace amorpha::io {
namespace {

std::string_view before_comment(std::string_view line) {
  return trimmed(line.substr(0, line.find('#')));
}

/// Takes what a header line, "numbers keyword", says about the count or the cell.
class DataHeader {
 public:
  void read(const LineReader& lines, const Words& words) {
    const auto keyword = std::ranges::find_if(words, [](auto word) { return !parse_real(word); });
    const std::span numbers(words.begin(), keyword);
    const std::string name = joined({keyword, words.end()}, " ");
    const auto values = [&](std::size_t n) { return parse_reals(lines, numbers, n, name); };
    if (name == "atoms" && numbers.size() == 1) count = parse_count(lines, numbers[0]);
    for (std::size_t a = 0; a < 3; ++a) {
      if (name == concat("xyz"[a], "lo ", "xyz"[a], "hi")) {
        const std::vector<double> bounds = values(2);
        if (bounds[1] < bounds[0]) lines.fail("the upper bound is below the lower one");
        cell.origin[a] = bounds[0];
        cell.vectors[a][a] = bounds[1] - bounds[0];
      } else if (name == concat("abc"[a], "vec")) {
        std::ranges::copy(values(3), cell.vectors[a].begin());
      }
    }
    if (name == "abc origin") std::ranges::copy(values(3), cell.origin.begin());
    if (name == "xy xz yz") {
      const std::vector<double> tilts = values(3);
      cell.vectors[1][0] = tilts[0];
      cell.vectors[2][0] = tilts[1];
      cell.vectors[2][1] = tilts[2];
    }
    const bool is_cell = words.back().ends_with("hi") || words.back().ends_with("vec") ||
                         words.back() == "yz" || words.back() == "origin";
    if (is_cell && keyword != words.end() &&
        keyword->find_first_of("0123456789") != std::string::npos) {
      lines.fail(excerpt(*keyword), " in the cell is not a finite number");
    }
  }

  std::optional<Index> count;
  particles::Cell cell;
};

/// The columns of an atom style, with image flags if the rows have three more fields.
RowLayout layout_of(const LineReader& lines, std::string style, std::size_t fields,
                    const std::string& place) {
  const std::map<std::string, std::string_view> styles{
      {"atomic", "id type x y z"},
      {"charge", "id type q x y z"},
      {"bond", "id mol type x y z"},
      {"angle", "id mol type x y z"},
      {"molecular", "id mol type x y z"},
      {"full", "id mol type q x y z"},
      {"sphere", "id type diameter density x y z"}};
  if (style.empty() && (fields == 5 || fields == 8)) style = "atomic";
  style = style.substr(0, style.find('/'));  // Accelerated variants, such as atomic/kk.
  const auto found = styles.find(style);
  if (found == styles.end()) {
    throw FormatError(concat(place, ": the atom style is ",
                             style.empty() ? "not named" : excerpt(style),
                             "; amorpha reads 'Atoms # style' for atomic, charge, bond, angle, "
                             "molecular, full and sphere"));
  }
  Words names = split_words(found->second);
  if (fields == names.size() + 3) names.insert(names.end(), {"ix", "iy", "iz"});
  if (fields != names.size()) {
    lines.fail("the row has ", fields, " fields, but style ", style, " has ", names.size(),
               ", or 3 more with image flags");
  }
  RowLayout layout{.columns = {}, .place = place};
  for (const std::string_view name : names) {
    const bool is_integer = name.starts_with('i') || name == "mol";
    layout.columns.push_back(
        {std::string(name), is_integer ? ValueKind::integer : ValueKind::like_first_row});
  }
  return layout;
}

/// Eight fields under a bare `Atoms` are atomic with image flags, or end with x, y and z, as in the
/// styles electron and bpm/sphere. Atomic has integers there, and no two atoms in one place.
class UnnamedStyleCheck {
 public:
  void add(const LineReader& lines, std::string_view text) {
    constexpr std::size_t most_compared = 1000;
    if (places_.size() == most_compared) return;
    const Words row = split_words(text);
    if (row.size() != 8) return;
    const bool has_flags = std::all_of(row.begin() + 5, row.end(), [](std::string_view word) {
      return word.find_first_not_of("+-0123456789") == std::string::npos;
    });
    if (has_flags && places_.insert(concat(row[2], " ", row[3], " ", row[4])).second) return;
    lines.fail("the atom style is not named, and this row of 8 fields is not 'id type x y z' with ",
               "image flags; name it, as in 'Atoms # full', or write the file as a dump");
  }

 private:
  std::set<std::string> places_;
};

std::optional<SourceFrame> read_lammps_data(const Executor& /*exec*/, LineReader& lines,
                                            const ReadOptions& /*options*/, bool /*keep_rows*/) {
  if (lines.place().line > 0) return std::nullopt;  // The file is one frame.
  SourceFrame frame;
  const std::string title(lines.next_line().value_or(""));
  constexpr std::string_view step_label = "timestep = ";
  if (const std::size_t at = title.find(step_label); at != std::string::npos) {
    const std::string rest = title.substr(at + step_label.size());
    frame.header.step = parse_integer(rest.substr(0, rest.find(',')));
  }

  DataHeader header;
  std::string style;
  for (bool in_header = true;;) {
    const std::optional<std::string_view> line = lines.next_filled_line();
    if (!line) lines.fail("the file has no Atoms section");
    const std::string text = lower_case(*line);
    const Words words = split_words(before_comment(text));
    if (words.empty()) continue;
    if (words == Words{"atoms"}) {
      const Words comment =
          split_words(std::string_view(text).substr(std::min(text.size() - 1, text.find('#')) + 1));
      if (!comment.empty()) style = comment.front();
      break;
    }
    const bool is_section_title = words.front().front() >= 'a' && words.size() <= 3;
    in_header &= !is_section_title;
    if (in_header) header.read(lines, words);
  }
  if (!header.count) lines.fail("the header has no line 'N atoms'");
  const std::string place = lines.where();

  RowCollector rows(lines.path());
  std::optional<RowLayout> layout;
  UnnamedStyleCheck unnamed_style;
  while (rows.count() < *header.count) {
    const std::optional<std::string_view> line = lines.next_filled_line();
    const std::string_view row = before_comment(line.value_or(""));
    if (!line || (!row.empty() && row.front() > '9')) {
      lines.fail("the Atoms section ends after ", rows.count(), " of its ", *header.count, " rows");
    }
    if (row.empty()) continue;
    if (!layout) layout = layout_of(lines, style, split_words(row).size(), place);
    if (style.empty()) unnamed_style.add(lines, row);
    rows.add(row, lines.place().line);
    if (lines.is_unterminated() && LastField(lines.recent_text(), rows.count()).looks_cut_short()) {
      lines.fail(cut_short_message);
    }
  }
  const std::string_view after = before_comment(lines.next_filled_line().value_or(""));
  if (!after.empty() && after.front() <= '9') {
    lines.fail("the Atoms section has more rows than the ", *header.count, " that the header says");
  }
  if (lines.is_unterminated() && lines.stream().was_cut_off())
    lines.fail("the compressed data end early");
  if (!layout) layout = layout_of(lines, "", 5, place);

  frame.header.count = *header.count;
  frame.header.cell = header.cell;
  frame.header.place = place;
  frame.header.column_names = names_of(*layout);
  frame.parser = row_parser(rows.take(), std::move(*layout), header.cell);
  return frame;
}

/// Some line is "… xlo xhi" or "… avec", after numbers.
bool is_lammps_data(FileStart& file) {
  std::istringstream lines{std::string(file.text())};
  for (std::string line; std::getline(lines, line);) {
    const Words words = split_words(before_comment(line));
    if (words.size() == 4 && (words[3] == "xhi" || words[3] == "avec") && words[0].front() <= '9') {
      return true;
    }
  }
  return false;
}

}  // namespace

const Format formats::lammps_data{.name = "LAMMPS data",
                                  .listed_as = "LAMMPS data files",
                                  .recognizes = is_lammps_data,
                                  .open = open_text<read_lammps_data>};

}  // namespace amorpha::io
