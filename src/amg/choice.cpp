#include "amg/choice.hpp"

#include "amg/kernels.hpp"

namespace amorpha::amg {
namespace {

/// At this rate a solve takes about 18 iterations, and no other set-up would win back its time.
constexpr double quick_rate = 0.35;

struct Attempt {
  Coarsening coarsening;
  double accepted_rate = quick_rate;
};

/// Aggregation is the cheapest to set up and to apply. It suits a symmetric matrix whose couplings
/// are negative, and it alone takes blocks and several candidates.
std::vector<Attempt> attempts_for(const Executor& exec, const Multigrid& data) {
  using enum Coarsening;
  const Matrix& a = *data.a;
  if (a.has_blocks() || (data.near_null && data.near_null->extent(1) > 1) ||
      a.shape().rows <= data.options.coarsest_rows) {
    return {{aggregation}};
  }
  const Survey& survey = data.survey;
  const Character character = dispatch(exec, [&]<class Backend>(Backend backend) {
    const Scaling scaling =
        DiagonalKernels<Backend>::best_scaling(backend, a, survey.free_scales(), survey.sign);
    return ProfileKernels<Backend>::character(backend, a, survey, scaling);
  });
  constexpr double mostly_diffusion = 0.6;
  constexpr double few_positive = 0.02;
  constexpr double mostly_stretched = 0.6;
  constexpr double usual_for_convection = 0.6;
  if (character.reciprocity < mostly_diffusion) {
    return {{ideal, usual_for_convection}, {classical}, {aggregation}};
  }
  if (character.stretched > mostly_stretched) return {{classical}, {ideal}, {aggregation}};
  if (character.positive <= few_positive && survey.sign != 0.0) return {{aggregation}};
  constexpr double usual_for_anisotropy = 0.5;
  return {{aggregation}, {ideal, usual_for_anisotropy}, {classical}};
}

/// About the numbers that a solve reads. A slow trial goes on to become slower still, so the
/// iterations that it takes for a digit count twice.
double estimated_work(const Levels& made, int sweeps) {
  constexpr Index passes_of_the_iteration = 4;
  Index numbers = passes_of_the_iteration * made.levels.front().stored;
  for (std::size_t level = 0; level < made.cycle.size(); ++level) {
    numbers += Index{2} * sweeps * made.levels[level].stored +
               made.cycle[level].prolongator.stored() + made.cycle[level].restrictor.stored();
  }
  const double digits = std::log10(made.rate.value());
  return static_cast<double>(numbers) / (digits * digits);
}

}  // namespace

double trial_rate(const Executor& exec, const Multigrid& data) {
  const Index n = data.a->shape().rows;
  Array<double, 2> b(exec, {n, 1});
  dispatch(exec, [&]<class Backend>(Backend backend) {
    Array<double, 1> solution(exec, {n});
    CandidateKernels<Backend>::write_trial(backend, data.survey, data.scaling, solution.data());
    combine<double>(backend, *data.a, solution.data(), {}, b.data());
  });
  // The first iterations are the quickest, so only a rate well below the goal settles it early.
  constexpr Index shortest = 3;
  constexpr Index longest = 5;
  constexpr double clearly_quick = 0.2;
  std::vector<double> residuals;
  const auto rate = [&] { return std::sqrt(residuals.back() / residuals[residuals.size() - 3]); };
  const auto is_settled = [&](const Iteration& now) {
    residuals.push_back(now.residual);
    return now.number == longest || (now.number == shortest && rate() <= clearly_quick);
  };
  const auto cycle = [&](const Executor& on, int width) { return cycle_of(on, data, width); };
  const Solution trial =
      iterate(exec, system_of(data), cycle, b.view(), {.rtol = 1e-7, .callback = is_settled});
  constexpr double least = 0.01;
  constexpr double most = 0.999;
  if (trial.converged()) return least;
  return std::ssize(residuals) >= shortest && rate() < most ? std::max(rate(), least) : most;
}

bool is_still_quick(const Executor& exec, const Multigrid& data) {
  const double rate = trial_rate(exec, data);
  constexpr double leeway = 0.8;  // A quarter more iterations.
  return rate <= quick_rate || (data.rate && rate <= std::pow(*data.rate, leeway));
}

void set_up_best(const Executor& exec, Multigrid& data, bool keeps_plan) {
  Levels& current = data;
  const auto make = [&](Recipe recipe) {
    current = {};
    current.recipe = recipe;
    set_up(exec, data, keeps_plan);
  };
  std::optional<Levels> best;
  const auto measure = [&] {
    const double rate = trial_rate(exec, data);
    current.rate = rate;
    const int sweeps = data.options.sweeps;
    if (!best || estimated_work(current, sweeps) < estimated_work(*best, sweeps)) {
      best = std::move(current);
    }
    return rate;
  };
  const std::vector<Attempt> attempts = attempts_for(exec, data);
  for (const Attempt& attempt : attempts) {
    make({attempt.coarsening, true});
    if (attempts.size() == 1 && !current.recipe.guesses) return;
    if (measure() <= attempt.accepted_rate) break;
  }
  constexpr double hard_to_beat = 0.12;
  if (best.value().recipe.guesses && best->rate > hard_to_beat) {
    make({best->recipe.coarsening, false});
    measure();
  }
  current = std::move(best.value());
}

}  // namespace amorpha::amg
