#include "workflow/runner/reducing.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <amorpha/io/table_writer.hpp>
#include <cmath>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

using particles::Cut;
using particles::Statistic;

/// In the order of Statistic.
constexpr std::array statistic_names{"mean", "sum", "median", "min", "max", "std"};

particles::Reduction parse_reduction(const std::string& word) {
  const auto found = std::ranges::find(statistic_names, word);
  if (found != statistic_names.end())
    return {static_cast<Statistic>(found - statistic_names.begin())};
  const bool is_above = word.starts_with("above=");
  const double threshold = is_above || word.starts_with("below=")
                               ? io::parse_real(word.substr(word.find('=') + 1)).value_or(NAN)
                               : NAN;
  require(
      std::isfinite(threshold), spelled("reduce"), " has ", io::excerpt(word),
      " after a colon, but takes mean, sum, median, min, max, std, above=NUMBER or below=NUMBER");
  return {is_above ? Statistic::share_above : Statistic::share_below, threshold};
}

void read_reductions(const std::string& text, Reducing& reducing) {
  for (const std::string& item : split(text)) {
    std::vector<std::string> parts = split(item, ':');
    require(!item.starts_with(':'), spelled("reduce"), " has ", io::excerpt(item),
            ", but must be written as in d2min:max");
    if (parts.size() == 1) parts.emplace_back("mean");
    for (const std::string& word : std::span(parts).subspan(1))
      reducing.reductions.emplace_back(parts[0], parse_reduction(word));
  }
}

/// A class in brackets, as in <0,0,12,0>, becomes 0-0-12-0.
std::vector<std::string> split_classes(const std::string& list) {
  std::string plain;
  for (std::size_t at = 0; at < list.size(); ++at) {
    const std::size_t kind = std::string_view("<([").find(list[at]);
    const std::size_t end = kind == std::string::npos ? kind : list.find(">)]"[kind], at);
    if (end == std::string::npos ||
        (at > 0 && std::string_view(", -").find(list[at - 1]) == std::string::npos)) {
      plain += list[at];
      continue;
    }
    std::string inside = list.substr(at + 1, end - at - 1);
    std::ranges::replace(inside, ' ', ',');
    plain += io::joined(split(inside), "-");
    at = end;
  }
  return split(plain);
}

void read_classes(const std::string& text, Reducing& reducing) {
  const std::size_t equals = text.find('=');
  reducing.by = split(text.substr(0, equals));
  if (equals != std::string::npos) reducing.listed = split_classes(text.substr(equals + 1));
  require(!reducing.by.empty() && (equals == std::string::npos || !reducing.listed.empty()),
          spelled("by"), " is ", io::excerpt(text),
          ", but must be written as in type, faces=12,13 or voronoi_index=0-0-12-0");
  require(std::ssize(reducing.listed) <= most_shown_classes, spelled("by"), " lists ",
          reducing.listed.size(), " classes, but the most is ", most_shown_classes, "; ",
          spelled("classes"), " has a row for every class");
}

void read_correlations(const std::string& text, Reducing& reducing) {
  for (const std::string& item : split(text)) {
    const std::vector<std::string> pair = split(item, ':');
    require(pair.size() == 2, spelled("rank-correlation"), " has ", io::excerpt(item),
            ", but must name two columns, as in d2min:volume");
    reducing.correlations.emplace_back(pair[0], pair[1]);
  }
}

/// An option that is read by `read`, and recorded as it was typed.
template <class Read>
void add_text(Options& options, const std::string& name, Read read, const std::string& form,
              const std::string& help) {
  const auto typed = std::make_shared<std::string>();
  options.add(
      name, [=](const std::string& text) { read(*typed = text); }, [typed] { return *typed; }, form,
      help);
}

particles::ProfileOptions parse_profile(const std::string& text) {
  const std::string word = io::lower_case(text);
  if (word == "x" || word == "y" || word == "z") return {.axis = word[0] - 'x'};
  if (word == "radial") return {.cut = Cut::shells};
  particles::ProfileOptions options{.cut = Cut::vector, .vector = particles::CellVector{}};
  if (word.starts_with("hkl:")) options.cut = Cut::planes;
  if (word.starts_with("radial:")) options.cut = Cut::shells;
  const std::vector<std::string> numbers =
      split(options.cut == Cut::vector ? word : word.substr(word.find(':') + 1));
  const auto is_real = [](const std::string& item) { return io::parse_real(item).has_value(); };
  require(numbers.size() >= 2 && numbers.size() <= particles::max_dimension &&
              std::ranges::all_of(numbers, is_real),
          spelled("profile"), " is ", io::excerpt(text),
          ", but must be one of x, y, z, a vector as 1,1,0, Miller indices as hkl:1,1,0, radial "
          "and radial:X,Y[,Z]");
  for (std::size_t a = 0; a < numbers.size(); ++a)
    (*options.vector)[a] = io::parse_real(numbers[a]).value();
  return options;
}

void declare_profile(Options& options, Reducing& reducing) {
  const auto read = [&](const std::string& text) {
    reducing.profile = parse_profile(text);
    reducing.profile_numbers = static_cast<int>(split(text).size());
  };
  const auto record = [&] {
    if (!reducing.profile) return std::string();
    const auto& [axis, bins, cut, vector] = *reducing.profile;
    std::string text =
        cut == Cut::axis ? concat("axis ", axis) : concat("cut ", static_cast<int>(cut));
    if (vector) {
      for (const double entry : *vector) text += " " + io::format_real(entry, 0);
    }
    return concat(text, " in ", reducing.profile_bins, " bins");
  };
  options.add(
      "profile", read, record, "DIRECTION",
      "Reduce in slabs along x, y, z, a vector as 1,1,0, or Miller indices as hkl:1,1,0; or "
      "in shells, by radial or radial:X,Y[,Z]");
  options.add("profile-bins", &reducing.profile_bins, "N", "The number of slabs")
      .within(1, particles::max_profile_bins)
      .needs("profile")
      .recorded_as();
}

}  // namespace

std::string reduced_name(const std::string& column, particles::Reduction reduction) {
  const bool is_above = reduction.statistic == Statistic::share_above;
  if (is_above || reduction.statistic == Statistic::share_below) {
    return concat("share_", column, is_above ? "_above_" : "_below_",
                  io::format_real(reduction.threshold, 0));
  }
  return concat(statistic_names.at(static_cast<std::size_t>(reduction.statistic)), "_", column);
}

void Reducing::declare(Options& options) {
  const auto add_output = [&](const char* option, const char* result, const char* help) -> Option& {
    Output& added = outputs.emplace_back(Output{option, Product::rows, help, result});
    return options.add(option, &added.path, "FILE", help);
  };
  options.group(reductions_group);
  add_text(
      options, "reduce", [this](const std::string& text) { read_reductions(text, *this); },
      "COLUMN[:HOW]",
      "Add any column's mean, sum, median, min, max, std, or share above=T or below=T to the "
      "summary and profile");
  add_text(
      options, "by", [this](const std::string& text) { read_classes(text, *this); },
      "COLUMNS[=CLASSES]", "Reduce also by class, such as type or voronoi_index=0-0-12-0");
  add_output("classes", "classes", "A row for each class in each frame").needs("by");
  add_text(
      options, "rank-correlation",
      [this](const std::string& text) { read_correlations(text, *this); }, "A:B",
      "Add Spearman's correlation of two columns to the summary");
  declare_profile(options, *this);
  options.add("map-of", &mapped, "LIST", "Coarse-grain these columns on a 2D grid")
      .needs("map-length");
  options.add("map-length", &map.length, "L", "The Gaussian's standard deviation")
      .positive()
      .needs("map-of");
  options.add("map-spacing", &map.spacing, "S", "The most between grid points (default L / 2)")
      .positive()
      .needs("map-of");
  options
      .choice("map-axis", map.axis, {{"x", 0}, {"y", 1}, {"z", 2}}, "Project a 3D run along this")
      .needs("map-of");
  add_output("map-output", "map", "A row for each grid point in each frame").needs("map-of");
}

std::vector<std::string> Reducing::named_columns() const {
  std::vector<std::string> names = by;
  for (const auto& [column, reduction] : reductions) names.push_back(column);
  for (const auto& [first, second] : correlations) names.insert(names.end(), {first, second});
  names.insert(names.end(), mapped.begin(), mapped.end());
  return names;
}

void Reducing::check_has_results(const std::function<bool(const std::string&)>& wants) const {
  const auto check = [](bool has_result, const char* option, const std::string& needed) {
    if (!has_result) throw UsageError(concat(spelled(option), " needs ", needed));
  };
  const bool reduces = wants("summary") || wants("profile") || wants("classes");
  const std::string any =
      concat(spelled("summary"), ", ", spelled("profile"), " or ", spelled("classes"));
  check(reductions.empty() || reduces, "reduce", any);
  check(by.empty() || reduces, "by", any);
  check(correlations.empty() || wants("summary"), "rank-correlation", spelled("summary"));
  check(mapped.empty() || wants("map"), "map-of", spelled("map-output"));
}

}  // namespace amorpha::workflow
