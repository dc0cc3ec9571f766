// L-BFGS (Nocedal, Math. Comp. 35, 773, 1980). Near a minimum the energy's changes drown in its
// rounding, so a step is judged by the slopes at its two ends.

#include <algorithm>
#include <amorpha/glass/relax.hpp>
#include <deque>
#include <ranges>

#include "core/cpu_backend.hpp"
#include "glass/elastic/relax_impl.hpp"

namespace amorpha::glass {

extern template struct RelaxKernels<Cuda, 2>;
extern template struct RelaxKernels<Cuda, 3>;

namespace {

/// The two-loop recursion, on the inner products of the history and not on its vectors.
class CurvatureMemory {
 public:
  /// The vector of the history that the next step takes.
  [[nodiscard]] int free_place() {
    if (order_.size() == wide_panel) order_.pop_front();
    int place = 0;
    while (std::ranges::find(order_, place) != order_.end()) ++place;
    return place;
  }

  /// Row 0 of `products` has the new gradient with each s and y, and row 1 the new y.
  void record(int place, const Dense& products) {
    for (int k = 0; k < wide_panel; ++k) {
      s_g_[k] = products(0, k);
      y_g_[k] = products(0, wide_panel + k);
      s_y_[k][place] = products(1, k);
      y_y_[k][place] = y_y_[place][k] = products(1, wide_panel + k);
    }
    if (s_y_[place][place] > 0.0) {
      order_.push_back(place);
      compliance = s_y_[place][place] / y_y_[place][place];
    } else {  // Downward curvature, along which longer steps are safe.
      order_.clear();
      compliance = std::min(2.0 * compliance, 1e100);
    }
  }

  void forget() { order_.clear(); }

  [[nodiscard]] DirectionWeights weights() const {
    DirectionWeights result{};
    Vector<wide_panel> of_y{};
    for (const int i : std::views::reverse(order_)) {
      of_y[i] = (s_g_[i] - dot(of_y, s_y_[i])) / s_y_[i][i];
    }
    for (const int i : order_) {
      double slope = compliance * (y_g_[i] - dot(of_y, y_y_[i]));
      for (int k = 0; k < wide_panel; ++k) slope -= result[k] * s_y_[k][i];
      result[i] = slope / s_y_[i][i] - of_y[i];
      result[wide_panel + i] = compliance * of_y[i];
    }
    result.back() = -compliance;
    return result;
  }

  double compliance = 0.0;  ///< The inverse curvature outside the history.

 private:
  std::deque<int> order_;  ///< The oldest first.
  Vector<wide_panel> s_g_{}, y_g_{};
  Matrix<wide_panel> s_y_{}, y_y_{};
};

template <class Kernels, class Backend>
class Minimizer {
 public:
  Minimizer(Backend backend, const Interactions& system)
      : backend_(backend),
        exec_(backend.exec),
        system_(system),
        particle_(std::min(
            system.law.shortest,
            std::pow(system.volume / static_cast<double>(system.size), 1.0 / system.dimension))),
        vectors_(exec_, 4, system.size * system.dimension, 1),
        history_(exec_, 2, system.size * system.dimension, wide_panel),
        trial_(exec_, 1, system.size * system.dimension, narrow_panel),
        state_{vectors_.part(0).data, vectors_.part(1).data, vectors_.part(2).data,
               vectors_.part(3).data, history_.all(),        trial_.all()} {
    find(0.0, thinnest_skin * particle_);
    memory_.compliance = 1.0 / std::max(balance().stiffness, 1e-100);
    max_force = Kernels::try_step(backend_, bonds_, found_.data(), state_, 0.0, 0);
    Kernels::accept(backend_, state_, 0.0);
  }

  /// False if no step downhill is long enough to change a position.
  bool step() {
    for (const bool remembers : {true, false}) {
      if (!remembers) memory_.forget();
      const double longest = std::sqrt(Kernels::aim(backend_, state_, memory_.weights()));
      if (search_line(longest)) return true;
    }
    return false;
  }

  /// Bonds are at the accepted positions only after a step that succeeded, or refresh().
  [[nodiscard]] Balance balance() const { return balance_of(exec_, system_, bonds_); }

  /// Gives the accepted positions, and finds the bonds from those very numbers.
  Array<double, 2> refresh() { return find(0.0, skin_); }

  [[nodiscard]] double longest_move() const {
    const PanelStore zeros(exec_, 1, state_.trial.lines, 1);
    Descent from_start = state_;
    from_start.anchor = zeros.all().data;
    return std::sqrt(Kernels::drift(backend_, from_start, 0.0));
  }

  double max_force = 0.0;
  Index steps = 0;

 private:
  /// In particle sizes.
  static constexpr double longest_step = 0.1;
  static constexpr double thinnest_skin = 0.02;
  static constexpr double thickest_skin = 0.4;

  Array<double, 2> find(double length, double skin) {
    Array<double, 2> positions = Kernels::anchor(backend_, system_.frame.positions, state_, length);
    bonds_ = {};
    bonds_ = find_bonds(exec_, system_, positions.view(), skin);
    found_ = to_device(exec_, std::as_const(bonds_.positions).view());
    skin_ = skin;
    return positions;
  }

  /// The skin follows the length of the steps: few searches at first, few idle bonds at the end.
  void cover(double length, double step) {
    recent_step_ = std::max(step, 0.9 * recent_step_);
    const double skin =
        std::clamp(40.0 * recent_step_, thinnest_skin * particle_, thickest_skin * particle_);
    if (4.0 * Kernels::drift(backend_, state_, length) > skin_ * skin_ || 3.0 * skin < skin_) {
      find(length, skin);
    }
  }

  bool search_line(double longest) {
    const int place = memory_.free_place();
    const double shortest = 0x1p-56 * particle_;
    for (double length = std::min(1.0, longest_step * particle_ / longest);
         length * longest > shortest;) {
      cover(length, length * longest);
      const double force =
          Kernels::try_step(backend_, bonds_, found_.data(), state_, length, place);
      ++steps;
      if (!std::isfinite(force)) {
        length /= 4.0;
        continue;
      }
      const Dense products = gram(exec_, state_.trial, state_.history);
      const double end = products(0, place);
      const double start = products(2, place);
      if (!(start < 0.0)) break;
      if (end < -0.9 * start) {  // The trapezoid rule has the energy fall.
        Kernels::accept(backend_, state_, length);
        memory_.record(place, products);
        max_force = force;
        return true;
      }
      length *= std::clamp(start / (start - end), 0.1, 0.5);
    }
    return false;
  }

  Backend backend_;
  const Executor& exec_;
  const Interactions& system_;
  double particle_;  ///< A particle's size.
  PanelStore vectors_, history_, trial_;
  Descent state_;
  Bonds bonds_;
  Array<double, 2> found_;
  double skin_ = 0.0;
  double recent_step_ = 0.0;
  CurvatureMemory memory_;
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

  [[nodiscard]] bool has_stalled(Index step, bool is_near_rounding) const {
    return step > step_ + (is_near_rounding ? 500 : 20'000);
  }

 private:
  double energy_;
  double force_;
  Index step_ = 0;
};

const char* cause_of_stall(const Interactions& system, const Balance& balance) {
  if (balance.max_force < 1e3 * balance.rounding) return "rounding is in the way";
  const AnyLaw& law = system.law.law;
  const bool may_jump = law.style == AnyLaw::Style::table ||
                        (law.style == AnyLaw::Style::inverse_power && law.inverse_power.order == 0);
  return may_jump ? "the force may jump at the cutoff" : "the descent has stalled";
}

template <class Kernels, class Backend>
Relaxed minimize(Backend backend, const Interactions& system, const RelaxOptions& options) {
  Minimizer<Kernels, Backend> minimizer(backend, system);
  Balance balance = minimizer.balance();
  const auto goal = [&] { return options.force_tolerance.value_or(balance.relaxed_force()); };
  Headway headway(balance);
  bool is_stuck = false;
  for (Index round = 1;; ++round) {
    is_stuck |= headway.has_stalled(minimizer.steps, minimizer.max_force < 64.0 * balance.rounding);
    const bool gives_up = is_stuck || minimizer.steps >= options.max_steps;
    if (gives_up || minimizer.max_force <= goal()) {
      Array<double, 2> positions = minimizer.refresh();
      balance = minimizer.balance();
      const bool is_fair = is_stuck && !options.force_tolerance;
      if (balance.max_force <= (is_fair ? balance.tolerated_force() : goal())) {
        return {std::move(positions), balance.energy, balance.max_force, minimizer.longest_move(),
                minimizer.steps};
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
    if (!is_stuck && round % 64 == 0) balance = minimizer.balance();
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
