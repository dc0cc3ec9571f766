#include <algorithm>
#include <amorpha/io/potential_file.hpp>
#include <cmath>
#include <map>

#include "io/potential/eam_style.hpp"
#include "io/potential/pair_table.hpp"
#include "io/text.hpp"
#include "io/whole_file.hpp"

namespace amorpha::io {
namespace {

/// What was read, for PotentialFile::json.
using PotentialEcho = nlohmann::ordered_json;

double echoed_number(const JsonValue& object, const char* key, PotentialEcho& echo) {
  const double value = object.at(key).number();
  echo[key] = value;
  return value;
}

void echo_text_if_given(const JsonValue& object, const char* key, PotentialEcho& echo) {
  if (object.has(key)) echo[key] = object.at(key).text();
}

template <class Validate>
void validate_at(const JsonValue& place, const Validate& validate) {
  try {
    validate();
  } catch (const InvalidArgument& error) {
    place.fail(error.what());
  }
}

/// A label, or a number as text. In quotes or not, 1 is the same type.
std::string potential_type_name(const JsonValue& type) {
  if (!type.is_text()) return std::to_string(type.integer());
  std::string name(trimmed(type.text()));
  if (name.empty() || name.find('*') != std::string::npos) {
    type.fail("the type is ", excerpt(name), ", but must be one number or label; list each pair");
  }
  const std::optional<std::int64_t> number = parse_integer(name);
  return number ? std::to_string(*number) : name;
}

std::optional<std::int32_t> potential_type_number(const std::string& name) {
  const std::optional<std::int64_t> number = parse_integer(name);
  if (!number || !std::in_range<std::int32_t>(*number)) return std::nullopt;
  return static_cast<std::int32_t>(*number);
}

/// Reads the list "pairs". `read_pair` gives one entry's parameters, without its types.
template <class Style, class ReadPair>
PotentialFile read_potential_pairs(const JsonValue& object, const std::vector<std::string>& keys,
                                   PotentialEcho& echo, ReadPair read_pair) {
  object.allow_only({"style", "pairs", "comment"});
  const std::vector<JsonValue> entries = object.at("pairs").items(max_potential_pairs);
  if (entries.empty()) object.at("pairs").fail("the list is empty");
  std::vector<std::string> names;  // Two for each entry.
  std::map<std::pair<std::string, std::string>, std::size_t> entry_of;
  for (const JsonValue& entry : entries) {
    entry.allow_only(keys);
    const std::vector<JsonValue> types = entry.at("types").items(2);
    if (types.size() != 2) entry.at("types").fail("the list needs two types, such as [1, 2]");
    const std::string first = potential_type_name(types[0]);
    const std::string second = potential_type_name(types[1]);
    const auto [earlier, is_new] = entry_of.emplace(std::minmax(first, second), entry_of.size());
    if (!is_new) {
      entry.fail("the types ", excerpt(first), " and ", excerpt(second),
                 " are given twice, first in pairs[", earlier->second, "]");
    }
    names.insert(names.end(), {first, second});
  }

  PotentialFile file;
  const bool are_numbers = std::ranges::all_of(
      names, [](const std::string& name) { return potential_type_number(name).has_value(); });
  const auto code_of = [&](const std::string& name, PotentialEcho& echoed_types) {
    const std::optional<std::int32_t> number = potential_type_number(name);
    echoed_types.push_back(number ? PotentialEcho(*number) : PotentialEcho(name));
    if (are_numbers) return file.type_codes[name] = *number;
    const auto code = std::ranges::find(file.type_names, name) - file.type_names.begin();
    if (code == std::ssize(file.type_names)) file.type_names.push_back(name);
    return file.type_codes[name] = static_cast<std::int32_t>(code);
  };
  Style style;
  for (std::size_t k = 0; k < entries.size(); ++k) {
    PotentialEcho echoed;
    const std::int32_t first = code_of(names[2 * k], echoed["types"]);
    const std::int32_t second = code_of(names[2 * k + 1], echoed["types"]);
    typename Style::Pair pair = read_pair(entries[k], echoed);
    pair.first = first;
    pair.second = second;
    validate_at(entries[k], [&] { glass::validate_pair(pair); });
    style.pairs.push_back(std::move(pair));
    echo_text_if_given(entries[k], "comment", echoed);
    echo["pairs"].push_back(std::move(echoed));
  }
  file.potential = std::move(style);
  return file;
}

PotentialFile read_lennard_jones(const JsonValue& object, const std::string& style,
                                 PotentialEcho& echo) {
  using enum glass::LennardJones::Truncation;
  PotentialFile file = read_potential_pairs<glass::LennardJones>(
      object, {"types", "epsilon", "sigma", "cutoff", "comment"}, echo,
      [](const JsonValue& entry, PotentialEcho& echoed) {
        return glass::LennardJones::Pair{.epsilon = echoed_number(entry, "epsilon", echoed),
                                         .sigma = echoed_number(entry, "sigma", echoed),
                                         .cutoff = echoed_number(entry, "cutoff", echoed)};
      });
  std::get<glass::LennardJones>(file.potential).truncation =
      style == "lj" ? plain : (style == "lj_shifted" ? shifted : shifted_force);
  return file;
}

double table_cutoff(const JsonValue& entry, const PairTableFile::Section& section,
                    PotentialEcho& echoed) {
  const std::vector<double>& r = section.table.r;
  const double cutoff = echoed_number(entry, "cutoff", echoed);
  // A table's last distance may be the cutoff, rounded.
  if (cutoff > r.front() && cutoff <= r.back() * (1.0 + 1e-12)) return std::min(cutoff, r.back());
  entry.at("cutoff").fail("the cutoff is ", PotentialEcho(cutoff).dump(), ", but the table at ",
                          section.place, " runs from ", r.front(), " to ",
                          PotentialEcho(r.back()).dump());
}

PotentialFile read_tabulated(const JsonValue& object, const std::filesystem::path& folder,
                             PotentialEcho& echo) {
  std::map<std::filesystem::path, PairTableFile> files;
  Index rows = 0;
  const auto read_pair = [&](const JsonValue& entry, PotentialEcho& echoed) {
    const std::string name = entry.at("file").file_name();
    echoed["file"] = name;
    echo_text_if_given(entry, "keyword", echoed);
    std::optional<std::string> keyword;
    if (entry.has("keyword")) keyword = trimmed(entry.at("keyword").text());
    const std::filesystem::path path = folder / name;
    try {
      files.try_emplace(path, path);
    } catch (const FileError& error) {
      throw FileError(concat(entry.at("file").where(), ": ", error.what()), error.code());
    }
    const PairTableFile::Section& section = files.at(path).section(keyword);
    rows += std::ssize(section.table.r);
    if (rows > max_pair_table_rows) {
      entry.fail("together, the tables have more than the limit of ", max_pair_table_rows, " rows");
    }
    glass::Tabulated::Pair pair = section.table;
    if (entry.has("cutoff")) pair.cutoff = table_cutoff(entry, section, echoed);
    return pair;
  };
  PotentialFile file = read_potential_pairs<glass::Tabulated>(
      object, {"types", "file", "keyword", "cutoff", "comment"}, echo, read_pair);
  for (const auto& [path, unused] : files) file.tables.push_back(path);
  return file;
}

glass::SoftSpheres read_soft_spheres(const JsonValue& object, PotentialEcho& echo) {
  object.allow_only({"style", "epsilon", "alpha", "sizes", "comment"});
  return {.epsilon = echoed_number(object, "epsilon", echo),
          .alpha = echoed_number(object, "alpha", echo)};
}

/// They follow from the other parameters, so different ones belong to another potential.
void check_coefficients(const JsonValue& list, const std::vector<double>& expected) {
  constexpr double tolerance = 1e-5;  // Papers print six digits.
  const std::vector<JsonValue> given = list.items(max_potential_pairs);
  if (given.size() != expected.size()) {
    list.fail("the list has ", given.size(), " coefficients, but this smoothing_order has ",
              expected.size());
  }
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (std::abs(given[k].number() - expected[k]) <= tolerance * std::abs(expected[k])) continue;
    given[k].fail("the coefficient is ", given[k].number(),
                  ", but the exponent, reduced_cutoff and smoothing_order make it ", expected[k],
                  "; correct those, or leave the coefficients out");
  }
}

glass::InversePower read_inverse_power(const JsonValue& object, PotentialEcho& echo) {
  object.allow_only({"style", "epsilon", "exponent", "reduced_cutoff", "smoothing_order",
                     "nonadditivity", "coefficients", "sizes", "comment"});
  glass::InversePower power{.epsilon = echoed_number(object, "epsilon", echo),
                            .exponent = echoed_number(object, "exponent", echo),
                            .reduced_cutoff = echoed_number(object, "reduced_cutoff", echo),
                            .smoothing_order = object.at("smoothing_order").integer()};
  echo["smoothing_order"] = power.smoothing_order;
  power.nonadditivity = echoed_number(object, "nonadditivity", echo);
  validate_at(object, [&] { glass::validate(power); });
  const std::vector<double> coefficients = power.coefficients();
  if (!std::ranges::all_of(coefficients, [](double value) { return std::isfinite(value); })) {
    object.fail("the exponent and reduced_cutoff give coefficients that are not finite");
  }
  if (object.has("coefficients")) check_coefficients(object.at("coefficients"), coefficients);
  echo["coefficients"] = coefficients;
  return power;
}

}  // namespace

PotentialFile parse_potential(std::string_view json, const std::string& name,
                              const std::filesystem::path& folder) {
  if (std::ssize(json) > max_potential_bytes) {
    throw FormatError(concat(name, ": the text has over ", max_potential_bytes,
                             " bytes, too many for a potential"));
  }
  const nlohmann::json document = parse_json(json, name);
  const JsonValue root(document, name);
  const JsonValue object =
      root.has("potential") && !root.has("style") ? root.at("potential") : root;
  constexpr std::string_view styles =
      "eam, eam/alloy, eam/fs, lj, lj_shifted, lj_shifted_force, soft_sphere, ipl_smoothed and "
      "table";
  if (!object.has("style")) object.fail("the key 'style' is missing; the styles are ", styles);
  const std::string style = lower_case(trimmed(object.at("style").text()));

  PotentialEcho echo{{"style", style}};
  PotentialFile file;
  if (style == "lj" || style == "lj_shifted" || style == "lj_shifted_force") {
    file = read_lennard_jones(object, style, echo);
  } else if (style == "eam" || style == "eam/alloy" || style == "eam/fs") {
    file = read_eam_style(object, style, folder, echo);
  } else if (style == "table") {
    file = read_tabulated(object, folder, echo);
  } else if (style == "soft_sphere") {
    file.potential = read_soft_spheres(object, echo);
  } else if (style == "ipl_smoothed") {
    file.potential = read_inverse_power(object, echo);
  } else {
    object.at("style").fail(excerpt(style), " is unknown; the styles are ", styles);
  }
  validate_at(object, [&] { glass::validate(file.potential); });
  echo_text_if_given(object, "sizes", echo);
  echo_text_if_given(object, "comment", echo);
  file.json = echo.dump();
  return file;
}

std::int32_t PotentialFile::code_of(const std::string& type) const {
  if (const auto found = type_codes.find(type); found != type_codes.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(type_codes.size());
  for (const auto& [name, code] : type_codes) known.push_back(excerpt(name));
  const bool lacks_list =
      std::holds_alternative<glass::EmbeddedAtom>(potential) && parse_integer(type);
  throw InvalidArgument(
      concat("the potential lacks the frame's type ", excerpt(type), "; its types are ",
             joined(known, ", "),
             lacks_list ? R"(; give the element of each type in JSON, as in {"style": "eam/fs", )"
                          R"("file": "CuZr_mm.eam.fs", "elements": ["Cu", "Zr"]})"
                        : ""));
}

PotentialFile read_potential(const std::filesystem::path& path) {
  if (const std::string style = eam_style_of(path); !style.empty()) {
    const std::filesystem::path name = exists(path) ? absolute(path) : path;
    const PotentialEcho object{{"style", style}, {"file", name.string()}};
    return parse_potential(object.dump(-1, ' ', false, PotentialEcho::error_handler_t::replace),
                           path.string());
  }
  return parse_potential(whole_text(path, max_potential_bytes, "a potential"), path.string(),
                         path.parent_path());
}

}  // namespace amorpha::io
