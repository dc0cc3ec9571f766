// Block conjugate gradients (O'Leary, Linear Algebra Appl. 29, 293, 1980). All loads search one
// Krylov space, which finds the soft modes sooner than each would alone.
//
// The residuals turn towards the same soft modes, so they are kept as R = R̂ C with a basis R̂ that
// is made orthonormal again whenever it nears dependence.

#include "glass/elastic/block_cg.hpp"

#include <algorithm>

#include "core/small_factorizations.hpp"
#include "glass/elastic/approximate_inverse.hpp"
#include "glass/elastic/fields.hpp"

namespace amorpha::glass {
namespace {

constexpr double rounding_unit = std::numeric_limits<double>::epsilon();
/// The largest relative residual that is put down to rounding.
constexpr double loosest_rounding = 1e-6;

class BlockSolver {
 public:
  /// Each load's residual is relative to its entry of `norms`.
  BlockSolver(const Solid& solid, const FreeMotions& motions, const Panels& x,
              std::vector<double> norms)
      : solid_(solid),
        motions_(motions),
        exec_(solid.exec),
        inverse_(solid, ApproximateInverse::Use::loads, x.width),
        store_(exec_, 4, x.lines, x.width),
        x_(x),
        p_(store_.part(0)),
        q_(store_.part(1)),
        r_(store_.part(2)),
        z_(store_.part(3)),
        norms_(std::move(norms)),
        goals_(norms_.size()) {
    effort.preconditioner = inverse_.kind();
    if (inverse_.kind() == Preconditioner::multigrid) translations_.emplace(solid);
  }

  /// Sets R = B − H X, and gives its largest norm in units of the goals.
  double restart(const Panels& loads) {
    const auto count = std::ssize(goals_);
    multiply(x_, q_);
    combine(exec_, loads, q_, Dense::identity(count) * -1.0, z_);
    Dense scales(count, count);
    mixture_ = scales;
    const Dense squares = gram(exec_, z_, z_);
    effort.residual = 0.0;
    for (Index k = 0; k < count; ++k) {
      mixture_(k, k) = std::sqrt(squares(k, k));
      if (const double share = mixture_(k, k) / norms_[k]; !(share <= effort.residual)) {
        effort.residual = share;
      }
      if (mixture_(k, k) > 0.0) scales(k, k) = 1.0 / mixture_(k, k);
    }
    combine(exec_, {}, z_, scales, r_);
    set_goals();
    return error(Dense::identity(count));
  }

  /// Iterates until the estimated residuals meet their goals, or nothing more can be done.
  void run() {
    Dense inverse_curvatures;
    double least = std::numeric_limits<double>::infinity();
    double next_review = least;
    while (effort.iterations < solid_.options.max_iterations) {
      const Dense squares = gram(exec_, r_, r_).part(0, 0, mixture_.rows(), mixture_.rows());
      if (error(squares) < next_review) {
        set_goals();
        next_review = error(squares) / 30.0;
      }
      const double estimate = error(squares);
      least = std::min(least, estimate);
      // A residual that grows so much belongs to a load that no displacement balances.
      if (estimate <= 0.9 || !(estimate < 1e8 * least)) return;
      const Eigensystem spread = eigensystem(squares);
      if (spread.values.front() < 1e-4 * spread.values.back()) renew_basis(spread);

      const Index live = mixture_.rows();
      inverse_(r_, z_);
      if (translations_) translations_->remove_from(z_);
      motions_.remove_from(z_);
      if (const Index before = inverse_curvatures.rows(); before > 0) {
        combine(exec_, z_, p_,
                inverse_curvatures * gram(exec_, q_, z_).part(0, 0, before, live) * -1.0, z_);
      }
      std::swap(p_, z_);
      multiply(p_, q_);
      const Dense products = gram(exec_, p_, store_.part(1, 2));  // With Q and R̂.
      const Dense root = invertible_part(eigensystem(products.part(0, 0, live, live)));
      if (root.rows() == 0) return;
      inverse_curvatures = root.transposed() * root;
      const Dense step = inverse_curvatures * products.part(0, x_.width, live, live);
      combine(exec_, x_, p_, step * mixture_, x_);
      combine(exec_, r_, q_, step * -1.0, r_);
      ++effort.iterations;
    }
  }

  Effort effort;

 private:
  /// The forces that remain at a minimum give a rotation a tiny stiffness of either sign, and
  /// couple it to the other modes.
  void multiply(const Panels& from, const Panels& to) const {
    apply(exec_, solid_.springs, from, to);
    motions_.remove_from(to);
  }

  /// A very soft mode makes X so large that its rounding leaves a residual above rtol. Part of
  /// that is a net force, which no displacement balances: aiming below it makes X diverge.
  void set_goals() {
    const Dense squares = gram(exec_, x_, x_);
    for (Index k = 0; k < std::ssize(goals_); ++k) {
      const double left = rounding_unit * solid_.balance.stiffness * std::sqrt(squares(k, k));
      goals_[k] =
          std::max(solid_.options.rtol * norms_[k], std::min(loosest_rounding * norms_[k], left));
    }
  }

  /// From R̂ᵀ R̂.
  [[nodiscard]] double error(const Dense& squares) const {
    const Dense all = mixture_.transposed() * squares * mixture_;
    double largest = 0.0;
    for (Index k = 0; k < all.rows(); ++k) {
      const double share = std::sqrt(std::abs(all(k, k))) / goals_[k];
      if (!(share <= largest)) largest = share;
    }
    return largest;
  }

  /// Leaves out what is rounding noise, or far below every goal: made a unit vector, it would have
  /// a part that no displacement balances.
  void renew_basis(const Eigensystem& spread) {
    const double noise = 64.0 * rounding_unit * spread.values.back();
    const Dense mixture = root_above(spread, noise, false) * mixture_;
    Matrix<wide_panel> weighted{};
    for (Index k = 0; k < mixture.columns(); ++k) {
      for (Index m = 0; m < mixture.rows(); ++m) weighted[k][m] = mixture(m, k) / goals_[k];
    }
    const SingularPairs<wide_panel> pairs = singular_pairs(weighted);
    Dense turn(wide_panel, wide_panel);
    Index kept = 0;
    for (std::size_t k = 0; k < wide_panel; ++k) {
      if (norm(pairs.left[k]) > 1e-3) std::ranges::copy(pairs.right[k], turn.row(kept++));
    }
    turn = turn.part(0, 0, kept, mixture.rows());
    mixture_ = turn * mixture;
    combine(exec_, {}, r_, (turn * root_above(spread, noise, true)).transposed(), z_);
    copy(exec_, z_, r_);
  }

  /// The combinations of P that have unit curvature.
  Dense invertible_part(const Eigensystem& curvatures) {
    if (curvatures.values.empty()) return {};
    const double noise = 64.0 * rounding_unit * curvatures.values.back();
    if (curvatures.values.front() <= noise) check_direction(curvatures.vectors);
    return root_above(curvatures, std::max(noise, 0.0), true);
  }

  /// Measures anew the curvature along the first of the combinations.
  void check_direction(const Dense& combinations) {
    const PanelStore pair(exec_, 2, x_.lines, narrow_panel);
    combine(exec_, {}, p_, combinations.part(0, 0, 1, combinations.columns()).transposed(),
            pair.part(0));
    apply(exec_, solid_.springs, pair.part(0), pair.part(1));
    const Dense products = gram(exec_, pair.part(0), pair.all());
    const double curvature = products(0, narrow_panel) / products(0, 0);
    if (!(curvature < -zero_curvature(solid_))) return;
    throw Unstable(
        concat(solid_.system.operation, ": the configuration is unstable: the forces ",
               "vanish, but the energy has a negative curvature of ", curvature,
               " in one direction; displace the particles slightly, and minimise again"));
  }

  const Solid& solid_;
  const FreeMotions& motions_;
  const Executor& exec_;
  ApproximateInverse inverse_;
  /// Multigrid turns the net force that rounding leaves into a drift that would swamp X.
  std::optional<Translations> translations_;
  PanelStore store_;
  Panels x_, p_, q_, r_, z_;
  std::vector<double> norms_;
  std::vector<double> goals_;  ///< The residual norms to reach.
  Dense mixture_;              ///< C
};

/// Adds H times noise as a load. It has a part along every mode whose eigenvalue is not 0, so the
/// iteration cannot converge without meeting a negative one; and a free mode leaves it solvable.
void add_probe(const Solid& solid, const Panels& loads, Index place) {
  const PanelStore pair(solid.exec, 2, loads.lines, narrow_panel);
  write_noise(solid, pair.part(0));
  apply(solid.exec, solid.springs, pair.part(0), pair.part(1));
  Dense choice(1, place + 1);
  choice(0, place) = 1.0;
  combine(solid.exec, loads, pair.part(1), choice, loads);
}

/// Runs the solver from its true residual for as long as that helps.
Effort converge(BlockSolver solver, const Solid& solid, const Panels& loads) {
  double error = solver.restart(loads);
  for (double before = 4.0 * error; error > 1.0 && error < before / 2.0;) {
    solver.run();
    before = std::exchange(error, solver.restart(loads));
  }
  const Effort effort = solver.effort;
  if (error <= 1.0) return effort;
  throw NotConverged(concat(
      solid.system.operation, ": after ", effort.iterations,
      " iterations the relative residual is ", effort.residual, ", and not ", solid.options.rtol,
      "; ",
      effort.iterations == solid.options.max_iterations
          ? "allow more iterations"
          : "either rounding is in the way, or the load drives a mode that has no stiffness"));
}

}  // namespace

Displacements solve_loads(const Solid& solid, const FreeMotions& motions, const Panels& loads,
                          Index count, double least_norm) {
  add_probe(solid, loads, count);
  Translations(solid).remove_from(loads);
  motions.remove_from(loads);
  const Dense squares = gram(solid.exec, loads, loads);
  std::vector<double> norms;
  for (Index k = 0; k <= count; ++k) {
    const double least = k < count ? least_norm : 0.0;  // The probe has other units.
    norms.push_back(std::max({std::sqrt(squares(k, k)), least, 1e-140}));
  }
  Displacements result{PanelStore(solid.exec, 1, loads.lines, loads.width), {}};
  result.effort = converge(BlockSolver(solid, motions, result.store.all(), norms), solid, loads);
  Translations(solid).remove_from(result.store.all());
  motions.remove_from(result.store.all());
  return result;
}

void require_stable(const Solid& solid) {
  const PanelStore loads(solid.exec, 1, solid.lines(), narrow_panel);
  static_cast<void>(solve_loads(solid, FreeMotions(solid), loads.all(), 0, 0.0));
}

}  // namespace amorpha::glass
