// Finds and describes the analyses. Their list is in analyses/CMakeLists.txt.

#include "io/text.hpp"
#include "workflow/runner/plan.hpp"

namespace amorpha::workflow {

MakeAnalysis analysis_named(std::string_view name) {
  std::vector<std::string> names;
  for (const MakeAnalysis& make : registered_analyses()) {
    Declaration declared;
    make()->declare(declared);
    if (names.emplace_back(declared.name) == name) return make;
  }
  throw UsageError(
      concat("there is no analysis ", io::excerpt(name), "; there are ", io::joined(names, ", ")));
}

Declaration describe(const MakeAnalysis& make) {
  Plan plan({{make}});
  Declaration described = std::move(plan.analyses.front().declared);
  std::vector<Option> all(described.options.all().begin(), described.options.all().end());
  all.insert(all.end(), plan.options.all().begin(), plan.options.all().end());
  std::ranges::stable_sort(all, {}, [](const Option& option) {
    return option.group == "Output" ? 2 : (option.group == "Input" ? 1 : 0);
  });
  described.options = {};
  for (Option& option : all) {
    if (!option.shown_default.empty()) option.help += " (default " + option.shown_default + ")";
    option.read = {};  // Their variables go with the plan.
    option.record = {};
    described.options.add(std::move(option));
  }
  return described;
}

}  // namespace amorpha::workflow
