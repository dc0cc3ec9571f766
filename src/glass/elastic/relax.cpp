// Preconditioned L-BFGS (Nocedal, Math. Comp. 35, 773, 1980). Near a minimum the energy's changes
// drown in its rounding, so a step is judged by the slopes at its two ends.

#include <algorithm>
#include <amorpha/glass/relax.hpp>

#include "core/cpu_backend.hpp"
#include "glass/elastic/balance.hpp"
#include "glass/elastic/curvature_memory.hpp"
#include "glass/elastic/descent_preconditioner.hpp"

namespace amorpha::glass {

extern template struct RelaxKernels<Cuda, 2>;
extern template struct RelaxKernels<Cuda, 3>;

namespace {

/// The cutoff, or the spacing if that is less. Beside a vacuum, only the neighbours show it.
double particle_size(const Interactions& system, const Balance& balance) {
  const double root = 1.0 / system.dimension;
  const double by_neighbors = 2.5 * system.law.shortest / std::pow(balance.neighbors + 1.0, root);
  const double by_cell = std::pow(system.volume / static_cast<double>(system.size), root);
  return std::min({system.law.shortest, by_neighbors, by_cell > 0.0 ? by_cell : by_neighbors});
}

/// Its vectors follow the bonds' slots, so that every pass reads them in order.
template <class Kernels, class Backend>
class Minimizer {
 public:
  Minimizer(Backend backend, const Interactions& system)
      : backend_(backend),
        exec_(backend.exec),
        system_(system),
        skin_(thinnest_skin * system.law.shortest),
        bonds_(find_bonds(exec_, system, system.frame.positions, skin_)) {
    allocate();
    last = balance_of(exec_, system, bonds_, system.model->survey(bonds_, state().forces));
    max_force = last.max_force;
    particle_ = particle_size(system, last);
    memory_.compliance = stiffest_compliance();
  }

  /// False if no step downhill is long enough to change a position.
  bool step() {
    const bool pays =
        DescentPreconditioner::pays(bonds_, steps, recent_step_ / particle_, is_scaled_);
    if (pays != is_scaled_) switch_preconditioner();
    for (const bool remembers : {true, false}) {
      if (!remembers) memory_.forget();
      if (search_line(aim(memory_.weights()))) return true;
    }
    return false;
  }

  /// Bonds are at the accepted positions only after a step that succeeded, or refresh().
  void survey() { last = balance_of(exec_, system_, bonds_); }

  /// Gives the accepted positions and their longest move, and finds the bonds from those very
  /// numbers.
  std::pair<Array<double, 2>, double> refresh() {
    aim({});
    auto reached = find(0.0, skin_);
    survey();
    precondition();
    return reached;
  }

  Balance last;  ///< From the latest survey().
  double max_force = 0.0;
  Index steps = 0;

 private:
  /// In particle sizes.
  static constexpr double longest_step = 0.1;
  static constexpr double thinnest_skin = 0.02;
  static constexpr double thickest_skin = 0.4;

  /// Those before `found` outlast a search for bonds.
  enum Stored : std::uint8_t {
    anchor,
    moves,
    gradient,
    direction,
    found,
    forces,
    scaled_gradient,
    scaled_forces,
    count
  };

  void allocate() {
    const Index lines = system_.size * system_.dimension;
    vectors_ = PanelStore(exec_, count, lines, 1);
    history_ = PanelStore(exec_, 2, lines, wide_panel);
    copy(exec_, {bonds_.positions.data(), 1, lines, 1}, vectors_.part(found));
  }

  [[nodiscard]] Descent state() const {
    const auto at = [&](Stored vector) { return vectors_.part(vector).data; };
    return {at(anchor),
            at(moves),
            at(gradient),
            at(direction),
            at(found),
            at(forces),
            at(is_scaled_ ? scaled_gradient : gradient),
            at(is_scaled_ ? scaled_forces : forces),
            history_.all()};
  }

  Stride aim(const DirectionWeights& weights) {
    return Kernels::aim(backend_, state(), std::exchange(accepted_, std::nullopt), weights,
                        bonds_.positions.data());
  }

  std::pair<Array<double, 2>, double> find(double length, double skin) {
    const Array<std::int32_t, 1> rows = std::move(bonds_.rows);
    auto [positions, square] =
        Kernels::anchor(backend_, system_.frame.positions, rows.data(), state(), length);
    preconditioner_.reset();
    bonds_ = {};
    bonds_ = find_bonds(exec_, system_, positions.view(), skin);
    skin_ = skin;
    const PanelStore vectors = std::move(vectors_);
    const PanelStore history = std::move(history_);
    allocate();
    Kernels::reorder(backend_, rows, bonds_.rows.data(), vectors.part(0, found),
                     vectors_.part(0, found));
    Kernels::reorder(backend_, rows, bonds_.rows.data(), history.all(), history_.all());
    return {std::move(positions), std::sqrt(square)};
  }

  /// The skin follows the length of the steps: few searches at first, few idle bonds at the end.
  void cover(double length, const Stride& stride) {
    recent_step_ = std::max(std::sqrt(stride.step), 0.9 * recent_step_);
    const double skin =
        std::clamp(40.0 * recent_step_, thinnest_skin * particle_, thickest_skin * particle_);
    if (4.0 * stride.drift > skin_ * skin_ || 3.0 * skin < skin_) find(length, skin);
  }

  void switch_preconditioner() {
    is_scaled_ = !is_scaled_;
    preconditioner_.reset();
    survey();
    precondition();
    memory_.forget();
    memory_.compliance = is_scaled_ ? 0.5 : stiffest_compliance();
  }

  [[nodiscard]] double stiffest_compliance() const {
    return 1.0 / std::max(last.stiffness, 1e-100);
  }

  /// The history's P y are left as they were under an earlier P.
  void precondition() {
    if (!is_scaled_) return;
    if (!preconditioner_ || steps >= renewal_) {
      renewal_ = steps + DescentPreconditioner::lifetime(bonds_);
      preconditioner_.emplace(exec_, bonds_, last)(vectors_.part(gradient),
                                                   vectors_.part(scaled_gradient));
    }
    preconditioner_.value()(vectors_.part(forces), vectors_.part(scaled_forces));
  }

  bool search_line(const Stride& whole) {
    const int place = memory_.free_place();
    const double longest = std::sqrt(whole.step);
    const double shortest = 0x1p-56 * particle_;
    for (double length = std::min(1.0, longest_step * particle_ / longest);
         length * longest > shortest;) {
      cover(length, length == 1.0
                        ? whole
                        : Kernels::place(backend_, state(), length, bonds_.positions.data()));
      system_.model->find_forces(bonds_, state().forces);
      precondition();
      const std::vector<double> judged =
          column_sums(exec_, Kernels::judge(backend_, state(), length, place), 1);
      ++steps;
      if (!std::isfinite(judged[Judged::y_y])) {
        length /= 4.0;
        continue;
      }
      const double first = judged[Judged::first_slope];
      const double end = judged[Judged::s_g];
      if (!(first < 0.0)) break;
      if (end < -0.9 * first) {  // The trapezoid rule has the energy fall.
        accepted_ = length;
        memory_.record(place, judged);
        max_force = judged[Judged::max_force];
        return true;
      }
      length *= std::clamp(first / (first - end), 0.1, 0.5);
    }
    return false;
  }

  Backend backend_;
  const Executor& exec_;
  const Interactions& system_;
  double particle_ = 0.0;  ///< A particle's size.
  double skin_;
  Bonds bonds_;
  PanelStore vectors_, history_;
  std::optional<double> accepted_ = 0.0;  ///< The length of a step that the next aim() takes.
  double recent_step_ = 0.0;
  CurvatureMemory memory_;
  bool is_scaled_ = false;
  std::optional<DescentPreconditioner> preconditioner_;
  Index renewal_ = 0;  ///< The step at which that is made anew.
};

/// Notes the last step that lowered the largest force or the energy markedly.
class Headway {
 public:
  explicit Headway(const Balance& start) : energy_(start.energy), force_(start.max_force) {}

  /// A fall in energy starts the forces' record anew: before a plastic event they are tiny.
  void record(Index step, double energy, double force) {
    const bool has_fallen = energy < energy_ - 1e-9 * std::abs(energy_);
    if (has_fallen) energy_ = energy;
    if (!has_fallen && !(force < 0.9 * force_)) return;
    force_ = force;
    step_ = step;
  }

  [[nodiscard]] Index steps_without(Index step) const { return step - step_; }

 private:
  double energy_;
  double force_;
  Index step_ = 0;
};

/// The steps to go on without headway. The further the force is above its rounding, the more it is
/// worth; but embedded atoms have no long descents, and stall only where pairs are caught.
Index patience(const Interactions& system, double force, double rounding) {
  if (force < 4.0 * rounding) return 500;
  if (system.law.law.style == AnyLaw::Style::embedded) return 1000;
  return force < 64.0 * rounding ? 5000 : 20'000;
}

const char* cause_of_stall(const Interactions& system, const Balance& balance) {
  if (balance.max_force < 1e3 * balance.rounding) return "rounding is in the way";
  return system.law.force_may_jump ? "the force may jump at the cutoff" : "the descent has stalled";
}

template <class Kernels, class Backend>
Relaxed minimize(Backend backend, const Interactions& system, const RelaxOptions& options) {
  Minimizer<Kernels, Backend> minimizer(backend, system);
  const Balance& balance = minimizer.last;
  const auto goal = [&] { return options.force_tolerance.value_or(balance.relaxed_force()); };
  Headway headway(balance);
  bool is_stuck = false;
  for (Index round = 1;; ++round) {
    is_stuck |= headway.steps_without(minimizer.steps) >
                patience(system, minimizer.max_force, balance.rounding);
    const bool gives_up = is_stuck || minimizer.steps >= options.max_steps;
    if (gives_up || minimizer.max_force <= goal()) {
      auto [positions, longest_move] = minimizer.refresh();
      const bool is_fair = is_stuck && !options.force_tolerance;
      Relaxed minimum{std::move(positions), balance.energy, balance.max_force, longest_move,
                      minimizer.steps};
      if (balance.max_force <= (is_fair ? balance.tolerated_force() : goal())) return minimum;
      // Some published tables end with a kink. That is where their minima lie.
      if (is_fair && system.law.law.style == AnyLaw::Style::embedded &&
          balance.max_force < balance.pair_force) {
        minimum.warning =
            concat("the energy falls no further, but pairs rest on the cutoff, where ",
                   "this potential's force jumps, and leave forces of up to ", balance.max_force);
        return minimum;
      }
    }
    if (gives_up) {
      throw NotConverged(concat("relax: after ", minimizer.steps,
                                " steps the largest force component is ", balance.max_force,
                                ", on ", system.name_row(backend.exec, balance.max_force_row),
                                ", and not ", goal(), "; ",
                                is_stuck ? cause_of_stall(system, balance) : "allow more steps"));
    }
    is_stuck = !minimizer.step();
    if (!is_stuck && round % 64 == 0) minimizer.survey();
    headway.record(minimizer.steps, balance.energy, minimizer.max_force);
  }
}

}  // namespace

Relaxed relax(const Executor& exec, const particles::Frame& frame, const Potential& potential,
              const RelaxOptions& options) {
  require(options.force_tolerance.value_or(0.0) >= 0.0, "relax: the force tolerance is ",
          options.force_tolerance.value_or(0.0), ", but must not be negative");
  require(options.max_steps >= 1, "relax: max_steps is ", options.max_steps,
          ", but must be at least 1");
  const Interactions system(exec, frame, potential, "relax");
  return with_kernels<RelaxKernels>(exec, system.dimension,
                                    [&]<class Kernels>(Kernels, auto backend) {
                                      return minimize<Kernels>(backend, system, options);
                                    });
}

}  // namespace amorpha::glass
