#pragma once

// The columns of a panel iterate in lockstep. Each step names the columns that take it, and leaves
// the others as they are, so that every column goes the way that it would go alone.

#include <algorithm>
#include <map>

#include "amg/krylov/panels.hpp"
#include "amg/krylov/progress.hpp"

namespace amorpha::amg::krylov {

/// Places in a panel.
using Columns = std::vector<int>;

template <class Predicate>
[[nodiscard]] Columns where(Columns columns, const Predicate& holds) {
  std::erase_if(columns, [&](int c) { return !holds(c); });
  return columns;
}

[[nodiscard]] inline Columns without(Columns columns, const Columns& others) {
  for (const int c : others) std::erase(columns, c);
  return columns;
}

/// `value(c)` for these columns, and `otherwise` for the rest.
template <class Value>
[[nodiscard]] Numbers numbers_on(const Columns& columns, const Value& value,
                                 double otherwise = 0.0) {
  Numbers numbers = for_all_columns(otherwise);
  for (const int c : columns) numbers[c] = value(c);
  return numbers;
}

[[nodiscard]] inline Numbers constant_on(const Columns& columns, double value,
                                         double otherwise = 0.0) {
  return numbers_on(columns, [=](int) { return value; }, otherwise);
}

/// What all panels of one solve share.
class Task {
 public:
  Task(const Executor& on, const KrylovSystem& equations, const PreconditionerFactory& make,
       const SolveOptions& choices);

  /// For the next panel of so many columns: as wide as they fill, if the method's vectors then stay
  /// within a budget of memory.
  [[nodiscard]] int width_for(Index columns, Method method) const;
  /// A preconditioner of the width from width_for(), or of width 1 if there is no other.
  Preconditioner& preconditioner_for(Index columns, Method method);

  /// Makes all later panels narrower than this.
  void narrow_below(int width);

  /// The weights that GMRES gives the rows, or null for ones.
  const double* row_weights(Panels& panels);

  const Executor& exec;
  const KrylovSystem& system;
  const SolveOptions& options;
  Index first_stopped = std::numeric_limits<Index>::max();

 private:
  const PreconditionerFactory& make_;
  int widest_;
  std::map<int, std::unique_ptr<Preconditioner>> preconditioners_;
  std::optional<Array<double, 1>> weights_;
};

/// The right-hand sides, solutions and residuals of one panel.
class Iterate {
 public:
  /// The panel has the preconditioner's width, and its places past `columns` hold zeros.
  Iterate(Task& shared, Preconditioner& preconditioner, std::vector<Progress*> columns);

  [[nodiscard]] Progress& operator[](int c) const { return *progress_[c]; }
  [[nodiscard]] Columns all() const;
  [[nodiscard]] int width() const { return preconditioner_.width(); }
  [[nodiscard]] double gain() const { return preconditioner_.gain(); }
  [[nodiscard]] Array<double, 2> new_panel() const { return panels->new_panel(); }
  /// Copies these columns of x into a panel, or all into one that is still to be made.
  void keep_x(const Columns& columns, Array<double, 2>& kept) const;
  [[nodiscard]] View<double, 2> view_of(double* panel) const;
  [[nodiscard]] View<const double, 2> view_of(const double* panel) const;

  /// out = A v
  void multiply(const double* v, double* out) const;
  /// M⁻¹ v × gain() / size for these columns.
  Correction precondition(const Columns& columns, const double* v, const Numbers& sizes);
  void copy(const Columns& columns, const double* from, double* to) const;
  /// |v| for a v of any size, with each row times its factor.
  [[nodiscard]] Numbers lengths(const Columns& columns, const double* v, RowFactor rows = {}) const;

  [[nodiscard]] Gauge gauge() const;
  /// From the squares that gauge() asks for.
  [[nodiscard]] PerColumn<Sizes> roots(const Factors<2>& squares) const;
  [[nodiscard]] PerColumn<Sizes> sizes_of(const double* v) const;

  /// Sets r = b − A `trial`.
  void set_residual(const double* trial);
  /// Makes r the true residual of x, unless it is.
  void refresh_residual();
  /// Makes r the true residual, and sets these columns' sizes from it.
  void measure(const Columns& columns);
  /// Copies these columns to x.
  void set_x(const Columns& columns, const double* from);

  Task& task;
  std::unique_ptr<Panels> panels;
  const double* b = nullptr;
  double* x = nullptr;
  Array<double, 2> r;
  bool r_is_true = false;
  /// GMRES keeps its vectors here from one run to the next.
  std::vector<Array<double, 2>> basis, directions;

 private:
  Preconditioner& preconditioner_;
  std::vector<Progress*> progress_;
};

// Each method runs once from the true residual, and leaves its columns with their true sizes. It
// sets a column's `end` if it is not to run again.
void run_conjugate_gradients(Iterate& it, const Columns& columns);
void run_gmres(Iterate& it, const Columns& columns);

struct ErrorEstimate {
  double relative = 0.0;  ///< See Convergence::estimated_error.
  double excess = 0.0;    ///< The factor by which the residual should fall, if above 1.
  bool is_slow = false;   ///< Both were raised for the slow convergence so far.
};

[[nodiscard]] PerColumn<ErrorEstimate> estimate_errors(Iterate& it, const Columns& columns);

/// The columns whose x is far larger than what the preconditioner makes of b. On a singular matrix,
/// x can grow along a null vector until its rounding covers any residual.
[[nodiscard]] Columns overgrown(Iterate& it, const Columns& columns, const double* x);

/// The columns whose residual is small, and misses the tolerance only by the rounding of A x, for
/// an x that is not overgrown.
[[nodiscard]] Columns at_rounding_floor(Iterate& it, const Columns& columns);

}  // namespace amorpha::amg::krylov
