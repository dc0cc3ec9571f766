// Makes a multigrid from a matrix, or from an older one and new values.

#include "amg/kernels.hpp"
#include "amg/levels.hpp"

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

Survey survey_of(const Executor& exec, const Matrix& a, std::string_view operation) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return SurveyKernels<Backend>::survey(backend, a, operation);
  });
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

}  // namespace

Multigrid build(const Executor& exec, SharedMatrix a, const HierarchyOptions& options,
                bool keeps_plan) {
  check_options(options);
  Multigrid data;
  data.a = std::move(a);
  data.options = options;
  data.options.near_null = {};
  data.near_null = kept_near_null(exec, options.near_null, data.a->shape().rows);
  data.survey = survey_of(exec, *data.a, "multigrid");
  set_up(exec, data, keeps_plan);
  return data;
}

Multigrid refreshed(const Executor& exec, const Multigrid& old, SharedMatrix a) {
  Multigrid data;
  data.a = std::move(a);
  data.options = old.options;
  data.near_null = old.near_null;
  dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = SurveyKernels<Backend>;
    require(Kernels::same_pattern(backend, *old.a, *data.a),
            "refresh: the matrix has another pattern than before; keep its zeros stored, or build "
            "a new hierarchy");
    data.survey = Kernels::survey(backend, *data.a, "refresh");
    if ((data.survey.sign != 0.0) == (old.survey.sign != 0.0) &&
        Kernels::same_dirichlet_rows(backend, old.survey, data.survey)) {
      data.plan = old.plan;
    }
  });
  set_up(exec, data, true);
  return data;
}

void detach(const Executor& exec, Multigrid& data) {
  exec.synchronize();
  const auto each = [](auto&... owners) { (owners.detach_from_stream(), ...); };
  each(data.survey.diagonal, data.survey.scales, data.survey.row_sizes, data.inverse_diagonal);
  for (CycleLevel& level : data.cycle) {
    if (auto* scaled = std::get_if<Matrix>(&level.scaled)) each(*scaled);
    each(level.prolongator, level.restrictor);
  }
  if (data.near_null.use_count() == 1) each(*data.near_null);
  if (data.coarsest) each(*data.coarsest);
  if (data.plan.use_count() > 1) return;  // It was kept, and others may be reading it.
  for (Array<double, 2>& candidates : data.plan->candidates) each(candidates);
  for (Coarsening& step : data.plan->coarsenings) {
    each(step.groups.of_node, step.groups.offsets, step.groups.members);
    for (Side& side : step.sides) each(side.tentative.q, side.tentative.r);
  }
}

}  // namespace amorpha::amg
