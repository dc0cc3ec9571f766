#include <algorithm>
#include <amorpha/random/stream.hpp>
#include <amorpha/workflow/evolution_setup.hpp>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

/// A kind whose rate is 0 stays off. Where all are, those that have no rate of their own come on.
void set_mutation_rate(evolve::Parameters& parameters, double rate) {
  auto& rates = parameters.standard.rates;
  const auto is_off = [common = parameters.mutation_rate](std::optional<double> own) {
    return own.value_or(common) == 0.0;
  };
  const bool are_all_off = std::ranges::all_of(rates, is_off);
  for (std::optional<double>& own : rates) {
    if (!are_all_off) own = is_off(own) ? std::optional(0.0) : std::nullopt;
  }
  require(
      rate == 0.0 || !std::ranges::all_of(rates, [](const auto& own) { return own.has_value(); }),
      "evolve: every kind of mutation is switched off, so the mutation rate would set none; "
      "give a kind its own, as in the setting POINT_MUTATION_RATE ",
      rate);
  parameters.mutation_rate = rate;
}

}  // namespace

io::EvolutionSettings with_choices(io::EvolutionSettings settings,
                                   const EvolutionChoices& choices) {
  const evolve::Rules rules = choices.rules.value_or(settings.parameters.model.rules);
  require(rules == evolve::Rules::aevol5 || (choices.params.empty() && choices.settings.empty()),
          "evolve: Aevol's keywords are for aevol5, and not for ", name_of(rules));
  if (!choices.params.empty()) settings = io::read_parameters(choices.params, std::move(settings));
  const auto take = [](auto& value, const auto& choice) {
    if (choice) value = *choice;
  };
  evolve::Parameters& parameters = settings.parameters;
  parameters.model.rules = rules;
  take(parameters.width, choices.width);
  take(parameters.height, choices.height);
  take(parameters.genome_size, choices.genome_size);
  if (choices.mutation_rate) set_mutation_rate(parameters, *choices.mutation_rate);
  if (choices.w_max) parameters.model.w_max = choices.w_max;
  if (choices.k) parameters.model.k = choices.k;
  take(parameters.model.gaussians, choices.gaussians);
  take(parameters.model.true_area, choices.true_area);
  take(parameters.standard.record_tree, choices.record_tree);
  take(settings.seed, choices.seed);
  take(settings.backup_step, choices.backup_step);
  if (choices.gaussians) parameters.model.target.clear();
  if (!choices.settings.empty()) {
    settings =
        io::parse_parameters(io::joined(choices.settings, "\n"), "setting", std::move(settings));
  }
  parameters = evolve::completed(parameters);
  require(!parameters.model.gaussians.empty() || !parameters.model.target.empty(),
          choices.params.empty() ? "evolve" : choices.params.string(),
          ": there is no target; add a Gaussian, as in ENV_ADD_GAUSSIAN 0.5 0.6 0.05");
  return settings;
}

EvolutionSetup new_setup(const EvolutionChoices& choices, std::optional<evolve::Genome> wild_type) {
  require(!wild_type || !choices.genome_size,
          "evolve: a wild type sets the genome size; give only one");
  EvolutionSetup setup{with_choices(
      choices.params.empty() ? io::EvolutionSettings{} : io::aevol_defaults(), choices)};
  if (wild_type) {
    setup.origin =
        evolve::clones_of(std::move(*wild_type), setup.settings.parameters, setup.settings.seed);
    setup.settings.parameters = setup.origin->parameters;
  }
  return setup;
}

EvolutionSetup branch_setup(const EvolutionChoices& choices, io::EvolutionCheckpoint source) {
  evolve::State& state = source.state;
  random::Stream<> stream{state.seed, UINT64_MAX, static_cast<std::uint64_t>(state.generation)};
  EvolutionSetup setup{with_choices(
      {state.parameters, static_cast<std::uint32_t>(stream() >> 33), source.backup_step}, choices)};
  evolve::Parameters& parameters = setup.settings.parameters;
  if (parameters.genome_size != state.parameters.genome_size) {
    setup.settings.warnings.emplace_back("the initial genome size has no effect on a branch");
    parameters.genome_size = state.parameters.genome_size;
  }
  const auto is_outside = [&limits = parameters.standard](const evolve::Genome& genome) {
    return genome.size() < limits.min_length || genome.size() > limits.max_length;
  };
  if (std::ranges::any_of(state.genomes, is_outside)) {
    setup.settings.warnings.emplace_back(
        "some genomes are outside the limits of length; they stay, but can only move towards them");
  }
  setup.origin = evolve::branched(std::move(state), parameters, setup.settings.seed);
  return setup;
}

evolve::Population make_population(const Executor& exec, const EvolutionSetup& setup, Index first,
                                   Index count) {
  const auto seed = static_cast<std::uint32_t>(setup.settings.seed + first);
  return setup.origin ? evolve::Population(exec, *setup.origin, seed, count)
                      : evolve::Population(exec, setup.settings.parameters, seed, count);
}

evolve::State read_organism(const std::filesystem::path& path, std::optional<evolve::Rules> rules) {
  evolve::Genome genome = io::read_genome(path);
  evolve::Parameters alone{{.rules = rules.value_or(evolve::Rules::aevol5)}, 1, 1};
  if (alone.model.rules == evolve::Rules::aevol5) {
    alone.standard.min_length = std::min(alone.standard.min_length, genome.size());
    alone.standard.max_length = std::max(alone.standard.max_length, genome.size());
  }
  return evolve::clones_of(std::move(genome), alone, evolve::default_seed);
}

}  // namespace amorpha::workflow
