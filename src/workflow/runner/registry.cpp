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
  std::multimap<int, Option> in_order;
  for (const Options* owner : {&described.options, &plan.options}) {
    for (const Option& option : owner->all())
      in_order.emplace(option.group == "Output" ? 2 : (option.group == "Input" ? 1 : 0), option);
  }
  described.options = {};
  for (auto& [place, option] : in_order) {
    option.help = option.help_with_default();
    option.shown_default.clear();
    option.read = {};  // Their variables go with the plan.
    option.record = {};
    described.options.add(std::move(option));
  }
  return described;
}

}  // namespace amorpha::workflow
