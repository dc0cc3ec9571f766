#include <algorithm>
#include <amorpha/io/evolution_input.hpp>
#include <amorpha/io/table_writer.hpp>
#include <cmath>
#include <set>

#include "io/evolution/parameter_line.hpp"
#include "io/text.hpp"
#include "workflow/evolution/listed_runs.hpp"
#include "workflow/evolution/settings_file.hpp"

namespace amorpha::workflow {
namespace {

/// They say only what is recorded, or have a column anyway.
constexpr auto bookkeeping_keywords = std::to_array<std::string_view>(
    {"SEED", "BACKUP_STEP", "STATS_BEST", "STATS_POP", "RECORD_TREE", "MORE_STATS"});

/// One keyword's value in each run; empty where there is none.
using RunValues = std::vector<std::string>;

/// A sweep takes a keyword in either case, or the name of a flag.
std::string parameter_keyword(std::string typed) {
  static const auto& flags =
      *new std::map<std::string, std::string>{{"M", "MUTATION_RATE"},
                                              {"S", "SEED"},
                                              {"B", "BACKUP_STEP"},
                                              {"W", "WIDTH"},
                                              {"H", "HEIGHT"},
                                              {"K", "SELECTION_STRENGTH"},
                                              {"GAUSSIAN", "ENV_ADD_GAUSSIAN"},
                                              {"GAUSSIANS", "ENV_ADD_GAUSSIAN"},
                                              {"ENV_GAUSSIAN", "ENV_ADD_GAUSSIAN"},
                                              {"G", "CHROMOSOME_INITIAL_LENGTH"},
                                              {"GENOME_SIZE", "CHROMOSOME_INITIAL_LENGTH"},
                                              {"W_MAX", "MAX_TRIANGLE_WIDTH"},
                                              {"GRID_SIZE", "WORLD_SIZE"}};
  typed = io::capitals(typed.erase(0, typed.find_first_not_of('-')));
  std::ranges::replace(typed, '-', '_');
  return flags.contains(typed) ? flags.at(typed) : typed;
}

bool has_keyword(const std::vector<std::string>& keywords, const std::string& keyword) {
  return std::ranges::count(keywords, parameter_keyword(keyword), parameter_keyword) > 0;
}

/// Each once, as it is first spelled.
std::vector<std::string> keywords_among(const std::vector<ListedRun>& runs,
                                        KeywordValues ListedRun::* pairs) {
  std::vector<std::string> keywords;
  std::set<std::string_view> seen;
  for (const ListedRun& run : runs) {
    for (const auto& [keyword, value] : run.*pairs) {
      if (seen.insert(keyword).second && !has_keyword(keywords, keyword))
        keywords.push_back(keyword);
    }
  }
  return keywords;
}

RunValues values_among(const std::vector<ListedRun>& runs, KeywordValues ListedRun::* pairs,
                       const std::string& keyword) {
  const std::string wanted = parameter_keyword(keyword);
  RunValues values(runs.size());
  for (std::size_t r = 0; r < runs.size(); ++r) {
    for (const auto& [own, value] : runs[r].*pairs) {
      if (parameter_keyword(own) == wanted) values[r] = value;
    }
  }
  return values;
}

/// A run whose sweep does not vary the keyword has its checkpoint's value, spelled as a sweep has
/// it.
RunValues varied_values(const std::vector<ListedRun>& runs, const std::string& keyword) {
  RunValues values = values_among(runs, &ListedRun::varied, keyword);
  const RunValues stored = values_among(runs, &ListedRun::settings, keyword);
  std::map<std::string, std::string> spellings;
  for (std::size_t r = 0; r < runs.size(); ++r) {
    if (!values[r].empty() && !stored[r].empty()) spellings.try_emplace(stored[r], values[r]);
  }
  for (std::size_t r = 0; r < runs.size(); ++r) {
    if (values[r].empty()) values[r] = spellings.try_emplace(stored[r], stored[r]).first->second;
  }
  return values;
}

/// Whether varying one keyword changes a setting that has another name.
bool also_sets(const std::string& typed, const std::string& setting) {
  static constexpr auto effects = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"WIDTH", "WORLD_SIZE"},
      {"HEIGHT", "WORLD_SIZE"},
      {"POPULATION", "WORLD_SIZE"},
      {"POPULATION", "CHROMOSOME_INITIAL_LENGTH"},
      {"WILD_TYPE", "CHROMOSOME_INITIAL_LENGTH"},
      {"SELECTION_STRENGTH", "SELECTION_SCHEME"},
      {"CHROMOSOME_MINIMAL_LENGTH", "MIN_GENOME_LENGTH"},
      {"CHROMOSOME_MAXIMAL_LENGTH", "MAX_GENOME_LENGTH"},
      {"TARGET", "ENV_ADD_GAUSSIAN"},
  });
  const std::string keyword = parameter_keyword(typed);
  return keyword == "RULES" || (keyword.ends_with("_RATE") && setting == "MUTATION_RATE") ||
         std::ranges::any_of(effects, [&](const auto& effect) {
           return effect.first == keyword && effect.second == setting;
         });
}

/// Whether a setting differs within a sweep, and runs of the same condition agree in it.
bool follows_conditions(const std::vector<ListedRun>& runs, const RunValues& values) {
  std::map<KeywordValues, std::string> by_condition;
  std::map<std::filesystem::path, std::string> by_sweep;
  bool is_varied = false;
  for (std::size_t r = 0; r < runs.size(); ++r) {
    if (runs[r].sweep.empty()) return false;
    if (by_condition.try_emplace(runs[r].varied, values[r]).first->second != values[r])
      return false;
    is_varied |= by_sweep.try_emplace(runs[r].sweep, values[r]).first->second != values[r];
  }
  return is_varied;
}

Table::Column setting_column(const std::string& keyword, RunValues values) {
  std::vector<double> numbers;
  for (const std::string& value : values) {
    const std::optional<double> number = value.empty() ? NAN : io::parse_real(value);
    if (number) numbers.push_back(*number);
  }
  if (numbers.size() == values.size()) return {keyword, std::move(numbers)};
  std::ranges::replace(values, std::string(), std::string("none"));
  return {keyword, std::move(values)};
}

/// Whether `other` is the MUTATION_RATE, and `column` has that in each run in which it has a value.
bool repeats_common_rate(const Table::Column& column, const Table::Column& other) {
  const auto* own = std::get_if<std::vector<double>>(&column.values);
  const auto* common = std::get_if<std::vector<double>>(&other.values);
  return own != nullptr && common != nullptr && column.name.ends_with("_RATE") &&
         parameter_keyword(other.name) == "MUTATION_RATE" &&
         std::ranges::equal(*own, *common,
                            [](double a, double b) { return std::isnan(a) || a == b; });
}

}  // namespace

bool can_have_value(const RunFolder& folder, const io::EvolutionCheckpoint& run,
                    const std::string& keyword, const std::string& value) {
  const std::string proper = parameter_keyword(keyword);
  if (proper == "WILD_TYPE" || proper == "POPULATION")
    return can_start_from(folder.settings(), value);
  const evolve::Parameters& parameters = run.state.parameters;
  if (const std::optional<double> number = io::parse_real(value)) {
    if (proper == "SEED") return true;  // The table has the run's own.
    if (proper == "WIDTH") return number == static_cast<double>(parameters.width);
    if (proper == "HEIGHT") return number == static_cast<double>(parameters.height);
    if (proper == "SELECTION_STRENGTH") return number == evolve::completed(parameters).model.k;
    if (proper == "MUTATION_RATE") {
      return number == parameters.mutation_rate &&
             std::ranges::any_of(parameters.standard.rates, [&](std::optional<double> own) {
               return own.value_or(parameters.mutation_rate) == number;
             });
    }
  }
  const io::EvolutionSettings own = settings_of(run);
  try {
    // Giving a run the value that it has adds no line to its settings.
    const auto before = io::parameter_values(own);
    return std::ranges::all_of(
        io::parameter_values(io::parse_parameters(proper + ' ' + value, keyword, own)),
        [&](const auto& line) { return std::ranges::count(before, line) > 0; });
  } catch (const Error&) {
    return true;  // It is no line of a parameter file, but such as a file's name.
  }
}

KeywordValues settings_that_matter(const evolve::Parameters& parameters) {
  evolve::Parameters spelled_out = parameters;
  std::set<double> rates;
  for (std::optional<double>& rate : spelled_out.standard.rates) {
    const double own = rate.value_or(parameters.mutation_rate);
    if (parameters.model.rules == evolve::Rules::aevol5) rate = own;
    if (own > 0.0) rates.insert(own);
  }
  KeywordValues found;
  if (rates.size() <= 1) {
    found.emplace_back("MUTATION_RATE", io::format_real(rates.empty() ? 0.0 : *rates.begin(), 15));
  }
  for (auto& [keyword, value] : io::parameter_values({spelled_out})) {
    if (keyword == "MUTATION_RATE" || std::ranges::count(bookkeeping_keywords, keyword) > 0)
      continue;
    if (!found.empty() && found.back().first == keyword) {
      found.back().second += " / " + value;
    } else {
      found.emplace_back(keyword, value);
    }
  }
  return found;
}

std::vector<Table::Column> distinguishing_columns(const std::vector<ListedRun>& runs) {
  const std::vector<std::string> varied = keywords_among(runs, &ListedRun::varied);
  std::vector<Table::Column> columns;
  columns.reserve(varied.size());
  for (const std::string& keyword : varied) {
    const std::string proper = parameter_keyword(keyword);
    if (proper == "SEED") continue;
    // The flag's name is also that of a trait.
    const std::string& name = proper == "CHROMOSOME_INITIAL_LENGTH" ? proper : keyword;
    columns.push_back(setting_column(name, varied_values(runs, keyword)));
  }
  for (const std::string& keyword : keywords_among(runs, &ListedRun::settings)) {
    const RunValues values = values_among(runs, &ListedRun::settings, keyword);
    const bool differs = std::ranges::count(values, values[0]) < std::ssize(values);
    const auto sets_it = [&](const std::string& typed) { return also_sets(typed, keyword); };
    if (!differs || has_keyword(varied, keyword) ||
        (std::ranges::any_of(varied, sets_it) && follows_conditions(runs, values)) ||
        (keyword == "MUTATION_RATE" && std::ranges::count(values, std::string()) > 0))
      continue;
    Table::Column column = setting_column(keyword, values);
    const auto is_repeated = [&](const auto& other) { return repeats_common_rate(column, other); };
    if (std::ranges::none_of(columns, is_repeated)) columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace amorpha::workflow
