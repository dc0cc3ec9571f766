// Makes a multigrid from a matrix, or from an older one and new values.

#include "amg/choice.hpp"
#include "amg/kernels.hpp"

namespace amorpha::amg {
namespace {

void check_options(const HierarchyOptions& options) {
  check_threshold(options.threshold, "multigrid");
  require(options.sweeps >= 1 && options.sweeps <= max_sweeps, "multigrid: sweeps is ",
          options.sweeps, ", but must be 1 to ", max_sweeps);
  require(options.coarsest_rows >= 1 && options.coarsest_rows <= max_coarsest_rows,
          "multigrid: coarsest_rows is ", options.coarsest_rows, ", but must be 1 to ",
          max_coarsest_rows);
}

std::shared_ptr<Array<double, 2>> kept_near_null(const Executor& exec, View<const double, 2> given,
                                                 Index rows) {
  if (given.extent(0) == 0 && given.extent(1) == 0) return nullptr;
  require_on_device(exec, given, "multigrid", "the near-null vectors");
  require(given.extent(0) == rows, "multigrid: the matrix has ", rows,
          " rows, but the near-null vectors have ", given.extent(0));
  require(given.extent(1) >= 1 && given.extent(1) <= max_candidates, "multigrid: there are ",
          given.extent(1), " near-null vectors, but there must be 1 to ", max_candidates);
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return std::make_shared<Array<double, 2>>(
        CandidateKernels<Backend>::checked(backend, given, "multigrid", "the near-null vectors"));
  });
}

std::shared_ptr<Array<RowProfile, 1>> profile_of(const Executor& exec, const Multigrid& data) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return std::make_shared<Array<RowProfile, 1>>(
        ProfileKernels<Backend>::profile(backend, *data.a, data.survey));
  });
}

void take_matrix(const Executor& exec, Multigrid& data, SharedMatrix a,
                 std::string_view operation) {
  data.a = std::move(a);
  data.survey = survey_of(exec, *data.a, operation, ZeroDiagonal::refused);
  data.stencil = Stencil(exec, *data.a);
}

/// Sets up as for `old`, and says whether that is still good. A trial is needed only once the
/// matrix has drifted from the last one that was known to be good.
template <class Backend>
bool follow(Backend backend, const Multigrid& old, Multigrid& data) {
  if (!old.profile || (data.survey.sign != 0.0) != (old.survey.sign != 0.0) ||
      data.survey.is_complex_symmetric != old.survey.is_complex_symmetric ||
      !SurveyKernels<Backend>::same_free_rows(backend, old.survey, data.survey)) {
    return false;
  }
  const Drift drift = ProfileKernels<Backend>::drift(backend, *old.profile, *data.profile);
  // As after a longer time step. Then the smoothest errors are missed, and no short trial shows it.
  constexpr Index one_in = 20;
  if (drift.loosened * one_in > data.profile->size()) return false;
  data.recipe = old.recipe;
  data.plan = old.plan;
  data.rate = old.rate;
  set_up(backend.exec, data, true);
  if (drift.loosened + drift.shifted > 0) return is_still_quick(backend.exec, data);
  data.profile = old.profile;
  return true;
}

}  // namespace

Multigrid build(const Executor& exec, SharedMatrix a, const HierarchyOptions& options,
                bool keeps_plan) {
  check_options(options);
  Multigrid data;
  data.options = options;
  data.options.near_null = {};
  data.near_null = kept_near_null(exec, options.near_null, a->shape().rows);
  take_matrix(exec, data, std::move(a), "multigrid");
  set_up_best(exec, data, keeps_plan);
  if (keeps_plan) data.profile = profile_of(exec, data);
  return data;
}

Multigrid refreshed(const Executor& exec, const Multigrid& old, const SharedMatrix& a) {
  Multigrid data;
  data.options = old.options;
  data.near_null = old.near_null;
  dispatch(exec, [&]<class Backend>(Backend backend) {
    const SharedMatrix on_old = ProfileKernels<Backend>::on_pattern_of(backend, *old.a, a);
    take_matrix(exec, data, on_old ? on_old : a, "refresh");
    data.profile = profile_of(exec, data);
    if (on_old && follow(backend, old, data)) return;
    const bool was_stale = !data.levels.empty();
    set_up_best(exec, data, true);
    // Then a matrix that is simply hard does not pass for a stale one again.
    if (was_stale && !data.rate) data.rate = trial_rate(exec, data);
  });
  return data;
}

void detach(const Executor& exec, Multigrid& data) {
  exec.synchronize();
  const auto each = [](auto&... owners) { (owners.detach_from_stream(), ...); };
  Survey& survey = data.survey;
  each(survey.diagonal, survey.scales, survey.row_sizes, survey.penalized_scales);
  for (Diagonal& divisor : data.divisors) each(divisor.blocks, divisor.inverses);
  for (CycleLevel& level : data.cycle) {
    if (auto* scaled = std::get_if<Matrix>(&level.scaled)) each(*scaled);
    each(level.prolongator, level.restrictor);
  }
  if (data.coarsest) each(*data.coarsest);
  // What is shared was kept from an older multigrid, and others may be reading it.
  if (data.a.use_count() == 1) each(*std::const_pointer_cast<Matrix>(data.a));
  if (data.near_null.use_count() == 1) each(*data.near_null);
  if (data.profile.use_count() == 1) each(*data.profile);
  if (data.plan.use_count() != 1) return;
  for (Array<double, 2>& candidates : data.plan->candidates) each(candidates);
  for (AggregationStep& step : data.plan->steps) {
    each(step.groups.of_node, step.groups.offsets, step.groups.members);
    for (Side& side : step.sides) each(side.tentative.q, side.tentative.r);
  }
}

}  // namespace amorpha::amg
