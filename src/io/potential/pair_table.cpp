#include "io/potential/pair_table.hpp"

#include <algorithm>
#include <amorpha/io/potential_file.hpp>
#include <cmath>
#include <set>
#include <utility>

#include "io/last_row.hpp"
#include "io/potential/table_words.hpp"

namespace amorpha::io {
namespace {

struct PairTableParameters {
  Index rows = 0;
  std::string spacing = {};  ///< "r", "rsq", "bitmap", or empty for the rows' own distances.
  std::array<double, 2> range = {};
  std::optional<std::array<double, 2>> force_slopes = std::nullopt;

  [[nodiscard]] double distance(Index row) const {
    const auto [low, high] = range;
    const double share = static_cast<double>(row) / static_cast<double>(rows - 1);
    return spacing == "r" ? std::lerp(low, high, share)
                          : std::sqrt(std::lerp(low * low, high * high, share));
  }
};

bool are_table_parameters(const Words& words) {
  constexpr std::array names{"n", "r", "rsq", "bitmap", "fprime"};
  return words.size() > 1 && std::ranges::count(names, lower_case(words[0])) > 0 &&
         parse_real(words[1]);
}

bool is_pair_table_row(const Words& words) {
  return words.size() > 2 && parse_real(words[0]) && parse_real(words[1]);
}

PairTableParameters read_table_parameters(const LineReader& reader, const Words& words) {
  PairTableParameters found;
  std::set<std::string> seen;
  for (std::size_t at = 0; at < words.size();) {
    const std::string_view typed = words[at++];
    const std::string name = lower_case(typed);
    const auto next = [&] {
      if (at == words.size()) reader.fail("the parameter ", typed, " lacks a value");
      return table_number(reader, words[at++], concat("a value of ", typed));
    };
    if (!seen.insert(name).second) reader.fail("the parameter ", typed, " is given twice");
    if (name == "n") {
      const double rows = next();
      if (rows < 1 || rows > max_pair_table_rows || rows != std::trunc(rows)) {
        reader.fail("N is ", excerpt(words[at - 1]), ", but must be a whole number of rows, up to ",
                    max_pair_table_rows);
      }
      found.rows = static_cast<Index>(rows);
    } else if (name == "fprime") {
      found.force_slopes = {next(), next()};
    } else if (name == "r" || name == "rsq" || name == "bitmap") {
      if (!found.spacing.empty()) reader.fail("only one of R, RSQ and BITMAP can be given");
      found.spacing = name;
      found.range = {next(), next()};
    } else {
      reader.fail("the parameter ", excerpt(typed), " is unknown; a pair table has N, R, RSQ and ",
                  "FPRIME");
    }
  }
  if (found.rows == 0) reader.fail("the parameter N, the number of rows, is missing");
  return found;
}

std::string refusal_of(const PairTableParameters& parameters) {
  if (parameters.spacing == "bitmap") {
    return "BITMAP tables are not read; write the table again with pair_write's style r or rsq";
  }
  if (parameters.rows < 4) return concat("N is ", parameters.rows, ", but a spline needs 4 rows");
  const auto [low, high] = parameters.range;
  if (parameters.spacing.empty() || (low > 0.0 && low < high)) return "";
  return concat("the distances run from ", low, " to ", high, ", but must be positive and rise");
}

/// As in LAMMPS, R and RSQ replace the listed distances, which may be coarsely rounded. A larger
/// difference would put the values at distances that they were not computed for.
std::string distance_fault(const PairTableParameters& parameters, Index row, double listed,
                           double previous) {
  if (parameters.spacing.empty()) {
    if (listed > previous) return "";
    return row == 0 ? concat("the distance is ", listed, ", but must be positive")
                    : concat("the distance ", listed, " follows ", previous, ", but must rise");
  }
  if (listed < previous) return concat("the distance ", listed, " follows ", previous);
  const double computed = parameters.distance(row);
  if (std::abs(listed - computed) <= 0.01 * computed) return "";
  return concat("the distance is ", listed, ", but ", parameters.spacing == "r" ? "R" : "RSQ",
                " puts this row at ", computed, "; correct that parameter, or leave it out");
}

/// The last force is 0, and those before it lead there, so it is short for a reason.
bool falls_to_zero(const std::vector<double>& force) {
  if (force.size() < 3 || force.back() != 0.0) return false;
  const double previous = force.end()[-2];
  return std::abs(previous) <= 1.5 * std::abs(force.end()[-3] - previous);
}

void read_table_rows(LineReader& reader, const PairTableParameters& parameters,
                     PairTableFile::Section& section) {
  glass::Tabulated::Pair& table = section.table;
  std::size_t columns = 4;
  double previous = 0.0;
  for (Index row = 0; row < parameters.rows; ++row) {
    const Words words = next_table_words(reader);
    if (words.empty() || !parse_real(words[0])) {
      reader.fail("the section ", excerpt(section.keyword), " ends after ", row, " of its ",
                  parameters.rows, " rows",
                  words.empty() ? "" : concat(", at ", excerpt(words[0])));
    }
    if (row == 0) columns = std::max(columns, words.size());  // LAMMPS passes over further ones.
    if (words.size() != columns) {
      reader.fail("the row has ", words.size(), " values, but needs ", columns,
                  ", which start with the index, distance, energy and force");
    }
    const double listed = table_number(reader, words[1], "the distance");
    table.energy.push_back(table_number(reader, words[2], "the energy"));
    table.force.push_back(table_number(reader, words[3], "the force"));
    if (columns == 4 && reader.is_unterminated() && !falls_to_zero(table.force) &&
        LastField(reader.recent_text(), row + 1).looks_cut_short()) {
      reader.fail(cut_short_message);
    }
    if (!section.refusal.empty()) continue;
    const std::string fault = distance_fault(parameters, row, listed, previous);
    if (!fault.empty()) section.refusal = concat(reader.where(), ": ", fault);
    table.r.push_back(parameters.spacing.empty() ? listed : parameters.distance(row));
    previous = listed;
  }
}

/// Nearly everywhere, the force points the way that the energy rises.
bool has_reversed_force(const glass::Tabulated::Pair& table) {
  Index uphill = 0;
  Index downhill = 0;
  for (std::size_t k = 1; k < table.energy.size(); ++k) {
    const double work =
        (table.force[k] + table.force[k - 1]) * (table.energy[k] - table.energy[k - 1]);
    uphill += work > 0.0 ? 1 : 0;
    downhill += work < 0.0 ? 1 : 0;
  }
  return uphill > 9 * downhill;
}

bool have_same_values(const glass::Tabulated::Pair& a, const glass::Tabulated::Pair& b) {
  return a.r == b.r && a.energy == b.energy && a.force == b.force &&
         a.force_slopes == b.force_slopes;
}

}  // namespace

PairTableFile::PairTableFile(const std::filesystem::path& path) : path_(path.string()) {
  LineReader reader(path);
  std::string keyword;  // Any text may precede it, as LAMMPS only looks for the keyword.
  for (Words words; !(words = next_table_words(reader)).empty();) {
    if (are_table_parameters(words)) {
      if (keyword.empty()) reader.fail("a line with the section's keyword must precede this one");
      if (std::ssize(sections_) == max_potential_pairs) {
        reader.fail("the file has more than the limit of ", max_potential_pairs, " sections");
      }
      const PairTableParameters parameters = read_table_parameters(reader, words);
      Section section{.keyword = std::exchange(keyword, {}), .place = reader.where()};
      section.table.force_slopes = parameters.force_slopes;
      const std::string refusal = refusal_of(parameters);
      if (!refusal.empty()) section.refusal = concat(section.place, ": ", refusal);
      read_table_rows(reader, parameters, section);
      sections_.push_back(std::move(section));
    } else if (!is_pair_table_row(words)) {
      keyword = words[0];
    } else if (keyword.empty() && !sections_.empty()) {
      reader.fail("the section ", excerpt(sections_.back().keyword), " has more rows than its N, ",
                  sections_.back().table.energy.size());
    } else {
      reader.fail("the rows must follow a line with a keyword and one such as 'N 500 R 0.8 2.5'");
    }
  }
  if (reader.stream().was_cut_off()) reader.fail("the compressed data are cut off");
  if (sections_.empty()) {
    throw FormatError(
        concat(path_, ": the file has no table, which starts with a line with a ",
               "keyword and one such as 'N 500 R 0.8 2.5'; lines must end with LF or CRLF"));
  }
}

std::string PairTableFile::keywords() const {
  constexpr std::size_t most_listed = 40;
  std::vector<std::string> listed;
  for (const Section& section : sections_) {
    if (listed.size() < most_listed) listed.push_back(excerpt(section.keyword));
  }
  return joined(listed, ", ");
}

const PairTableFile::Section& PairTableFile::section(
    const std::optional<std::string>& keyword) const {
  const std::string wanted = keyword.value_or(sections_.front().keyword);
  const auto found = std::ranges::find(sections_, wanted, &Section::keyword);
  if (found == sections_.end()) {
    throw FormatError(
        concat(path_, ": there is no section ", excerpt(wanted), "; the file has ", keywords()));
  }
  for (const Section& other : sections_) {
    if (!keyword && other.keyword != wanted) {
      throw FormatError(concat(path_, ": the file has the sections ", keywords(),
                               "; choose one with the key \"keyword\""));
    }
    // pair_write appends, so a second run leaves an old table in front of the new one.
    if (other.keyword == wanted && !have_same_values(other.table, found->table)) {
      throw FormatError(concat(other.place, ": the section ", excerpt(wanted),
                               " differs from one of that name at ", found->place,
                               "; delete one of them"));
    }
  }
  if (!found->refusal.empty()) throw FormatError(found->refusal);
  if (has_reversed_force(found->table)) {
    throw FormatError(
        concat(found->place, ": the force has the sign of dE/dr, but must be -dE/dr"));
  }
  return *found;
}

}  // namespace amorpha::io
