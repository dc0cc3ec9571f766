#pragma once

// The direct solver, and when it takes over from an iteration.

#include <atomic>
#include <mutex>

#include "amg/krylov_system.hpp"
#include "amg/systems/factors.hpp"

namespace amorpha::amg {

/// The factors of one matrix, made when they are first needed. Several threads may ask at once.
class KeptFactors {
 public:
  /// Null if they are past the limits or would take more than `most_work`. `a` is the same matrix
  /// in each call, or with `is_transposed` its transpose.
  const Factors* get(const Executor& exec, const sparse::Matrix& a, bool is_transposed,
                     double most_work = max_direct_work);

  /// Whether the first caller had the transpose.
  [[nodiscard]] bool are_transposed() const { return are_transposed_; }

  /// Set once they have solved what the iteration could not, so that later solves start with them.
  std::atomic<bool> are_preferred = false;

 private:
  std::mutex mutex_;
  std::unique_ptr<Factors> factors_;
  bool are_transposed_ = false;
  bool are_made_ = false;
};

/// A view of kept factors from one of the two matrices that share them.
struct DirectSolver {
  std::shared_ptr<KeptFactors> factors = std::make_shared<KeptFactors>();
  bool is_transposed = false;

  /// @throws InvalidArgument if the factors are past the limits.
  [[nodiscard]] std::unique_ptr<Preconditioner> preconditioner(const Executor& exec,
                                                               const sparse::Matrix& a) const;

  /// Refines what the factors give. @throws InvalidArgument if they are past the limits.
  [[nodiscard]] Solution solve(const Executor& exec, KrylovSystem system, View<const double, 2> b,
                               SolveOptions options) const;

  /// iterate(), and where the options allow it, solve() for the columns that fail or are about to.
  [[nodiscard]] Solution iterate_or_solve(const Executor& exec, const KrylovSystem& system,
                                          const PreconditionerFactory& make,
                                          View<const double, 2> b,
                                          const SolveOptions& options) const;
};

}  // namespace amorpha::amg
