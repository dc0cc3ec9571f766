#include <iomanip>
#include <locale>
#include <numeric>
#include <sstream>

#include "amg/systems/prepare.hpp"

namespace amorpha::amg {
namespace {

double over_finest(const std::vector<Level>& levels, Index Level::* size) {
  Index total = 0;
  for (const Level& level : levels) total += level.*size;
  return total == 0 ? 1.0 : static_cast<double>(total) / static_cast<double>(levels.front().*size);
}

/// For vectors that are not in the solver's layout.
void precondition_carried(const Executor& exec, const Hierarchy::Data& data, Parts r,
                          View<double, 3> z) {
  PreparedSystem& system = *data.system;
  const auto [rows, columns] = system.layout.working_shape(r);
  Array<double, 1> vectors;
  {
    const std::scoped_lock lock(system.spare.mutex);
    if (!system.spare.idle.empty()) {
      vectors = std::move(system.spare.idle.back());
      system.spare.idle.pop_back();
    }
  }
  if (vectors.size() < 2 * rows * columns) vectors = Array<double, 1>(exec, {2 * rows * columns});
  const View<double, 2>::Shape shape{rows, columns};
  const auto strides = View<double, 2>::packed_strides(shape);
  const View<double, 2> from(vectors.data(), shape, strides, exec.device());
  const View<double, 2> to(vectors.data() + rows * columns, shape, strides, exec.device());
  system.layout.carry_in(exec, r, from, false);
  try {
    data.pool.apply(exec, factory_of(data), from, to);
  } catch (const InvalidArgument&) {
    check_parts(exec, *system.given, r, "precondition", "the vectors");  // For the caller's row.
    throw;
  }
  system.layout.carry_out(exec, to, z);
  exec.synchronize();
  vectors.detach_from_stream();
  const std::scoped_lock lock(system.spare.mutex);
  system.spare.idle.push_back(std::move(vectors));
}

void check_precondition(const Executor& exec, const Matrix& a, Parts r, Parts z) {
  sparse::check_device(exec, a, "precondition");
  require_on_device(exec, r, "precondition", "the vectors");
  require_on_device(exec, z, "precondition", "the results");
  require(r.extent(0) == a.shape().rows, "precondition: the matrix has ", a.shape().rows,
          " rows, but the vectors have ", r.extent(0));
  require(z.shape() == r.shape(), "precondition: the results must have the vectors' shape");
  require(r.extent(2) >= a.parts(),
          "precondition: the matrix is complex, and so the vectors must be");
}

std::string describe_approach(const Hierarchy& hierarchy) {
  const std::string kind = hierarchy.matrix().is_complex()
                               ? (hierarchy.is_symmetric() ? "Hermitian" : "complex")
                               : (hierarchy.is_symmetric() ? "symmetric" : "nonsymmetric");
  if (hierarchy.approach() == Approach::direct) {
    return "sparse LU factors on the host, as the matrix has a zero diagonal";
  }
  const HierarchyOptions& options = main_multigrid(hierarchy.data()).options;
  const std::string cycle =
      concat(options.cycle == Cycle::v ? "V" : "W", " cycle in ",
             hierarchy.precision() == sparse::Precision::float32 ? "float32" : "float64", " on ",
             hierarchy.matrix().device().name(), ", ", name_of(hierarchy.coarsening()),
             " coarsening, ", name_of(hierarchy.smoother()), " × ", options.sweeps);
  if (const auto& saddle = hierarchy.data().system->saddle) {
    const Index constraints = saddle->gradient.shape().columns / saddle->parts;
    return concat(cycle, ", within a block preconditioner for a saddle point with ", constraints,
                  constraints == 1 ? " constraint" : " constraints");
  }
  return concat(cycle, ", for a ", kind, " matrix");
}

}  // namespace

Hierarchy::Hierarchy(const Executor& exec, Matrix a, const HierarchyOptions& options) {
  std::shared_ptr<const SystemOptions> checked = checked_options(exec, a, options, {});
  data_ = prepare(exec, std::make_shared<Matrix>(std::move(a)), std::move(checked), {});
}

void Hierarchy::refresh(const Executor& exec, Matrix a) {
  sparse::check_device(exec, matrix(), "refresh");
  require(a.shape() == matrix().shape(), "refresh: the matrix is ", sparse::shape_text(a.shape()),
          ", but the hierarchy's is ", sparse::shape_text(matrix().shape()));
  data_ = prepare(exec, std::make_shared<Matrix>(std::move(a)), data_->system->options,
                  {.operation = "refresh", .old = data_.get()});
}

Hierarchy Hierarchy::adjoint(const Executor& exec) const {
  return Hierarchy(adjoint_of(exec, data_));
}

void Hierarchy::precondition(const Executor& exec, View<const double, 2> r,
                             View<double, 2> z) const {
  check_precondition(exec, matrix(), parts_of(r), parts_of(z));
  if (data_->system->layout.is_plain(parts_of(r))) {
    data_->pool.apply(exec, factory_of(*data_), r, z);
  } else {
    precondition_carried(exec, *data_, parts_of(r), parts_of(z));
  }
}

void Hierarchy::precondition(const Executor& exec, View<const std::complex<double>, 2> r,
                             View<std::complex<double>, 2> z) const {
  check_precondition(exec, matrix(), parts_of(r), parts_of(z));
  precondition_carried(exec, *data_, parts_of(r), parts_of(z));
}

Approach Hierarchy::approach() const { return data_->system->approach; }

const Matrix& Hierarchy::matrix() const { return *data_->system->given; }

const std::vector<Level>& Hierarchy::levels() const { return data_->system->levels; }

double Hierarchy::operator_complexity() const { return over_finest(levels(), &Level::stored); }

double Hierarchy::grid_complexity() const { return over_finest(levels(), &Level::rows); }

bool Hierarchy::is_symmetric() const { return data_->survey.sign != 0.0; }

Coarsening Hierarchy::coarsening() const { return main_multigrid(*data_).recipe.coarsening; }

Smoother Hierarchy::smoother() const { return main_multigrid(*data_).smoother; }

sparse::Precision Hierarchy::precision() const { return main_multigrid(*data_).precision; }

const char* name_of(Smoother smoother) {
  return std::array{"chebyshev", "l1-jacobi", "block-jacobi"}.at(
      static_cast<std::size_t>(smoother));
}

const char* name_of(Coarsening coarsening) {
  return std::array{"aggregation", "classical", "ideal"}.at(static_cast<std::size_t>(coarsening));
}

const char* name_of(Approach approach) {
  return std::array{"multigrid", "saddle_point", "direct"}.at(static_cast<std::size_t>(approach));
}

std::string to_string(const Hierarchy& hierarchy) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << describe_approach(hierarchy) << '\n';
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
