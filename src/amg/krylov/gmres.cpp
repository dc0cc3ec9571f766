// Flexible GMRES (Saad, SIAM J. Sci. Comput. 14, 461, 1993). It minimizes |W r| for the weights W
// that undo the scaling of the rows, since restarts stall in a norm that hides most of them.

#include "amg/krylov/arnoldi.hpp"
#include "amg/krylov/iterate.hpp"

namespace amorpha::amg::krylov {
namespace {

/// One run from the true residual up to a restart.
class Gmres {
 public:
  explicit Gmres(Iterate& it) : it_(it), weights_(it.task.row_weights(*it.panels)) {}

  void run(Columns columns) {
    it_.refresh_residual();
    it_.r_is_true = false;
    start_ = it_.lengths(columns, it_.r.data(), {weights_});
    for (const int c : columns) {
      if (!(start_[c] > 0.0)) it_[c].end = Status::stagnated;
      arnoldi_[c] = Arnoldi(start_[c]);
      estimates_[c] = it_[c].sizes;
    }
    columns = where(columns, [&](int c) { return !it_[c].end; });
    it_.panels->scale_weighted(numbers_on(columns, [&](int c) { return 1.0 / start_[c]; }),
                               it_.r.data(), weights_, next_of(it_.basis, basis_));

    const auto goes_on = [&](int c) {
      return std::ssize(directions_) < it_.task.options.restart && !it_[c].end &&
             !it_[c].is_done(estimates_[c]) && arnoldi_[c].rest() > epsilon * start_[c];
    };
    for (Columns active = where(columns, goes_on); !active.empty();
         active = where(active, goes_on)) {
      active = extend(active);
      if (!active.empty()) follow_residual(active);
    }

    // At this rate, the iterations would run out long before a digit is gained.
    constexpr double least_progress = 0.97;
    const Numbers reached = update_x(columns);
    for (const int c : columns) {
      const bool progresses = reached[c] < least_progress * start_[c];
      if (!it_[c].end && !progresses) it_[c].end = Status::stagnated;
    }
  }

 private:
  /// Adds a panel to the list, which is a new one only if the store has no more.
  double* next_of(std::vector<Array<double, 2>>& store, std::vector<const double*>& list) const {
    if (store.size() == list.size()) store.push_back(it_.new_panel());
    double* panel = store[list.size()].data();
    list.push_back(panel);
    return panel;
  }

  /// Adds a direction and a basis vector, and gives the columns for which that did not break down.
  Columns extend(const Columns& active) {
    const double* newest = basis_.back();
    const Numbers lengths = numbers_on(active, [&](int c) { return arnoldi_[c].length(); });
    double* z = next_of(it_.directions, directions_);
    it_.panels->blend(constant_on(active, 1.0 / it_.gain()),
                      it_.precondition(active, newest, lengths), {}, z);
    double* w = next_of(it_.basis, basis_);
    it_.multiply(z, w);

    const Basis basis{{basis_.data(), directions_.size()}, weights_, it_.task.system.is_complex};
    const std::vector<Projection> projections = it_.panels->project(basis, w, newest);
    std::vector<PerColumn<Complex>> multiples(projections.size());
    for (const int c : active) arnoldi_[c].orthogonalize(projections, c, multiples);
    const Numbers squares = it_.panels->accumulate(basis, multiples, w, w);
    Columns extended;
    for (const int c : active) {
      if (arnoldi_[c].extend(std::sqrt(squares[c]))) extended.push_back(c);
    }
    return extended;
  }

  void follow_residual(const Columns& active) {
    Numbers of_r = for_all_columns(1.0);
    PerColumn<Complex> of_newest{};
    for (const int c : active) std::tie(of_r[c], of_newest[c]) = arnoldi_[c].residual_step();
    const PerColumn<Sizes> sizes =
        it_.roots(it_.panels->follow(of_r, it_.r.data(), of_newest, basis_.back(), it_.gauge()));
    for (const int c : active) {
      estimates_[c] = sizes[c];
      it_[c].count(sizes[c]);
    }
  }

  /// Rounding can spoil the last steps on a singular matrix, so fewer are tried until one helps.
  /// Gives the new |W r|.
  Numbers update_x(Columns pending) {
    Numbers reached = start_;
    double* trial = it_.basis.front().data();
    for (int halvings = 0;; ++halvings) {
      pending = where(pending, [&](int c) { return arnoldi_[c].steps() >> halvings > 0; });
      if (pending.empty()) return reached;
      std::vector<PerColumn<Complex>> multiples;
      for (const int c : pending) {
        const std::vector<Complex> found = arnoldi_[c].solve(arnoldi_[c].steps() >> halvings);
        multiples.resize(std::max(multiples.size(), found.size()));
        for (std::size_t j = 0; j < found.size(); ++j) multiples[j][c] = found[j];
      }
      const Basis basis{{directions_.data(), multiples.size()}, {}, it_.task.system.is_complex};
      it_.panels->accumulate(basis, multiples, it_.x, trial);
      it_.set_residual(trial);
      const PerColumn<Sizes> sizes = it_.sizes_of(it_.r.data());
      const Columns undone = where(pending, [&](int c) { return !it_[c].is_done(sizes[c]); });
      const Numbers weighted = it_.lengths(undone, it_.r.data(), {weights_});
      const Columns no_better = where(undone, [&](int c) { return !(weighted[c] < start_[c]); });
      const Columns helped = without(without(pending, no_better),
                                     mostly_null(without(undone, no_better), trial, sizes));
      for (const int c : helped) {
        it_[c].sizes = sizes[c];
        reached[c] = weighted[c];
      }
      it_.set_x(helped, trial);
      pending = without(pending, helped);
      it_.r_is_true = pending.empty();  // The trial equals x in all other columns.
    }
  }

  /// The columns whose x has grown until its rounding shows in a residual that is still of the
  /// order of b.
  [[nodiscard]] Columns mostly_null(const Columns& columns, const double* x,
                                    const PerColumn<Sizes>& residuals) const {
    constexpr double large_residual = 1e-4;
    constexpr double visible_share = 1e-5;
    const double* diagonal = it_.task.system.diagonal;
    const Columns far =
        where(columns, [&](int c) { return !(it_[c].relative(residuals[c]) < large_residual); });
    if (far.empty() || diagonal == nullptr) return {};
    const Numbers terms = it_.panels->largest(x, {diagonal})[1];
    const auto shows = [&](int c) {
      return epsilon * terms[c] > visible_share * residuals[c].plain;
    };
    return overgrown(it_, where(far, shows), x);
  }

  Iterate& it_;
  const double* weights_;
  std::vector<const double*> basis_;
  std::vector<const double*> directions_;
  PerColumn<Arnoldi> arnoldi_;
  PerColumn<Sizes> estimates_{};
  Numbers start_{};  ///< |W r|
};

}  // namespace

void run_gmres(Iterate& it, const Columns& columns) { Gmres(it).run(columns); }

}  // namespace amorpha::amg::krylov
