#pragma once

// What the subcommands of `amorpha evolve` share.

#include <amorpha/workflow/evolution_folder.hpp>
#include <amorpha/workflow/evolution_setup.hpp>

#include "command.hpp"

namespace amorpha::app {

using workflow::EvolutionChoices;

void add_evolve_runs(CLI::App& evolve, Ranks& ranks);
void add_evolve_analyses(CLI::App& evolve, Ranks& ranks);

/// As add_flags(), with the original programs' spellings too.
void add_evolve_flags(CLI::App& command, const Options& options);

/// An option that is read as a T, and then passed to `take`.
template <class T>
Option& add_handler(Options& options, const std::string& name, auto take, const std::string& form,
                    const std::string& help) {
  const auto value = std::make_shared<T>();
  Option& added = options.add(name, value.get(), form, help);
  added.shown_default.clear();
  added.read = [value, take, read = added.read](const std::string& text) {
    read(text);
    take(*value);
  };
  return added;
}

/// The options that say how a genome is scored and mutated.
void declare_model(Options& options, EvolutionChoices& choices);
void declare_rules(Options& options, EvolutionChoices& choices);
void declare_seed(Options& options, EvolutionChoices& choices, const std::string& help);

/// A checkpoint, or a run's folder and a place in it.
struct SourceFlags {
  std::string path;
  std::optional<Index> replicate, generation;

  void declare(CLI::App& command, Options& options, const std::string& help);

  /// The file that is named, or the folder's checkpoint, which may be damaged.
  [[nodiscard]] std::filesystem::path file() const {
    return workflow::find_checkpoint(path, replicate, generation);
  }
  [[nodiscard]] workflow::SoundCheckpoint read() const {
    return workflow::read_sound_checkpoint(path, replicate, generation);
  }
};

}  // namespace amorpha::app
