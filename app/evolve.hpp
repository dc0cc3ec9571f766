#pragma once

// What the subcommands of `amorpha evolve` share.

#include <amorpha/workflow/evolution_setup.hpp>
#include <amorpha/workflow/reporter.hpp>

#include "group.hpp"

namespace amorpha::app {

void add_evolve_runs(CLI::App& evolve, Context& context);
void add_evolve_analyses(CLI::App& evolve, Context& context);

/// The flags that choose a model, as typed.
struct ChoiceFlags {
  workflow::EvolutionChoices choices;
  std::string rules, params;
  std::vector<std::string> gaussians;
  std::optional<Index> seed;
  bool true_area = false;
  bool record_tree = false;

  /// Those that say how a genome is scored and mutated.
  void add_to(Group group);
  void add_rules_to(Group group);
  void add_seed_to(Group group, const std::string& help);

  /// @throws UsageError
  [[nodiscard]] workflow::EvolutionChoices parsed() const;
};

/// A checkpoint, or a run's folder and a place in it.
struct SourceFlags {
  std::string path;
  std::optional<Index> replicate, generation;

  void add_to(CLI::App& command, const std::string& help);
  [[nodiscard]] std::filesystem::path checkpoint() const;
};

/// @throws InvalidArgument if an output is one of the inputs.
void protect_inputs(std::initializer_list<std::filesystem::path> outputs,
                    std::initializer_list<std::filesystem::path> inputs);

/// Runs `work`, whose InvalidArgument is bad usage.
template <class Work>
auto as_usage(const Work& work) {
  try {
    return work();
  } catch (const InvalidArgument& error) {
    throw workflow::UsageError(error.what());
  }
}

}  // namespace amorpha::app
