#include "evolve.hpp"

#include "group.hpp"

namespace amorpha::app {
namespace {

evolve::Gaussian parse_gaussian(const std::string& text) {
  std::vector<std::optional<double>> parts;
  for (const std::string& item : split(text)) parts.push_back(parse_number<double>(item));
  if (parts.size() == 3 && parts[0] && parts[1] && parts[2]) {
    return {*parts[0], *parts[1], *parts[2]};
  }
  throw workflow::UsageError(
      concat("--gaussian has '", text, "', but must be three numbers, as in 1.2,0.52,0.12"));
}

}  // namespace

void ChoiceFlags::add_to(Group group) {
  group.option("--params", params, "FILE", "Aevol's param.in; the other flags override it");
  group.option("--set", choices.settings, "'KEYWORD VALUE'", "A further line of it; repeat it")
      ->allow_extra_args(false);
  group.option("-m,--mutation_rate,--mutation-rate", choices.mutation_rate, "RATE",
               "Events of each kind that is on, per bit and generation (default 1e-5)");
  group.option("--w-max", choices.w_max, "W",
               "The widest triangle's half-base (default: the rule set's)");
  group.option("-k,--selection-strength", choices.k, "K",
               "Fitness is exp(-K error) (default: the rule set's)");
  group
      .option("--gaussian", gaussians, "HEIGHT,CENTER,WIDTH",
              "A term of the target; repeat it (default: the standard three)")
      ->allow_extra_args(false);
  group.flag("--true-area", true_area, "The error is the exact area between the curves");
}

void ChoiceFlags::add_rules_to(Group group) {
  group.choice("--rules", rules, "aevol5|mini2018|mini2021", "The rule set (default aevol5)");
}

void ChoiceFlags::add_seed_to(Group group, const std::string& help) {
  group.option("-s,--seed", seed, "S", help)->check(within(Index{INT32_MIN}, Index{UINT32_MAX}));
}

workflow::EvolutionChoices ChoiceFlags::parsed() const {
  workflow::EvolutionChoices result = choices;
  if (!rules.empty()) result.rules = evolve::rules_named(rules);
  result.params = params;
  if (!gaussians.empty()) result.gaussians.emplace();
  for (const std::string& text : gaussians) result.gaussians->push_back(parse_gaussian(text));
  if (seed) result.seed = static_cast<std::uint32_t>(*seed);
  if (true_area) result.true_area = true;
  if (record_tree) result.record_tree = true;
  return result;
}

void SourceFlags::add_to(CLI::App& command, const std::string& help) {
  command.add_option("SOURCE", path, help)->required()->type_name("");
  Group group(command, "In a run's folder");
  group.option("--replicate", replicate, "R", "Default: the first, but a branch needs it");
  group.option("--generation", generation, "T",
               "One with a checkpoint (default: the last sound one)");
}

std::filesystem::path SourceFlags::file() const {
  return workflow::as_usage([&] { return workflow::find_checkpoint(path, replicate, generation); });
}

workflow::SoundCheckpoint SourceFlags::read() const {
  return workflow::read_sound_checkpoint(path, replicate, generation);
}

void add_evolve(CLI::App& app, Context& context) {
  CLI::App* evolve = app.add_subcommand("evolve", "Simulate evolution with the Aevol model");
  evolve->require_subcommand(1);
  evolve->footer("Example: amorpha evolve run -n 5000 -o run");
  add_evolve_runs(*evolve, context);
  add_evolve_analyses(*evolve, context);
}

}  // namespace amorpha::app
