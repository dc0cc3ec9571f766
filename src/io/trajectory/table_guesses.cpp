#include "io/trajectory/table_guesses.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/text.hpp"
#include "io/trajectory/table_cells.hpp"

namespace amorpha::io {
namespace {

/// As in "pos_x pos_y pos_z" or "xc yc".
bool differ_only_in_axis(const Cells& names) {
  for (std::size_t at = 0; at < names[0].size(); ++at) {
    bool fits = true;
    for (std::size_t a = 0; a < names.size(); ++a) {
      fits &= names[a] == std::string(names[0]).replace(at, 1, 1, "xyz"[a]);
    }
    if (fits) return true;
  }
  return false;
}

/// As in "xc yc", anywhere among the names.
bool has_axis_pair(const Cells& names) {
  return std::ranges::adjacent_find(names, [](const std::string& a, const std::string& b) {
           return differ_only_in_axis({a, b}) || differ_only_in_axis({b, a});
         }) != names.end();
}

/// Unlike a word of a sentence.
bool is_usual_column_name(const std::string& name) {
  constexpr std::array usual{"id",   "index", "particle", "label",    "type", "frame",  "step",
                             "time", "size",  "radius",   "diameter", "mass", "column", "col"};
  return (name.size() == 1 && name != "a") || name.find('_') != std::string::npos ||
         std::ranges::count(usual, name.substr(0, name.find_first_of("0123456789"))) > 0;
}

bool is_possible_name(const std::string& name) {
  return name.empty() || (!is_number(name.substr(0, 1)) && !is_number(name) &&
                          name.find_first_of("=:,;|") == std::string::npos);
}

Cells folded_names(std::string_view line, char separator) {
  Cells names = split_names(line, separator);
  for (std::string& name : names) name = lower_case(name);
  // A label, as in "columns: x y r".
  if (!names.empty() && names[0].ends_with(':')) {
    names.erase(names.begin());
  } else if (!names.empty()) {
    names[0] = trimmed(names[0].substr(names[0].rfind(':') + 1));
  }
  return names;
}

bool has_only_integers(const Array<double, 2>& positions, Index column) {
  Index row = 0;
  while (row < positions.extent(0) && positions(row, column) == std::trunc(positions(row, column)))
    ++row;
  return row == positions.extent(0);
}

/// The values of a column, sorted; none unless they are all integers, and not all the same.
std::vector<double> sorted_integers(const Array<double, 2>& positions, Index column) {
  if (!has_only_integers(positions, column)) return {};
  std::vector<double> values(positions.extent(0));
  for (Index row = 0; row < positions.extent(0); ++row) values[row] = positions(row, column);
  std::ranges::sort(values);
  return values.empty() || values.front() == values.back() ? std::vector<double>() : values;
}

bool may_hold_labels(const Array<double, 2>& positions, Index column, bool is_said_to_be_3d) {
  constexpr Index fewest_rows = 3;
  const std::vector<double> values = sorted_integers(positions, column);
  if (std::ssize(values) < fewest_rows || values.front() < 0.0) return false;
  const bool are_distinct = std::ranges::adjacent_find(values) == values.end();
  if (!has_only_integers(positions, 1) && !has_only_integers(positions, 2 - column)) {
    return are_distinct || !is_said_to_be_3d;
  }
  // Among the integers of a lattice or of pixels, only a count stands out.
  return are_distinct && values.front() <= 1.0 &&
         values.back() - values.front() + 1 == static_cast<double>(values.size());
}

}  // namespace

bool may_name_other_columns(std::string_view line, char separator, std::size_t columns,
                            std::size_t margin) {
  for (const char candidate : {separator, ';', '\t', '|', ',', ' '}) {
    Cells names = folded_names(line, candidate);
    for (std::size_t k = 0; k < margin && !names.empty() && names[0].empty(); ++k)
      names.erase(names.begin());
    if (names.size() < 2 || !std::ranges::all_of(names, is_possible_name)) continue;
    if (names.size() == columns) {
      if (differ_only_in_axis(names)) return false;
      const bool may_be_prose = is_comment(line) || (candidate == ' ' && separator != ' ');
      if (!may_be_prose || has_axis_pair(names) || std::ranges::any_of(names, is_usual_column_name))
        return true;
    } else if (columns == 3 && std::ranges::count(names, "x") > 0 &&
               std::ranges::count(names, "y") > 0 && std::ranges::count(names, "z") == 0) {
      return true;
    }
  }
  return false;
}

RawFrame::Parser refusing_label_columns(RawFrame::Parser parser, std::string place,
                                        bool is_said_to_be_3d) {
  return [=, parser = std::move(parser), place = std::move(place)](const Executor& exec,
                                                                   const ParseOptions& options) {
    Snapshot frame = parser(exec, options);
    for (const Index column : {0, 2}) {
      if (frame.is_planar || (column == 2 && options.dimension == 2) ||
          !may_hold_labels(frame.positions, column, is_said_to_be_3d)) {
        continue;
      }
      throw FormatError(concat(place, ": the table has no header, and its ",
                               column == 0 ? "first" : "last",
                               " column holds integers, which may be ids or types; add a header ",
                               "such as ", column == 0 ? "'id x y'" : "'x y type'", " or 'x y z'"));
    }
    return frame;
  };
}

}  // namespace amorpha::io
