#pragma once

// What the subcommands of `amorpha evolve` share.

#include <amorpha/workflow/evolution_folder.hpp>
#include <amorpha/workflow/evolution_setup.hpp>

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
  /// The file that is named, or the folder's checkpoint, which may be damaged.
  [[nodiscard]] std::filesystem::path file() const;
  [[nodiscard]] workflow::SoundCheckpoint read() const;
};

}  // namespace amorpha::app
