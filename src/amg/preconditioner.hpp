#pragma once

#include <amorpha/core/array.hpp>
#include <functional>
#include <memory>
#include <mutex>
#include <variant>
#include <vector>

#include "amg/panel.hpp"

namespace amorpha::amg {

struct Multigrid;

/// A panel in a preconditioner's own memory and precision.
using Correction = std::variant<const float*, const double*>;

/// An approximation M⁻¹ of A⁻¹, which need not be exactly linear. It owns its work vectors, and so
/// serves one thread at a time. PlainPreconditioner is the easier one to implement.
class Preconditioner {
 public:
  Preconditioner() = default;
  Preconditioner(const Preconditioner&) = delete;
  Preconditioner& operator=(const Preconditioner&) = delete;
  virtual ~Preconditioner() = default;

  /// The number of columns in the panels that it takes.
  [[nodiscard]] virtual int width() const { return 1; }

  /// A typical size of A's numbers, if the corrections would leave their precision's range without.
  [[nodiscard]] virtual double gain() const { return 1.0; }

  /// M⁻¹ r × gain() / size for each column of r, whose numbers are at most about that size. The
  /// result lasts until the next call. It allocates nothing.
  virtual Correction apply(const Executor& exec, const double* r,
                           const PerColumn<double>& sizes) = 0;
};

/// One that takes one vector at a time, and gives float64.
class PlainPreconditioner : public Preconditioner {
 public:
  PlainPreconditioner(const Executor& exec, Index rows) : vectors_(exec, {2, rows}) {}

  Correction apply(const Executor& exec, const double* r, const PerColumn<double>& sizes) final;

 protected:
  /// z = M⁻¹ r, for an r of about unit size. Both are packed and on the executor's device.
  virtual void solve(const Executor& exec, const double* r, double* z) = 0;

 private:
  Array<double, 2> vectors_;
};

/// z = M⁻¹ r for packed panels, in float64. z may be r. It allocates nothing.
void apply_in_float64(const Executor& exec, Preconditioner& preconditioner, Index rows,
                      const double* r, double* z, double size = 1.0);

/// Makes a preconditioner for panels of the given width, or else one of width 1.
using PreconditionerFactory =
    std::function<std::unique_ptr<Preconditioner>(const Executor&, int width)>;

/// One cycle. It borrows the multigrid.
[[nodiscard]] std::unique_ptr<Preconditioner> cycle_of(const Executor& exec, const Multigrid& data,
                                                       int width = 1);

/// Keeps the preconditioners of one matrix between calls, for any threads and streams.
class PreconditionerPool {
 public:
  PreconditionerPool();
  /// A copy is empty, as it is for another matrix.
  PreconditionerPool(const PreconditionerPool& other);
  PreconditionerPool& operator=(const PreconditionerPool&) = delete;
  ~PreconditionerPool();

  /// z = M⁻¹ r for views of one shape on the executor's device, and waits for it. Only the first
  /// call with so many columns allocates, and one that overlaps with another.
  ///
  /// @throws InvalidArgument with the row, if a number of r is not finite.
  void apply(const Executor& exec, const PreconditionerFactory& make, View<const double, 2> r,
             View<double, 2> z) const;

 private:
  struct Workspace;

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace amorpha::amg
