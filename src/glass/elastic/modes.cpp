// The lowest modes by LOBPCG (Knyazev, SIAM J. Sci. Comput. 23, 517, 2001). Each step takes the
// best vectors X from the span of the last ones, their last moves P, and their preconditioned
// residuals W. That basis is kept orthonormal, and orthogonal to the translations T and to the
// rigid motions of free clusters.

#include <algorithm>
#include <numeric>

#include "glass/elastic/approximate_inverse.hpp"
#include "glass/elastic/fields.hpp"
#include "glass/elastic/free_motions.hpp"

namespace amorpha::glass {
namespace {

Index panels_for(Index vectors) { return (vectors + wide_panel - 1) / wide_panel; }

/// An eigenvalue's error goes as the square of the residual. But noise has a relative residual
/// below 1, and so does any mixture of neighbouring modes.
double mode_tolerance(const ElasticOptions& options) {
  return std::min(1000.0 * options.rtol, 1e-4);
}

class ModeSearch {
 public:
  /// Spare vectors beyond the wanted ones keep the last of those from converging slowly.
  ModeSearch(const Solid& solid, const FreeMotions& motions, View<const double, 1> masses,
             Index wanted)
      : solid_(solid),
        motions_(motions),
        exec_(solid.exec),
        inverse_(solid, ApproximateInverse::Use::modes, wide_panel),
        weights_(root_masses(solid, masses)),
        wanted_(wanted),
        panels_(panels_for(wanted + std::max<Index>(3, wanted / 6))),
        basis_(exec_, 1 + 3 * panels_, solid.lines(), wide_panel),
        images_(exec_, 3 * panels_, solid.lines(), wide_panel),
        spare_(exec_, 2 * panels_, solid.lines(), wide_panel),
        weighted_(exec_, masses.empty() ? 0 : 1, solid.lines(), wide_panel) {
    effort.preconditioner = inverse_.kind();
    write_translations(solid, weights_, basis_.part(0));
    write_noise(solid, x());
    restart();
    if (!values.empty()) typical_ = std::max(-values.front(), values.back());
  }

  /// Finds H X anew, without the rounding that the steps have added.
  void restart() {
    const Index panels = values.empty() ? panels_ : panels_for(std::ssize(values));
    values.clear();
    moves_ = 0;
    known_ = {};
    extend(panels, {});
  }

  /// Gives the largest residual of a wanted mode in units of its goal.
  double measure() {
    active_.clear();
    normalizers_ = Dense(std::ssize(values), std::ssize(values));
    double error = 0.0;
    const double tolerance = mode_tolerance(solid_.options);
    for (Index panel = 0; panel < panels_for(std::ssize(values)); ++panel) {
      const Index first = panel * wide_panel;
      const Index count = std::min<Index>(wide_panel, std::ssize(values) - first);
      Dense shift(count, count);
      for (Index k = 0; k < count; ++k) shift(k, k) = -values[first + k];
      combine(exec_, images_.part(panel), x().part(panel), shift, spare_.part(panel));
      const Dense squares = gram(exec_, spare_.part(panel), spare_.part(panel));
      for (Index k = 0; k < count; ++k) {
        const double goal = std::max(tolerance * std::abs(values[first + k]), 1e-13 * typical_);
        const double ratio = squares(k, k) == 0.0 ? 0.0 : std::sqrt(squares(k, k)) / goal;
        if (ratio > 0.5) {
          active_.push_back(first + k);
          normalizers_(first + k, first + k) = 1.0 / std::sqrt(squares(k, k));
        }
        if (first + k < wanted_ && !(ratio <= error)) error = ratio;
      }
    }
    effort.residual = error * tolerance;
    return error;
  }

  /// One iteration on the residuals that measure() left. False if it found no new direction.
  bool step() {
    const Index panels = panels_for(std::ssize(active_));
    const Panels residuals = spare_.part(panels_, panels);
    combine(exec_, {}, spare_.part(0, panels_for(std::ssize(values))),
            normalizers_.rows_at(active_).transposed(), residuals);
    if (has_masses()) weigh(solid_, weights_, false, residuals, residuals);
    inverse_.follow_modes(std::max(-values.front(), values.back()) / typical_,
                          values.front() < -zero());
    const Panels w = basis_.part(1 + kept_panels(), panels);
    for (Index panel = 0; panel < panels; ++panel) inverse_(residuals.part(panel), w.part(panel));
    if (has_masses()) weigh(solid_, weights_, false, w, w);
    ++effort.iterations;
    return extend(panels, active_);
  }

  [[nodiscard]] Panels x() const { return basis_.part(1, panels_); }

  /// See zero_curvature(). The ratio of the two stiffnesses carries the unit of mass.
  [[nodiscard]] double zero() const {
    return zero_curvature(solid_) * typical_ / solid_.balance.stiffness;
  }

  std::vector<double> values;
  Effort effort;

 private:
  [[nodiscard]] bool has_masses() const { return weighted_.all().count > 0; }
  [[nodiscard]] Index kept_panels() const {
    return panels_for(std::ssize(values)) + panels_for(moves_);
  }

  void multiply(const Panels& from, const Panels& to) {
    if (!has_masses()) return apply(exec_, solid_.springs, from, to);
    for (Index panel = 0; panel < from.count; ++panel) {
      weigh(solid_, weights_, true, from.part(panel), weighted_.all());
      apply(exec_, solid_.springs, weighted_.all(), to.part(panel));
    }
    weigh(solid_, weights_, true, to, to);
  }

  /// Makes the panels after T, X and P orthonormal, and gives how many vectors are independent.
  /// One pass leaves an error of ε over the least eigenvalue of their scaled Gram matrix.
  Index orthonormalize(Index panels) {
    const Index before = 1 + kept_panels();
    Index count = panels * wide_panel;
    for (int pass = 0; pass < 3 && count > 0; ++pass) {
      const Panels all = basis_.part(0, before + panels_for(count));
      const Panels w = all.part(before, panels_for(count));
      motions_.remove_from(w);
      const Dense products = gram(exec_, all, w);
      std::vector<double> scales(count);
      for (Index k = 0; k < count; ++k) {
        const double square = products(before * wide_panel + k, k);
        scales[k] = square > 0.0 ? 1.0 / std::sqrt(square) : 0.0;
      }
      const Dense scaled = products.part(0, 0, before * wide_panel + count, count)
                               .columns_scaled(scales)
                               .transposed();
      const Dense overlaps = scaled.part(0, 0, count, before * wide_panel);
      const Dense own = scaled.part(0, before * wide_panel, count, count).columns_scaled(scales);
      const Eigensystem rest = eigensystem(own - overlaps * overlaps.transposed());
      const Dense root = root_above(rest, 1e-12, true);
      Dense mixture(root.rows(), all.vectors());
      mixture.place(0, 0, root * overlaps * -1.0);
      mixture.place(0, before * wide_panel, root.columns_scaled(scales));
      combine(exec_, {}, all, mixture.transposed(), spare_.part(0, w.count));
      copy(exec_, spare_.part(0, w.count), w);
      count = root.rows();
      if (count > 0 && rest.values[rest.values.size() - count] > 1e-2) break;
    }
    return count;
  }

  /// Rayleigh–Ritz with the panels after X and P. The `moving` modes get a new P.
  bool extend(Index panels, const std::vector<Index>& moving) {
    const Index added = orthonormalize(panels);
    if (added == 0) return false;
    const Index kept = kept_panels();
    const Panels space = basis_.part(1, kept + panels_for(added));
    const Panels images = images_.part(0, space.count);
    const Panels w = space.part(kept, panels_for(added));
    multiply(w, images.part(kept, w.count));
    motions_.remove_from(images.part(kept, w.count));

    // Panels end with zeros, which the small problem leaves out.
    const Index modes = std::ssize(values);
    std::vector<Index> live(modes + moves_ + added);
    std::iota(live.begin(), live.begin() + modes, 0);
    std::iota(live.begin() + modes, live.end() - added, panels_for(modes) * wide_panel);
    std::iota(live.end() - added, live.end(), kept * wide_panel);
    const Index size = std::ssize(live);
    const Dense border = gram(exec_, images, w).rows_at(live).part(0, 0, size, added);
    Dense projected = known_.part(0, 0, size, size);
    projected.place(0, size - added, border);
    projected.place(size - added, 0, border.transposed());
    const Eigensystem ritz = eigensystem(projected);

    // P is what the moving modes took from outside the old X, less its part in the new X.
    const Index lowest = std::min(size, panels_ * wide_panel);
    const Dense higher = ritz.vectors.part(lowest, 0, size - lowest, size);
    Dense taken = ritz.vectors.rows_at(moving);
    taken.place(0, 0, Dense(taken.rows(), modes));
    const Dense moves = orthonormal_rows(taken * higher.transposed()) * higher;
    values.assign(ritz.values.begin(), ritz.values.begin() + lowest);
    moves_ = moves.rows();
    known_ = Dense(lowest + moves_, lowest + moves_);
    for (Index k = 0; k < lowest; ++k) known_(k, k) = values[k];
    known_.place(lowest, lowest, moves * projected * moves.transposed());

    Dense mixture(kept_panels() * wide_panel, size);
    mixture.place(0, 0, ritz.vectors.part(0, 0, lowest, size));
    mixture.place(panels_for(lowest) * wide_panel, 0, moves);
    Dense spread(space.vectors(), mixture.rows());
    for (Index k = 0; k < size; ++k) {
      for (Index m = 0; m < mixture.rows(); ++m) spread(live[k], m) = mixture(m, k);
    }
    for (const Panels& set : {space, images}) {
      const Panels next = spare_.part(0, kept_panels());
      combine(exec_, {}, set, spread, next);
      copy(exec_, next, set);
    }
    return true;
  }

  const Solid& solid_;
  const FreeMotions& motions_;
  const Executor& exec_;
  ApproximateInverse inverse_;
  Array<double, 1> weights_;
  double typical_ = 0.0;  ///< The curvature along noise.
  Index wanted_;
  Index panels_;       ///< The most that each of X, P and W has.
  PanelStore basis_;   ///< T, X, P and W, each starting a panel.
  PanelStore images_;  ///< H times X, P and W.
  PanelStore spare_;
  PanelStore weighted_;
  Index moves_ = 0;            ///< The vectors of P.
  Dense known_;                ///< H on X and P.
  std::vector<Index> active_;  ///< The modes that have not converged.
  Dense normalizers_;          ///< Their residuals' reciprocal lengths, on the diagonal.
};

}  // namespace

Modes soft_modes(const Executor& exec, const particles::Frame& frame, const Potential& potential,
                 Index count, View<const double, 1> masses, const ElasticOptions& options) {
  return HarmonicSolid(exec, frame, potential, options, "soft_modes").soft_modes(count, masses);
}

Modes HarmonicSolid::soft_modes(Index count, View<const double, 1> masses) {
  require(count >= 1 && count <= max_modes, "soft_modes: ", count,
          " modes are asked for, but there can be 1 to ", max_modes);
  const Solid& solid = *solid_;
  const Executor& exec = solid.exec;
  const ElasticOptions& options = solid.options;
  Array<double, 1> own_masses;
  masses = masses_of(solid, masses, own_masses);
  const FreeMotions motions(solid, masses);
  count = std::min(count, solid.dimension() * solid.backbone - motions.count());

  ModeSearch search(solid, motions, masses, count);
  double error = search.measure();
  for (double before = 4.0 * error; error > 1.0 && error < before / 2.0;) {
    while (search.effort.iterations < options.max_iterations && search.step()) {
      if (!(search.measure() > 0.9)) break;
    }
    search.restart();
    before = std::exchange(error, search.measure());
  }
  if (!(error <= 1.0) || std::ssize(search.values) < count) {
    throw NotConverged(concat("soft_modes: after ", search.effort.iterations,
                              " iterations a mode's relative residual is ", search.effort.residual,
                              ", and not ", mode_tolerance(options)));
  }

  Modes modes;
  modes.effort = search.effort;
  modes.eigenvalues.assign(search.values.begin(), search.values.begin() + count);
  modes.is_stable = count == 0 || modes.eigenvalues.front() >= -16.0 * search.zero();
  modes.vectors = Array<double, 3>(exec, {count, solid.system.size, solid.dimension()});
  write_by_row(exec, solid.bonds, search.x(), count, modes.vectors.data());
  describe_modes(solid, masses, search.zero(), modes);
  return modes;
}

}  // namespace amorpha::glass
