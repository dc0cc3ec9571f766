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

Declaration describe(const MakeAnalysis& make, const std::vector<MakeAnalysis>& others) {
  std::vector<Request> requests{{make}};
  for (const MakeAnalysis& other : others) requests.push_back({other});
  Plan plan(requests);
  Options shown;
  const auto show = [&](Option option) {
    if (shown.find(option.name) != nullptr) return;
    option.help = option.help_with_default();
    option.shown_default.clear();
    option.is_required &= others.empty();  // It may come under either name.
    option.read = {};                      // Their variables go with the plan.
    option.record = {};
    shown.add(std::move(option));
  };
  const auto place_of = [](const Option& option) {
    constexpr std::array last{"Input", "Output", reductions_group};
    const auto found = std::ranges::find(last, option.group);
    return found == last.end() ? 0 : 1 + (found - last.begin());
  };
  std::multimap<Index, const Option*> in_order;
  for (const PlannedAnalysis& planned : plan.analyses) {
    for (const Option& option : planned.declared.options.all())
      in_order.emplace(place_of(option), &option);
  }
  for (const Option& option : plan.options.all()) in_order.emplace(place_of(option), &option);
  for (const auto& [place, option] : in_order) show(*option);
  for (const PlannedAnalysis& planned : plan.analyses) {
    if (others.empty()) break;
    for (const Option& option : planned.declared.options.all())
      show({.name = planned.declared.name + "-" + option.name,
            .form = option.form,
            .help = {},
            .group = {},
            .read = {},
            .record = {}});
  }
  Declaration described = std::move(plan.analyses.front().declared);
  described.options = std::move(shown);
  return described;
}

}  // namespace amorpha::workflow
