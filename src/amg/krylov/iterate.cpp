#include "amg/krylov/iterate.hpp"

#include <numeric>

#include "amg/columns.hpp"
#include "amg/stencil.hpp"

namespace amorpha::amg::krylov {
namespace {

/// What the work vectors of a panel may take. It does not depend on what is free, so that results
/// repeat.
double panel_budget(const Executor& exec) {
  if (!exec.is_cuda()) return 0x1p32;
  return static_cast<double>(survey_gpus().gpus.at(exec.device().gpu).memory) / 4;
}

void combine_panel(const Executor& exec, const KrylovSystem& system, int width, const double* v,
                   Combination<double> combination, double* out) {
  if (system.stencil != nullptr && !system.stencil->empty()) {
    return system.stencil->combine(exec, v, combination, out, width);
  }
  dispatch(exec, [&](auto backend) {
    if (width == 1) return combine<double>(backend, *system.matrix, v, combination, out);
    combine_columns<double>(backend, *system.matrix, width, v, combination, out);
  });
}

}  // namespace

Task::Task(const Executor& on, const KrylovSystem& equations, const PreconditionerFactory& make,
           const SolveOptions& choices)
    : exec(on),
      system(equations),
      options(choices),
      make_(make),
      widest_(system.matrix != nullptr ? max_width : 1) {}

int Task::width_for(Index columns, Method method) const {
  const Index basis = method == Method::cg ? 0 : std::min(options.restart, options.max_iterations);
  const auto bytes = static_cast<double>((8 + 2 * basis) * system.rows) * sizeof(double);
  int width = panel_width(columns, widest_);
  while (width > 1 && width * bytes > panel_budget(exec)) width = panel_width(columns, width / 2);
  return width;
}

Preconditioner& Task::preconditioner_for(Index columns, Method method) {
  int width = width_for(columns, method);
  if (!preconditioners_.contains(width)) {
    std::unique_ptr<Preconditioner> made = make_(exec, width);
    if (made->width() != width) width = widest_ = 1;
    preconditioners_.try_emplace(width, std::move(made));
  }
  return *preconditioners_.at(width);
}

void Task::narrow_below(int width) {
  widest_ = width / 2;
  preconditioners_.clear();
}

const double* Task::row_weights(Panels& panels) {
  if (!weights_) weights_ = panels.row_weights(system);
  return weights_->data();
}

Iterate::Iterate(Task& shared, Preconditioner& preconditioner, std::vector<Progress*> columns)
    : task(shared),
      panels(Panels::make(task.exec, task.system.rows, preconditioner.width())),
      r(new_panel()),
      preconditioner_(preconditioner),
      progress_(std::move(columns)) {}

Columns Iterate::all() const {
  Columns columns(progress_.size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

View<double, 2> Iterate::view_of(double* panel) const {
  return {panel, r.shape(), r.view().strides(), r.device()};
}

View<const double, 2> Iterate::view_of(const double* panel) const {
  return {panel, r.shape(), r.view().strides(), r.device()};
}

void Iterate::multiply(const double* v, double* out) const {
  if (task.system.matrix == nullptr) return task.system.multiply(v, out);
  combine_panel(task.exec, task.system, width(), v, {}, out);
}

Correction Iterate::precondition(const Columns& columns, const double* v, const Numbers& sizes) {
  const auto size = [&](int c) { return sizes[c]; };
  return preconditioner_.apply(task.exec, v,
                               numbers_on(columns, size, std::numeric_limits<double>::infinity()));
}

void Iterate::copy(const Columns& columns, const double* from, double* to) const {
  if (columns.size() == progress_.size()) {
    copy_bytes(task.exec, from, r.device(), to, r.device(), r.size() * sizeof(double));
  } else if (!columns.empty()) {
    panels->add(constant_on(columns, 1.0), from, constant_on(columns, 0.0, 1.0), to, to);
  }
}

Numbers Iterate::lengths(const Columns& columns, const double* v, RowFactor rows) const {
  if (columns.empty()) return {};
  Numbers units = for_all_columns(1.0);
  Numbers squares = panels->squares(v, {rows, {units, units}})[1];
  const Columns extreme =
      where(columns, [&](int c) { return !(squares[c] > 1e-280 && squares[c] < 1e280); });
  if (!extreme.empty()) {
    const Numbers largest = panels->largest(v, rows)[1];
    units = numbers_on(extreme, [&](int c) { return unit_for(largest[c]); }, 1.0);
    const Numbers shrinks = numbers_on(columns, [&](int c) { return 1.0 / units[c]; });
    squares = panels->squares(v, {rows, {shrinks, shrinks}})[1];
  }
  return numbers_on(columns, [&](int c) { return units[c] * std::sqrt(squares[c]); });
}

Gauge Iterate::gauge() const {
  Gauge gauge{{task.system.row_sizes, true}, {}};
  for (const int c : all()) {
    gauge.shrinks[0][c] = 1.0 / (*this)[c].units.plain;
    gauge.shrinks[1][c] = 1.0 / (*this)[c].units.balanced;
  }
  return gauge;
}

PerColumn<Sizes> Iterate::roots(const Factors<2>& squares) const {
  PerColumn<Sizes> sizes{};
  for (const int c : all()) {
    const Sizes units = (*this)[c].units;
    sizes[c].plain = units.plain * std::sqrt(squares[0][c]);
    if (task.system.row_sizes != nullptr) {
      sizes[c].balanced = units.balanced * std::sqrt(squares[1][c]);
    }
  }
  return sizes;
}

PerColumn<Sizes> Iterate::sizes_of(const double* v) const {
  return roots(panels->squares(v, gauge()));
}

void Iterate::set_residual(const double* trial) {
  if (task.system.matrix != nullptr) {
    combine_panel(task.exec, task.system, width(), trial, {-1.0, 0.0, 1.0, b}, r.data());
  } else {
    multiply(trial, r.data());
    panels->add(for_all_columns(1.0), b, for_all_columns(-1.0), r.data(), r.data());
  }
  r_is_true = trial == x;
}

void Iterate::refresh_residual() {
  if (!r_is_true) set_residual(x);
}

void Iterate::measure(const Columns& columns) {
  refresh_residual();
  const PerColumn<Sizes> sizes = sizes_of(r.data());
  for (const int c : columns) (*this)[c].sizes = sizes[c];
}

void Iterate::keep_x(const Columns& columns, Array<double, 2>& kept) const {
  const bool is_new = kept.empty();
  if (is_new) kept = new_panel();
  copy(is_new ? all() : columns, x, kept.data());
}

void Iterate::set_x(const Columns& columns, const double* from) {
  if (columns.empty()) return;
  copy(columns, from, x);
  r_is_true = false;
}

}  // namespace amorpha::amg::krylov
