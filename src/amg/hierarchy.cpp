#include <iomanip>
#include <numeric>

#include "amg/hierarchy_data.hpp"
#include "amg/preconditioner.hpp"

namespace amorpha::amg {
namespace {

double over_finest(const std::vector<Level>& levels, Index Level::* size) {
  Index total = 0;
  for (const Level& level : levels) total += level.*size;
  return total == 0 ? 1.0 : static_cast<double>(total) / static_cast<double>(levels.front().*size);
}

/// The matrix in nodes, to be kept on any stream.
SharedMatrix adopted(const Executor& exec, Matrix a, Index block_size, std::string_view operation) {
  SharedMatrix kept = in_nodes(exec, std::make_shared<Matrix>(std::move(a)), block_size, operation);
  std::const_pointer_cast<Matrix>(kept)->detach_from_stream();
  return kept;
}

}  // namespace

Hierarchy::Hierarchy(const Executor& exec, Matrix a, const HierarchyOptions& options) {
  SharedMatrix kept = adopted(exec, std::move(a), options.block_size, "multigrid");
  const auto data = std::make_shared<Data>(Data{build(exec, std::move(kept), options, true)});
  detach(exec, *data);
  data_ = data;
}

void Hierarchy::refresh(const Executor& exec, Matrix a) {
  sparse::check_device(exec, matrix(), "refresh");
  require(a.shape() == matrix().shape(), "refresh: the matrix is ", sparse::shape_text(a.shape()),
          ", but the hierarchy's is ", sparse::shape_text(matrix().shape()));
  SharedMatrix kept = adopted(exec, std::move(a), matrix().block().rows, "refresh");
  const auto data = std::make_shared<Data>(Data{refreshed(exec, *data_, std::move(kept))});
  detach(exec, *data);
  data_ = data;
}

void Hierarchy::precondition(const Executor& exec, View<const double, 2> r,
                             View<double, 2> z) const {
  check_vectors(exec, matrix(), r, "precondition", "the vectors");
  require_on_device(exec, z, "precondition", "the results");
  require(z.shape() == r.shape(), "precondition: the results must have the vectors' shape");
  const auto cycle = [&](const Executor& on, int width) { return cycle_of(on, *data_, width); };
  PreconditionerPool().apply(exec, cycle, r, z);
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
