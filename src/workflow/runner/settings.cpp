// Hands each of a job's settings to the options that it is for, and checks them against each other.

#include <algorithm>
#include <amorpha/core/spelling.hpp>

#include "io/text.hpp"
#include "workflow/runner/plan.hpp"

namespace amorpha::workflow {
namespace {

[[noreturn]] void refuse_option(const std::string& name, const std::string& owner,
                                const std::vector<const Options*>& groups) {
  std::vector<std::string> known;
  for (const Options* group : groups) {
    for (const Option& option : group->all()) known.push_back(spelled(option.name));
  }
  throw InvalidArgument(
      concat(owner, " has no option ", spelled(name), "; it takes ", io::joined(known, ", ")));
}

constexpr std::array neighbor_rules{"cutoff", "nearest", "voronoi"};

std::string needed_by(const Option& option) {
  return option.name == "diameter-rule" ? "cutoff" : option.needed;
}

/// Whether an analysis's own settings take the place of the job's for this option. One way to
/// choose neighbours replaces the others, and what goes with them.
bool is_replaced(const Option& option, const Settings& own) {
  if (own.contains(option.name)) return true;
  const auto chosen = std::ranges::find_if(neighbor_rules, [&](const char* rule) {
    return own.contains(rule) && own.at(rule) != "false";
  });
  const auto is_other_rule = [&](const std::string& name) {
    return chosen != neighbor_rules.end() && name != *chosen &&
           std::ranges::count(neighbor_rules, name) > 0;
  };
  return is_other_rule(option.name) || is_other_rule(needed_by(option));
}

/// Whether the analysis takes the job's setting of this name, and is given the option that it
/// needs.
bool can_use(const std::string& name, Options& options, const Settings& own,
             const Settings& shared) {
  const Option* option = options.find(name);
  if (option == nullptr || is_replaced(*option, own)) return false;
  const Option* needed = options.find(needed_by(*option));
  if (needed == nullptr) return true;
  const Settings& settings = is_replaced(*needed, own) ? own : shared;
  return settings.contains(needed->name) && settings.at(needed->name) != "false";
}

}  // namespace

void Plan::read_settings(const Job& job) {
  Settings shared = job.settings;
  std::vector<Settings> own;
  for (std::size_t k = 0; k < analyses.size(); ++k) {
    own.push_back(job.analyses[k].settings);
    for (const Option& option : analyses[k].declared.options.all()) {
      auto setting = shared.extract(analyses[k].declared.name + "-" + option.name);
      if (!setting.empty()) own[k].emplace(option.name, setting.mapped());
    }
  }
  for (const auto& [name, text] : shared) {
    std::vector<const Options*> searched{&options};
    Option* taker = options.find(name);
    bool is_known = taker != nullptr;
    if (is_known) taker->give(text);
    std::vector<bool> users(analyses.size());
    for (std::size_t k = 0; k < analyses.size(); ++k)
      users[k] = can_use(name, analyses[k].declared.options, own[k], shared);
    // If none can use it, all get it, and say what they lack.
    const bool has_user = std::ranges::count(users, true) > 0;
    for (std::size_t k = 0; k < analyses.size(); ++k) {
      Declaration& declared = analyses[k].declared;
      searched.insert(searched.end() - 1, &declared.options);
      const bool is_output = std::ranges::count(declared.outputs, name, &Output::option) > 0;
      Option* option = declared.options.find(name);
      is_known |= option != nullptr;
      if (option == nullptr || (is_output && taker != nullptr) || is_replaced(*option, own[k]) ||
          (has_user && !users[k] && !is_output))
        continue;
      option->give(text);
      taker = option;
    }
    if (!is_known) refuse_option(name, "the job", searched);
  }
  for (std::size_t k = 0; k < analyses.size(); ++k) {
    Declaration& declared = analyses[k].declared;
    for (const auto& [name, text] : own[k]) {
      Option* option = declared.options.find(name);
      require(option != nullptr || options.find(name) == nullptr, spelled(name),
              " is an option of the whole job, and not of ", declared.name, " alone");
      if (option == nullptr) refuse_option(name, declared.name, {&declared.options});
      option->give(text);
    }
  }
}

void Plan::check_relations(const Options& group, const std::string& owner) {
  const auto is_given = [&](const std::string& name) {
    for (const Options* holder : {&group, &std::as_const(options)}) {
      const auto found = std::ranges::find(holder->all(), name, &Option::name);
      if (found != holder->all().end() && found->is_given) return true;
    }
    // A result that is returned stands in for its file.
    return std::ranges::any_of(outputs(), [&](const auto& entry) {
      return entry.first->option == name && returns(entry.first->result);
    });
  };
  const auto is_in_job = [&](const std::string& name) {
    return std::ranges::any_of(
        analyses, [&](const PlannedAnalysis& planned) { return planned.declared.name == name; });
  };
  const std::string whose = analyses.size() > 1 && !owner.empty() ? " for " + owner : "";
  for (const Option& option : group.all()) {
    if (!option.is_given && !option.is_required) continue;
    require(option.is_given, spelled(option.name), " is required", whose);
    require(option.needed.empty() || is_given(option.needed) || is_in_job(option.needed),
            spelled(option.name), " needs ", spelled(option.needed), whose);
    require(!is_given(option.excluded), spelled(option.name), " excludes ",
            spelled(option.excluded), whose,
            whose.empty()
                ? ""
                : concat("; give one of them to one analysis alone, as by ",
                         spelled(concat(analyses.back().declared.name, "-", option.name))));
  }
}

}  // namespace amorpha::workflow
