#include <iomanip>
#include <numeric>

#include "amg/cycle.hpp"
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

double over_finest(const std::vector<Level>& levels, Index Level::* size) {
  Index total = 0;
  for (const Level& level : levels) total += level.*size;
  return total == 0 ? 1.0 : static_cast<double>(total) / static_cast<double>(levels.front().*size);
}

/// Lets a hierarchy be used and destroyed on any stream.
void detach(const Executor& exec, Hierarchy::Data& data) {
  exec.synchronize();
  const auto each = [](auto&... owners) { (owners.detach_from_stream(), ...); };
  each(data.survey.diagonal, data.survey.scales, data.survey.row_sizes, data.inverse_diagonal);
  for (CycleLevel& level : data.cycle) {
    if (auto* scaled = std::get_if<Matrix>(&level.scaled)) each(*scaled);
    each(level.prolongator, level.restrictor);
  }
  if (data.coarsest) each(*data.coarsest);
  if (data.plan.use_count() > 1) return;  // It was kept, and others may be reading it.
  for (Array<double, 2>& candidates : data.plan->candidates) each(candidates);
  for (Coarsening& step : data.plan->coarsenings) {
    each(step.groups.of_node, step.groups.offsets, step.groups.members);
    for (Side& side : step.sides) each(side.tentative.q, side.tentative.r);
  }
}

/// The matrix in nodes, to be kept on any stream.
SharedMatrix adopted(const Executor& exec, Matrix a, Index block_size, std::string_view operation) {
  SharedMatrix kept = in_nodes(exec, std::make_shared<Matrix>(std::move(a)), block_size, operation);
  std::const_pointer_cast<Matrix>(kept)->detach_from_stream();
  return kept;
}

}  // namespace

std::shared_ptr<Hierarchy::Data> build(const Executor& exec, SharedMatrix a,
                                       const HierarchyOptions& options, bool keeps_plan) {
  check_options(options);
  auto data = std::make_shared<Hierarchy::Data>();
  data->a = std::move(a);
  data->options = options;
  data->options.near_null = {};
  data->near_null = kept_near_null(exec, options.near_null, data->a->shape().rows);
  data->survey = survey_of(exec, *data->a, "multigrid");
  set_up(exec, *data, keeps_plan);
  return data;
}

Hierarchy::Hierarchy(const Executor& exec, Matrix a, const HierarchyOptions& options) {
  const auto data =
      build(exec, adopted(exec, std::move(a), options.block_size, "multigrid"), options, true);
  if (data->near_null) data->near_null->detach_from_stream();
  detach(exec, *data);
  data_ = data;
}

void Hierarchy::refresh(const Executor& exec, Matrix a) {
  sparse::check_device(exec, matrix(), "refresh");
  require(a.shape() == matrix().shape(), "refresh: the matrix is ", sparse::shape_text(a.shape()),
          ", but the hierarchy's is ", sparse::shape_text(matrix().shape()));
  const auto data = std::make_shared<Data>();
  data->a = adopted(exec, std::move(a), matrix().block().rows, "refresh");
  data->options = data_->options;
  data->near_null = data_->near_null;
  dispatch(exec, [&]<class Backend>(Backend backend) {
    using Kernels = SurveyKernels<Backend>;
    require(Kernels::same_pattern(backend, matrix(), *data->a),
            "refresh: the matrix has another pattern than before; keep its zeros stored, or build "
            "a new hierarchy");
    data->survey = Kernels::survey(backend, *data->a, "refresh");
    if ((data->survey.sign != 0.0) == is_symmetric() &&
        Kernels::same_dirichlet_rows(backend, data_->survey, data->survey)) {
      data->plan = data_->plan;
    }
  });
  set_up(exec, *data, true);
  detach(exec, *data);
  data_ = data;
}

void Hierarchy::precondition(const Executor& exec, View<const double, 2> r,
                             View<double, 2> z) const {
  check_vectors(exec, matrix(), r, "precondition", "the vectors");
  require_on_device(exec, z, "precondition", "the results");
  require(z.shape() == r.shape(), "precondition: the results must have the vectors' shape");
  const Index n = r.extent(0);
  Array<double, 1> vector(exec, {n});
  with_cycle(exec, *data_, [&]<class Backend, class T>(Backend backend, Cycler<Backend, T>& cycle) {
    using Vectors = VectorKernels<Backend>;
    for (Index column = 0; column < r.extent(1); ++column) {
      Vectors::gather(backend, r, column, vector.data());
      const double size = unit_for(Vectors::largest(backend, n, vector.data()));
      const T* result = cycle.apply(vector.data(), size);
      MixedKernels<Backend, T>::blend(backend, n, size / cycle.gain(), result, 0.0, vector.data());
      Vectors::scatter(backend, vector.data(), z, column);
    }
  });
}

const Matrix& Hierarchy::matrix() const { return *data_->a; }

const std::vector<Level>& Hierarchy::levels() const { return data_->levels; }

double Hierarchy::operator_complexity() const { return over_finest(levels(), &Level::stored); }

double Hierarchy::grid_complexity() const { return over_finest(levels(), &Level::rows); }

bool Hierarchy::is_symmetric() const { return data_->survey.sign != 0.0; }

Smoother Hierarchy::smoother() const { return data_->smoother; }

sparse::Precision Hierarchy::precision() const { return data_->precision; }

const char* name_of(Smoother smoother) {
  return std::array{"chebyshev", "l1-jacobi", "block-jacobi"}.at(
      static_cast<std::size_t>(smoother));
}

std::string to_string(const Hierarchy& hierarchy) {
  const HierarchyOptions& options = hierarchy.data().options;
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << (options.cycle == Cycle::v ? "V" : "W") << " cycle in "
      << (hierarchy.precision() == sparse::Precision::float32 ? "float32" : "float64") << " on "
      << hierarchy.matrix().device().name() << ", " << name_of(hierarchy.smoother()) << " × "
      << options.sweeps << ", for a " << (hierarchy.is_symmetric() ? "" : "non")
      << "symmetric matrix\n";
  const auto print_row = [&](auto number, auto rows, auto stored, auto block) {
    out << std::setw(5) << number << std::setw(12) << rows << std::setw(13) << stored
        << std::setw(7) << block << '\n';
  };
  print_row("level", "rows", "stored", "block");
  int number = 0;
  for (const Level& level : hierarchy.levels()) {
    print_row(number++, level.rows, level.stored, level.block_size);
  }
  out << std::fixed << std::setprecision(2) << "operator complexity "
      << hierarchy.operator_complexity() << ", grid complexity " << hierarchy.grid_complexity();
  return out.str();
}

}  // namespace amorpha::amg
