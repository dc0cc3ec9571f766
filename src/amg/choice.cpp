#include "amg/choice.hpp"

#include "amg/guess.hpp"
#include "amg/kernels.hpp"

namespace amorpha::amg {
namespace {

/// At this rate a solve takes about 18 iterations, and no other set-up would win back its time.
constexpr double quick_rate = 0.35;

/// Where aggregation is slow, the others seldom do better than this.
constexpr double usual_rate = 0.5;

constexpr double least_rate = 0.01;
constexpr double no_progress = 0.999;

struct Attempt {
  Coarsening coarsening;
  double accepted_rate = quick_rate;
  /// For the long trial, as GMRES can rest for a few iterations on convection.
  std::optional<double> accepted_mean_rate = std::nullopt;
};

/// Aggregation is the cheapest to set up and to apply. It suits a symmetric matrix whose couplings
/// are negative, and it alone takes several candidates.
std::vector<Attempt> attempts_for(const Executor& exec, const Multigrid& data) {
  using enum Coarsening;
  const Matrix& a = *data.a;
  const bool has_vectors = data.near_null && (a.has_blocks() || data.near_null->extent(1) > 1);
  if (const std::optional<Coarsening> asked = data.options.coarsening) {
    require(asked == aggregation || !has_vectors, "multigrid: ", name_of(*asked),
            " coarsening takes at most one near-null vector, and none for a matrix with blocks or "
            "complex numbers; leave the coarsening unset");
    return {{*asked}};
  }
  if (has_vectors || a.shape().rows <= data.options.coarsest_rows) return {{aggregation}};
  const Survey& survey = data.survey;
  const bool is_mirror_image = survey.sign != 0.0 || survey.is_complex_symmetric;
  const Character character = dispatch(exec, [&]<class Backend>(Backend backend) {
    const Scaling scaling = is_mirror_image ? Scaling::both_sides
                                            : DiagonalKernels<Backend>::best_scaling(
                                                  backend, a, survey.free_scales(), survey.sign);
    return CharacterKernels<Backend>::character(backend, a, survey, scaling);
  });
  constexpr double mostly_diffusion = 0.6;
  constexpr double few_positive = 0.02;
  constexpr double mostly_stretched = 0.6;
  if (character.reciprocity < mostly_diffusion) {
    return {{ideal, usual_rate, 0.66}, {classical}, {aggregation}};
  }
  if (character.stretched > mostly_stretched) return {{classical}, {ideal}, {aggregation}};
  // Real blocks are mostly those of elasticity, where the traces tell of the mesh alone.
  const bool has_real_blocks = a.has_blocks() && !survey.is_complex_symmetric;
  if (has_real_blocks && character.stretched == 0.0) return {{aggregation}};
  if (character.positive <= few_positive && is_mirror_image) {
    constexpr double many_jumps = 0.05;
    if (character.jumps > many_jumps && !has_real_blocks) return {{classical}};
    if (character.stretched == 0.0) return {{aggregation}};
  }
  if (character.stretched > character.positive) return {{aggregation}, {classical}, {ideal}};
  return {{aggregation}, {ideal, usual_rate}, {classical}};
}

/// Whether the columns nearly sum to 0 and the rows do not, as in a Markov chain. Classical
/// coarsening judges by rows, so it then suits the transpose.
bool is_better_mirrored(const Executor& exec, const Multigrid& data) {
  if (data.survey.sign != 0.0 || data.near_null || data.a->has_blocks()) return false;
  constexpr double clear_gain = 0.7;
  const Guessed right = best_guess(exec, *data.a, data.survey);
  return right.is_rough &&
         best_guess(exec, sparse::transpose(exec, *data.a), data.survey).mismatch <
             clear_gain * right.mismatch;
}

/// Solves for noise until `is_settled` says so.
Convergence trial(const Executor& exec, const Multigrid& data,
                  const std::function<bool(const Iteration&)>& is_settled) {
  const Index n = data.a->shape().rows;
  Array<double, 2> b(exec, {n, 1});
  dispatch(exec, [&]<class Backend>(Backend backend) {
    Array<double, 1> solution(exec, {n});
    CharacterKernels<Backend>::write_trial(backend, *data.a, data.survey, data.scaling,
                                           solution.data());
    combine<double>(backend, *data.a, solution.data(), {}, b.data());
  });
  const auto cycle = [&](const Executor& on, int width) { return cycle_of(on, data, width); };
  return iterate(exec, system_of(data), cycle, b.view(), {.callback = is_settled}).columns.front();
}

/// The mean rate of a trial that is long enough to rank slow cycles.
double mean_rate(const Executor& exec, const Multigrid& data) {
  constexpr Index length = 30;
  const Convergence end =
      trial(exec, data, [](const Iteration& now) { return now.number == length; });
  if (!end.converged() && end.status != Status::stopped) return no_progress;
  const Index iterations = std::max<Index>(end.iterations, 1);
  const double rate = std::pow(std::max(end.residual, end.balanced_residual),
                               1.0 / static_cast<double>(iterations));
  return rate < no_progress ? rate : no_progress;
}

/// Tries recipes on a multigrid's matrix, one at a time in the multigrid itself.
class Chooser {
 public:
  Chooser(const Executor& exec, Multigrid& data, bool keeps_plan)
      : exec_(exec), data_(data), current_(data), keeps_plan_(keeps_plan) {}

  void run() {
    const std::vector<Attempt> attempts = attempts_for(exec_, data_);
    for (const Attempt& attempt : attempts) {
      make({attempt.coarsening, true});
      if (attempts.size() == 1 && !current_.recipe.guesses) return;
      if (is_accepted(attempt)) break;
    }
    keep_best(false);
    // A guess that is nearly a null vector leaves a tiny pivot. That starts well, but can add so
    // large a null vector to x that the solve stalls.
    constexpr double hard_to_beat = 0.12;
    constexpr double tiny_pivot = 1e-6;
    const Levels& best = tried_.front().levels;
    const bool may_stall = best.softest < tiny_pivot;
    if (best.recipe.guesses && (best.rate > hard_to_beat || may_stall)) {
      make({best.recipe.coarsening, false});
      tried_.push_back(measured());
      keep_best(may_stall);
    }
    current_ = std::move(tried_.front().levels);
  }

 private:
  struct Tried {
    Levels levels;
    std::optional<double> mean_rate = std::nullopt;
  };

  void make(Recipe recipe) {
    current_ = {};
    if (recipe.coarsening != Coarsening::aggregation) {
      if (!is_mirrored_) is_mirrored_ = is_better_mirrored(exec_, data_);
      recipe.is_mirrored = *is_mirrored_;
      recipe.guesses &= !data_.a->has_blocks();
    }
    current_.recipe = recipe;
    set_up(exec_, data_, keeps_plan_);
  }

  Tried measured() {
    current_.rate = trial_rate(exec_, data_);
    return {std::move(current_)};
  }

  double mean_rate_of(Tried& tried) {
    if (!tried.mean_rate) {
      current_ = std::move(tried.levels);
      tried.mean_rate = mean_rate(exec_, data_);
      tried.levels = std::move(current_);
    }
    return *tried.mean_rate;
  }

  bool is_accepted(const Attempt& attempt) {
    Tried tried = measured();
    const bool is_good =
        tried.levels.rate <= attempt.accepted_rate ||
        (attempt.accepted_mean_rate && mean_rate_of(tried) <= *attempt.accepted_mean_rate);
    if (is_good) tried_.clear();
    tried_.push_back(std::move(tried));
    return is_good;
  }

  /// A short trial ranks only quick cycles.
  void keep_best(bool may_stall) {
    const bool has_quick = !may_stall && std::ranges::any_of(tried_, [](const Tried& tried) {
      return tried.levels.rate <= quick_rate;
    });
    const auto score = [&](Tried& tried) {
      return has_quick ? tried.levels.rate.value() : mean_rate_of(tried);
    };
    for (; tried_.size() > 1; tried_.pop_back()) {
      if (score(tried_.back()) < score(tried_.front())) std::swap(tried_.back(), tried_.front());
    }
  }

  const Executor& exec_;
  Multigrid& data_;
  Levels& current_;
  bool keeps_plan_;
  std::optional<bool> is_mirrored_;
  std::vector<Tried> tried_;
};

}  // namespace

double trial_rate(const Executor& exec, const Multigrid& data) {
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
  if (trial(exec, data, is_settled).converged()) return least_rate;
  if (std::ssize(residuals) < shortest || !(rate() < no_progress)) return no_progress;
  return std::max(rate(), least_rate);
}

bool is_still_quick(const Executor& exec, const Multigrid& data) {
  const double rate = trial_rate(exec, data);
  constexpr double leeway = 0.8;  // A quarter more iterations.
  return rate <= quick_rate || (data.rate && rate <= std::pow(*data.rate, leeway));
}

void set_up_best(const Executor& exec, Multigrid& data, bool keeps_plan) {
  Chooser(exec, data, keeps_plan).run();
}

}  // namespace amorpha::amg
