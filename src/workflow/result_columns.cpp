#include "workflow/result_columns.hpp"

#include <algorithm>
#include <amorpha/workflow/job.hpp>

namespace amorpha::workflow {
namespace {

std::string without_digits(std::string name) {
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

/// The results of an analysis that has a field "valid".
struct Flagged {
  std::string analysis;
  bool has_degrees = false;  ///< The numbers in its names are the user's choice.
  std::set<std::string> columns = {};
  std::vector<NamedClass> classes = {};

  void add(const Field& field) {
    if (field.is_exact || field.name == "valid") return;
    const int count = field.rank == 0 ? 1 : (field.rank == 1 ? 3 : 9);
    for (int k = 0; k < count; ++k) {
      const std::string axes{"xyz"[k / 3], "xyz"[k % 3]};
      columns.insert(key_of(concat(field.prefix, axes.substr(2 - field.rank), field.suffix)));
    }
  }

  [[nodiscard]] std::string key_of(std::string name) const {
    const auto digits = std::ranges::find_first_of(name, std::string_view("0123456789"));
    return has_degrees && digits != name.end() ? "#" + without_digits(name) : name;
  }

  [[nodiscard]] bool has(const std::string& column) const {
    return columns.contains(key_of(column));
  }
};

const std::vector<Flagged>& flagged_analyses() {
  static const auto* const all = new std::vector<Flagged>([] {
    std::vector<Flagged> found;
    for (const MakeAnalysis& make : registered_analyses()) {
      const std::unique_ptr<Analysis> analysis = make();
      Declaration declared;
      analysis->declare(declared);
      const Layout layout = analysis->layout(3);
      if (std::ranges::count(layout.fields, "valid", &Field::name) == 0) continue;
      Flagged own{declared.name, declared.options.find("degrees") != nullptr, {}, layout.classes};
      for (const Field& field : layout.fields) own.add(field);
      for (const Field& field : analysis->layout(2).fields) own.add(field);
      found.push_back(std::move(own));
    }
    return found;
  }());
  return *all;
}

}  // namespace

// In a job's output, a name that an earlier analysis has taken gets the later one's in front.
std::string flag_among(const std::vector<std::string>& inputs, const std::string& column) {
  const auto is_input = [&](const std::string& name) {
    return std::ranges::count(inputs, name) > 0;
  };
  bool is_result = false;
  for (const Flagged& each : flagged_analyses()) {
    const std::string prefix = each.analysis + "_";
    const bool is_own = column.starts_with(prefix) ? each.has(column.substr(prefix.size()))
                                                   : each.has(column) && !is_input(prefix + column);
    if (is_own && is_input(prefix + "valid")) return prefix + "valid";
    is_result |= is_own;
  }
  return is_result && is_input("valid") ? "valid" : "";
}

std::optional<std::pair<std::string, NamedClass>> registered_class(const std::string& name) {
  for (const Flagged& each : flagged_analyses()) {
    const auto found = std::ranges::find(each.classes, name, &NamedClass::name);
    if (found != each.classes.end()) return std::pair{each.analysis, *found};
  }
  return std::nullopt;
}

bool is_angle(const std::string& column) {
  const std::string name = without_digits(column);
  return name.ends_with("psi_angle") || name.ends_with("psi_average_angle");
}

}  // namespace amorpha::workflow
