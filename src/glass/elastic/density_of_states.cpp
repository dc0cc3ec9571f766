// The kernel polynomial method. With ω = ω₁ sin(θ/2) for a bound ω₁, the Chebyshev moments of
// 1 − 2 M⁻¹ H/ω₁² are the cosine series of the modes' density in θ. Low frequencies are thus
// resolved as finely as those in the middle.

#include <algorithm>
#include <numbers>

#include "glass/elastic/block_cg.hpp"
#include "glass/elastic/fields.hpp"
#include "glass/elastic/recurrence_impl.hpp"
#include "glass/elastic/wide_backend.hpp"

namespace amorpha::glass {

extern template struct RecurrenceKernels<Cuda>;
extern template struct ProbeKernels<Cuda>;

namespace {

ByLane in_all_lanes(double value) {
  ByLane lanes;
  lanes.fill(value);
  return lanes;
}

/// Holds the last two vectors of a recurrence, in each lane of a panel.
class Recurrence {
 public:
  struct Products {
    ByLane overlap;  ///< Of the two vectors.
    ByLane square;   ///< Of the newer.
  };

  Recurrence(const Solid& solid, const FreeMotions& motions, View<const double, 1> masses)
      : solid_(solid),
        motions_(motions),
        translations_(solid, masses),
        weights_(root_masses(solid, masses)),
        store_(solid.exec, 3, solid.lines(), wide_panel),
        product_(store_.part(0)),
        current_(store_.part(1)),
        other_(store_.part(2)) {}

  /// From probe vectors without their rigid motions. Gives their squared lengths.
  ByLane start(Index first, Probes probes) {
    dispatch(solid_.exec, [&]<class Backend>(Backend backend) {
      ProbeKernels<Backend>::write(backend, solid_.dimension(), weights_.data(), first, probes,
                                   current_);
    });
    translations_.remove_from(current_);
    motions_.remove_from(current_);
    weigh(solid_, weights_, true, current_, current_);
    copy(solid_.exec, current_, other_);
    copy(solid_.exec, current_, product_);
    return update({}, {}, in_all_lanes(1.0)).square;
  }

  /// The older vector becomes of_product · M⁻¹ H current + of_current · current + of_other ·
  /// itself.
  Products update(const ByLane& of_product, const ByLane& of_current, const ByLane& of_other) {
    if (of_product != ByLane{}) apply(solid_.exec, solid_.springs, current_, product_);
    Array<double, 2> partial;
    dispatch_packs(solid_.exec, wide_panel, [&]<class Backend>(Backend backend) {
      partial = RecurrenceKernels<Backend>::step(
          backend, solid_.dimension(), weights_.data(),
          {product_, current_, other_, of_product, of_current, of_other});
    });
    const std::vector<double> sums = column_sums(solid_.exec, std::move(partial));
    Products found{};
    std::copy_n(sums.begin(), wide_panel, found.overlap.begin());
    std::copy_n(sums.begin() + wide_panel, wide_panel, found.square.begin());
    return found;
  }

  /// Makes that the current vector.
  void advance() { std::swap(current_, other_); }

 private:
  const Solid& solid_;
  const FreeMotions& motions_;
  Translations translations_;
  Array<double, 1> weights_;
  PanelStore store_;
  Panels product_, current_, other_;
};

/// From below, by Lanczos's method in each lane.
double largest_eigenvalue(Recurrence& recurrence) {
  constexpr Index steps = 24;
  std::vector tridiagonals(wide_panel, Dense(steps, steps));
  ByLane squares = recurrence.start(0, {});
  ByLane inverses{};  // Of the current vectors' lengths.
  for (Index step = 0; step < steps; ++step) {
    ByLane of_other{};
    ByLane of_current{};
    for (int lane = 0; lane < wide_panel; ++lane) {
      const double length = std::sqrt(squares[lane]);
      of_other[lane] = -length * inverses[lane];
      inverses[lane] = length > 0.0 ? 1.0 / length : 0.0;
      if (step > 0)
        tridiagonals[lane](step, step - 1) = tridiagonals[lane](step - 1, step) = length;
    }
    const ByLane overlaps = recurrence.update(inverses, {}, of_other).overlap;
    for (int lane = 0; lane < wide_panel; ++lane) {
      tridiagonals[lane](step, step) = overlaps[lane] * inverses[lane];
      of_current[lane] = -tridiagonals[lane](step, step) * inverses[lane];
    }
    squares = recurrence.update({}, of_current, in_all_lanes(1.0)).square;
    recurrence.advance();
  }
  double largest = 0.0;
  for (const Dense& matrix : tridiagonals)
    largest = std::max(largest, eigensystem(matrix).values.back());
  return largest;
}

/// Adds vᵀ Tₙ v for the vectors that have just been started, two moments for each product. False if
/// they grow, as they do outside 0 ≤ λ ≤ `bound`.
bool add_moments(Recurrence& recurrence, const ByLane& zeroth, double bound,
                 std::vector<ByLane>& moments) {
  moments[0] = moments[0] + zeroth;
  ByLane first{};
  for (std::size_t n = 1; n < moments.size(); n += 2) {
    const double twice = n == 1 ? 1.0 : 2.0;
    const auto [overlap, square] = recurrence.update(
        in_all_lanes(-2.0 * twice / bound), in_all_lanes(twice), in_all_lanes(1.0 - twice));
    recurrence.advance();
    if (!(dot(square - 1.001 * zeroth, in_all_lanes(1.0)) < 1e-9)) return false;
    if (n == 1) first = overlap;
    moments[n] = moments[n] + (2.0 * overlap - first);
    if (n + 1 < moments.size()) moments[n + 1] = moments[n + 1] + (2.0 * square - zeroth);
  }
  return true;
}

/// Turns moments into the coefficients of sin nθ in the number of modes below θ; the first is that
/// of θ itself. Jackson's factors keep the density positive.
void damp_and_integrate(std::vector<ByLane>& moments) {
  const auto span = static_cast<double>(moments.size() + 1);
  const double angle = std::numbers::pi / span;
  for (std::size_t k = 0; k < moments.size(); ++k) {
    const auto n = static_cast<double>(k);
    const double damping =
        ((span - n) * std::cos(n * angle) + std::sin(n * angle) / std::tan(angle)) / span;
    moments[k] = (k == 0 ? 1.0 : 2.0 * damping / n) / std::numbers::pi * moments[k];
  }
}

/// The modes below a share of the bound on the frequency.
ByLane count_below(const std::vector<ByLane>& series, double share) {
  if (share >= 1.0) return std::numbers::pi * series[0];
  const double theta = 2.0 * std::asin(share);
  const double turn_cosine = std::cos(theta);
  const double turn_sine = std::sin(theta);
  ByLane count = theta * series[0];
  double cosine = 1.0;
  double sine = 0.0;
  for (std::size_t n = 1; n < series.size(); ++n) {
    const double before = std::exchange(cosine, cosine * turn_cosine - sine * turn_sine);
    sine = sine * turn_cosine + before * turn_sine;
    count = count + sine * series[n];
  }
  return count;
}

/// The lanes are independent samples, whose scatter gives the error.
void fill_bins(const std::vector<ByLane>& series, const SpectrumOptions& options, int dimension,
               bool is_exact, DensityOfStates& result) {
  const ByLane ones = in_all_lanes(1.0);
  const ByLane totals = count_below(series, 1.0);
  const double width =
      options.max_frequency.value_or(result.highest_frequency) / static_cast<double>(options.bins);
  const double scale = 1.0 / (dot(totals, ones) * width);
  ByLane below{};
  for (Index bin = 0; bin < options.bins; ++bin) {
    const double top = static_cast<double>(bin + 1) * width;
    const ByLane before = std::exchange(below, count_below(series, top / result.highest_frequency));
    const ByLane within = below - before;
    const double density = std::max(dot(within, ones) * scale, 0.0);
    const ByLane scatter = within - density * width * totals;
    const double omega = top - 0.5 * width;
    result.omega.push_back(omega);
    result.dos.push_back(density);
    result.error.push_back(
        is_exact ? 0.0 : norm(scatter) * std::sqrt(wide_panel / (wide_panel - 1.0)) * scale);
    result.reduced.push_back(density / (dimension == 2 ? omega : omega * omega));
  }
}

void check_spectrum(const SpectrumOptions& options, std::string_view operation) {
  const auto require_within = [&](Index value, Index least, Index most, const char* name) {
    require(value >= least && value <= most, operation, ": ", name, " is ", value, ", but must be ",
            least, " to ", most);
  };
  require_within(options.moments, 2, max_moments, "moments");
  require_within(options.vectors, 1, max_probe_vectors, "vectors");
  require_within(options.bins, 1, max_frequency_bins, "bins");
  const double top = options.max_frequency.value_or(1.0);
  require(top > 0.0 && std::isfinite(top), operation, ": max_frequency is ", top,
          ", but must be positive and finite");
}

}  // namespace

DensityOfStates density_of_states(const Executor& exec, const particles::Frame& frame,
                                  const Potential& potential, const SpectrumOptions& spectrum,
                                  View<const double, 1> masses, const ElasticOptions& options) {
  return HarmonicSolid(exec, frame, potential, options, "density_of_states")
      .density_of_states(spectrum, masses);
}

DensityOfStates HarmonicSolid::density_of_states(const SpectrumOptions& spectrum,
                                                 View<const double, 1> masses) {
  const Solid& solid = *solid_;
  const std::string& operation = solid.system.operation;
  check_spectrum(spectrum, operation);
  Array<double, 1> own_masses;
  masses = masses_of(solid, masses, own_masses);
  const FreeMotions motions(solid, masses);
  DensityOfStates result;
  result.n_modes = solid.dimension() * solid.backbone - motions.count();
  Recurrence recurrence(solid, motions, masses);
  double bound = largest_eigenvalue(recurrence);
  require(result.n_modes > 0 && bound > 0.0, operation,
          ": nothing vibrates, as no particle is held by others");
  // The moments would hardly show a slightly negative eigenvalue.
  if (!solid.strained) require_stable(solid);

  const bool is_exact = spectrum.vectors >= solid.lines();
  for (const double margin : {1.02, 1.1, 1.5}) {
    bound *= margin;
    std::vector<ByLane> moments(static_cast<std::size_t>(spectrum.moments));
    bool is_bounded = true;
    for (Index first = 0; is_bounded && first < std::min(spectrum.vectors, solid.lines());
         first += wide_panel) {
      is_bounded = add_moments(recurrence, recurrence.start(first, {is_exact, spectrum.seed}),
                               bound, moments);
    }
    if (!is_bounded) continue;
    result.highest_frequency = std::sqrt(bound);
    damp_and_integrate(moments);
    fill_bins(moments, spectrum, solid.dimension(), is_exact, result);
    return result;
  }
  throw Unstable(concat(operation, ": the configuration is unstable: the energy has a negative ",
                        "curvature in some direction, which ", spectrum.moments,
                        " moments resolve; minimise it to a smaller force"));
}

}  // namespace amorpha::glass
