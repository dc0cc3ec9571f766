#include "amg/preconditioner.hpp"

#include <map>

#include "amg/input.hpp"
#include "amg/krylov/panels.hpp"

namespace amorpha::amg {

using krylov::Layout;

Correction PlainPreconditioner::apply(const Executor& exec, const double* r,
                                      const PerColumn<double>& sizes) {
  const Index rows = vectors_.extent(1);
  double* scaled = vectors_.data();
  krylov::blend(exec, Layout::of(rows, 1), {1.0 / sizes[0]}, r, {}, scaled);
  solve(exec, scaled, scaled + rows);
  return scaled + rows;
}

void apply_in_float64(const Executor& exec, Preconditioner& preconditioner, Index rows,
                      const double* r, double* z, double size) {
  krylov::blend(exec, Layout::of(rows, preconditioner.width()),
                for_all_columns(size / preconditioner.gain()),
                preconditioner.apply(exec, r, for_all_columns(size)), {}, z);
}

/// Its memory is taken on the default stream, which outlives all others, and is idle between calls.
struct PreconditionerPool::Workspace {
  struct Part {
    std::unique_ptr<Preconditioner> preconditioner;
    std::unique_ptr<krylov::Panels> panels;
    Array<double, 2> panel;
  };

  explicit Workspace(const Executor& exec)
      : owner(exec.is_cuda() ? Executor::cuda(exec.device().gpu, nullptr, exec.threads())
                             : Executor::cpu(exec.threads())) {}

  Part& part_for(const PreconditionerFactory& make, Index rows, Index columns) {
    int width = krylov::panel_width(columns, widest);
    if (!parts.contains(width)) {
      Part part{make(owner, width), {}, {}};
      if (part.preconditioner->width() != width) width = widest = 1;
      part.panels = krylov::Panels::make(owner, rows, width);
      part.panel = part.panels->new_panel();
      owner.synchronize();
      parts.try_emplace(width, std::move(part));
    }
    return parts.at(width);
  }

  void apply(const Executor& exec, const PreconditionerFactory& make, View<const double, 2> r,
             View<double, 2> z) {
    for (Index first = 0; first < r.extent(1);) {
      auto& [preconditioner, panels, panel] = part_for(make, r.extent(0), r.extent(1) - first);
      const Index count = std::min(panel.extent(1), r.extent(1) - first);
      const krylov::Sources sources = krylov::consecutive(first, count);
      const bool is_direct =
          r.extent(1) == panel.extent(1) && krylov::is_panel(r) && krylov::is_panel(z);
      panels->run_on(exec);
      if (!is_direct) panels->load(r, sources, panel.data());
      const double* from = is_direct ? r.data() : panel.data();
      krylov::Numbers sizes = panels->largest(from, {})[0];
      krylov::Numbers factors{};
      for (Index c = 0; c < panel.extent(1); ++c) {
        if (!std::isfinite(sizes[c])) check_finite(exec, r, "precondition", "the vectors");
        sizes[c] = krylov::unit_for(sizes[c]);
        factors[c] = sizes[c] / preconditioner->gain();
      }
      panels->blend(factors, preconditioner->apply(exec, from, sizes), {},
                    is_direct ? z.data() : panel.data());
      if (!is_direct) panels->store(panel.data(), z, sources);
      first += count;
    }
  }

  Executor owner;
  int widest = max_width;
  std::map<int, Part> parts;
};

PreconditionerPool::PreconditionerPool() = default;
PreconditionerPool::PreconditionerPool(const PreconditionerPool& /*other*/) {}
PreconditionerPool::~PreconditionerPool() = default;

void PreconditionerPool::apply(const Executor& exec, const PreconditionerFactory& make,
                               View<const double, 2> r, View<double, 2> z) const {
  std::unique_ptr<Workspace> workspace;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    workspace = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!workspace) workspace = std::make_unique<Workspace>(exec);
  try {
    workspace->apply(exec, make, r, z);
  } catch (...) {
    exec.synchronize();  // Its kernels must end before its memory is freed.
    throw;
  }
  exec.synchronize();
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(workspace));
}

}  // namespace amorpha::amg
