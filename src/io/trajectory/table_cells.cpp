#include "io/trajectory/table_cells.hpp"

#include <algorithm>
#include <array>

#include "io/text.hpp"

namespace amorpha::io {
namespace {

/// Brackets that hold only digits are an index, as in c_stress[1].
std::string without_units(std::string_view line) {
  std::string text;
  for (std::size_t open = 0; (open = line.find_first_of("([")) != std::string::npos;) {
    const std::size_t close = line.find_first_of(")]", open);
    if (close == std::string::npos) break;
    const bool is_index = line.find_first_not_of("0123456789", open + 1) == close;
    text += line.substr(0, is_index ? close + 1 : open);
    line.remove_prefix(close + 1);
  }
  return text.append(line);
}

bool holds_several_numbers(const std::string& cell) {
  const auto words = split_words(cell);
  return words.size() > 1 &&
         std::ranges::all_of(words, [](auto word) { return parse_real(word).has_value(); });
}

bool holds_several_commas(const std::string& cell) { return std::ranges::count(cell, ',') > 1; }

Cells raw_cells(std::string_view line, char separator, bool& in_quotes) {
  Cells cells(1);
  in_quotes = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '#' && separator == ' ' && !in_quotes && cells.size() > 1 && cells.back().empty())
      break;
    // Inside a cell, as in 5", a quote is only a character.
    if (c == '"' && (in_quotes || trimmed(cells.back()).empty())) {
      const bool is_doubled = in_quotes && line.substr(at).starts_with("\"\"");
      if (is_doubled) cells.back() += line[++at];
      in_quotes = is_doubled || !in_quotes;
    } else if (in_quotes || (separator == ' ' ? !is_gap(c) : c != separator)) {
      cells.back() += c;
    } else if (separator != ' ' || !cells.back().empty() || (at > 0 && line[at - 1] == '"')) {
      cells.emplace_back();
    }
  }
  return cells;
}

}  // namespace

bool ends_in_quotes(std::string_view line, char separator) {
  bool in_quotes = false;
  if (line.find('"') != std::string::npos) raw_cells(line, separator, in_quotes);
  return in_quotes;
}

Cells split_cells(std::string_view line, char separator) {
  bool in_quotes = false;
  Cells cells = raw_cells(line, separator, in_quotes);
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::string with_decimal_point(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return cell;
}

bool is_number(const std::string& cell) { return parse_real(with_decimal_point(cell)).has_value(); }

bool looks_like_number(std::string cell) {
  std::erase_if(cell, [](unsigned char c) { return c > '~' || c == ',' || c == '.' || c == '\''; });
  return is_number(cell);
}

bool is_summary_label(std::string_view cell) {
  constexpr std::array labels{"total", "totals", "grand total", "sum", "mean", "average"};
  return std::ranges::count(labels, lower_case(cell.substr(0, cell.find(':')))) > 0;
}

/// The first candidate that cuts the line into several cells, none of them several numbers. A
/// comma comes last, as it may be a decimal mark, unless a space is beside it.
char separator_of(std::string_view line) {
  line = trimmed(line.substr(0, line.find(" #")));
  const bool has_spaced_comma =
      line.find(", ") != std::string::npos || line.find(" ,") != std::string::npos;
  for (const char separator : {';', '\t', '|', has_spaced_comma ? ',' : ' ', ','}) {
    const Cells cells = split_cells(line, separator);
    const bool hides_commas = separator == ' ' && std::ranges::any_of(cells, holds_several_commas);
    if (cells.size() > 1 && !hides_commas && std::ranges::none_of(cells, holds_several_numbers)) {
      return separator;
    }
  }
  return ' ';
}

bool is_comment(std::string_view line) {
  constexpr std::array errors{"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  line = trimmed(line);
  const auto starts_line = [&](const char* error) { return line.starts_with(error); };
  return line.starts_with('%') ||
         (line.starts_with('#') && std::ranges::none_of(errors, starts_line));
}

Cells split_names(std::string_view line, char separator) {
  if (is_comment(line))
    line = trimmed(line.substr(std::min(line.size(), line.find_first_not_of(" \t#%"))));
  return split_cells(without_units(line), separator);
}

std::optional<HeaderRow> header_in(std::string_view line) {
  for (const char separator : {';', '\t', '|', ',', ' '}) {
    Cells names = split_names(line, separator);
    const auto has = [&](std::string_view name) {
      return std::ranges::count(names, name, lower_case) > 0;
    };
    const bool is_prose = has("and");
    if (!is_prose && ((has("x") && has("y")) || (has("xu") && has("yu")))) {
      return HeaderRow{std::move(names), separator};
    }
  }
  return std::nullopt;
}

}  // namespace amorpha::io
