// The pair sums have the Fourier coefficients Σᵢⱼ fᵢ fⱼ exp(−i q·rᵢⱼ) / V in any periodic cell that
// keeps the pairs within range. For particles on a grid that is |f(q)|² / V. For a list of pairs it
// is the transform of their separations, in a cell of twice the range. Both kinds add up.

#include "glass/pair_sums.hpp"

#include "core/cpu_backend.hpp"
#include "glass/gaps.hpp"
#include "glass/vapour.hpp"
#include "glass/workload.hpp"

namespace amorpha::glass {
namespace {

/// Options, with the distance up to which the sums must be valid.
struct Resolution {
  CorrelationOptions options;
  double range;

  /// Pairs farther apart add nothing.
  [[nodiscard]] double gap() const { return range + gaussian_reach(options) * options.smoothing; }

  [[nodiscard]] Workload workload(const particles::Cell& cell, Index items) const {
    constexpr double powers = 2.0 * sizeof(double);
    return {cell,
            items,
            {longest_wavevector(options), options.tolerance},
            {.per_point = options.map ? 24.0 : 16.0,
             .beside_grid = powers,
             .after_grid = powers + binning_bytes}};
  }
};

/// Particles on a grid, in as small a periodic cell as keeps their pairs.
struct GridPart {
  GridPart(const Executor& exec, const Sample& sample, const Resolution& resolution)
      : packed(
            {.positions = sample.frame().positions, .cell = sample.fitted_cell(resolution.gap())},
            sample.selected()) {
    packed.close_gaps(exec, resolution.gap());
    workload = resolution.workload(packed.frame().cell, sample.totals().count);
  }

  MovedFrame packed;
  Workload workload;
};

Workload workload_of_pairs(const Resolution& resolution, int dimension, Index pairs) {
  particles::Cell cell{.dimension = dimension};
  for (int a = 0; a < dimension; ++a) cell.vectors[a][a] = 2.0 * resolution.gap();
  Workload workload = resolution.workload(cell, pairs);
  workload.rates.per_particle = sizeof(double) * (dimension + 2.0);
  return workload;
}

/// How a frame's sums are found. All particles go on one grid, unless listing the pairs of a vapour
/// halves the work. The choice does not depend on the machine. It borrows the sample.
class PairSumPlan {
 public:
  PairSumPlan(const Executor& exec, const Sample& sample, const Resolution& resolution)
      : grid(std::in_place, exec, sample, resolution) {
    const Workload& whole = grid->workload;
    const int dimension = whole.cell.dimension;
    const auto count = static_cast<double>(sample.totals().count);
    const double spacing = 2.0 * resolution.options.smoothing;
    const double half_cost = 0.5 * whole.cost();
    const auto cost_of_pairs = [&](double listed) {
      if (listed > particles::max_particles) return std::numeric_limits<double>::infinity();
      return workload_of_pairs(resolution, dimension, static_cast<Index>(listed)).cost();
    };
    const bool is_mostly_empty = whole.volume() > 8.0 * count * std::pow(spacing, dimension);
    if (!is_mostly_empty || cost_of_pairs(0.0) > half_cost) return;

    // Even counting the pairs can take long, so their number is first estimated.
    phases_ = find_vapour(exec, grid->packed.frame(), sample.selected(), spacing);
    const double ball = (dimension + 1.0) * std::pow(resolution.gap(), dimension);
    const double expected = static_cast<double>(phases_.vapour) * count * ball / whole.volume();
    if (phases_.vapour == 0 || cost_of_pairs(expected) > half_cost) return;

    VapourPairs found(exec, grid->packed.frame(), sample.selected(), phases_, resolution.gap());
    std::optional<GridPart> condensed;
    if (phases_.vapour < sample.totals().count) {
      const Sample rest(exec, sample.frame(), {.selected = found.is_condensed}, correlate_name);
      condensed.emplace(exec, rest, resolution);
    }
    const double cost = cost_of_pairs(static_cast<double>(found.count)) +
                        (condensed ? condensed->workload.cost() : 0.0);
    if (cost > half_cost) return;
    grid = std::move(condensed);
    of_pairs = workload_of_pairs(resolution, dimension, found.count);
    pairs = std::move(found);
  }

  [[nodiscard]] double bytes(const Executor& exec) const {
    return std::max(grid ? grid->workload.bytes(exec) : 0.0, pairs ? of_pairs.bytes(exec) : 0.0);
  }

  std::optional<GridPart> grid;
  std::optional<VapourPairs> pairs;
  Workload of_pairs;

 private:
  Phases phases_;
};

/// Names rmax only if it helps, which it does not where the particles fill the cell.
std::string correlation_advice(const Executor& exec, const Sample& sample,
                               const Resolution& resolution, double budget) {
  const CorrelationOptions& options = resolution.options;
  const auto bytes_with = [&](double smoothing, double rmax) {
    Resolution trial = resolution;
    trial.options.smoothing = smoothing;
    trial.options.rmax = rmax;
    trial.range = std::min(trial.range, farthest_point(trial.options));
    return PairSumPlan(exec, sample, trial).bytes(exec);
  };
  const std::string smoothing =
      first_that_fits(options.smoothing, 1e6 * options.smoothing, budget,
                      [&](double value) { return bytes_with(value, options.rmax); });
  const std::string rmax =
      first_that_fits(options.rmax, std::min(options.rmax, 4.0 * options.smoothing), budget,
                      [&](double value) { return bytes_with(options.smoothing, value); });
  std::string spans = concat(sample.extent(0));
  for (int a = 1; a < sample.frame().cell.dimension; ++a) spans += concat(" by ", sample.extent(a));
  return concat("the particles span ", spans, " and the smoothing is ", options.smoothing,
                "; raise it", smoothing.empty() ? "" : " to " + smoothing,
                rmax.empty() ? "" : concat(", or lower rmax from ", options.rmax, " to ", rmax));
}

/// Particles or separations, with their weights.
struct PairSource {
  particles::Positions points;
  Weights field, density;
  PairPowers totals;  ///< Over all pairs, which is the coefficient at q = 0 but for the volume.
  bool are_separations;
};

void add_to_block(std::span<double> block, const double* terms) {
  for (std::size_t k = 0; k < block.size(); ++k) block[k] += terms[k];
}

template <class Backend>
void add_source(Backend backend, const Spectrum& spectrum, const PairSource& source,
                const Resolution& resolution, std::span<double> partial_sums) {
  using Kernels = CorrelationKernels<Backend>;
  const CorrelationOptions& options = resolution.options;
  const CorrelationLayout layout(options, resolution.range);
  const CorrelationSums<double> sums = layout.blocks(partial_sums);
  const auto power_of = [&](const Weights& weights) {
    return Kernels::smoothed_power(backend, spectrum,
                                   spectrum.amplitudes(source.points, weights).view(),
                                   options.smoothing, source.are_separations);
  };
  const Array<double, 1> of_field = power_of(source.field);
  const Array<double, 1> of_density = power_of(source.density);
  const double volume = spectrum.mesh().volume;
  const PairPowers at_zero{source.totals.field / volume, source.totals.density / volume};

  sums.at_zero += at_zero.density;
  // q = 0 is the first panel's lower end, where Tₘ is (−1)ᵐ.
  for (std::size_t m = 0; m < panel_order; ++m) {
    sums.moments[m] += m % 2 == 0 ? at_zero.field : -at_zero.field;
  }
  for (const bool in_plane : {false, true}) {
    const std::vector<double> moments =
        Kernels::moments(backend, spectrum, of_field.view(), of_density.view(), layout.panels,
                         options.plane, in_plane);
    add_to_block(in_plane ? sums.plane_moments : sums.moments, moments.data());
  }
  if (!options.map) return;
  const auto add_map = [&](const Array<double, 1>& power, double constant, std::span<double> to) {
    add_to_block(
        to,
        to_host(backend.exec, spectrum.cosine_sums(power.view(), constant, layout.pixels)).data());
  };
  add_map(of_field, at_zero.field, sums.field_map);
  add_map(of_density, at_zero.density, sums.density_map);
}

}  // namespace

std::vector<double> measure_pair_sums(const Executor& exec, const Sample& sample, Weights field,
                                      const CorrelationOptions& options, double range) {
  const Resolution resolution{options, range};
  field.offset = sample.totals().sum / static_cast<double>(sample.totals().count);
  const PairSumPlan plan(exec, sample, resolution);
  const Advice advice = [&](double budget) {
    return correlation_advice(exec, sample, resolution, budget);
  };
  std::vector<double> partial_sums(CorrelationLayout(options, range).size());
  const auto add = [&](const Spectrum& spectrum, const PairSource& source) {
    dispatch(exec, [&](auto backend) {
      add_source(backend, spectrum, source, resolution, partial_sums);
    });
  };
  if (plan.grid) {
    Weights on_grid = field;
    double sum = 0.0;  // Of δf, which cancels only over all particles.
    if (plan.pairs) {
      on_grid.selected = plan.pairs->is_condensed;
      sum = Sample(exec, sample.frame(), on_grid, correlate_name).totals().sum;
    }
    const auto count = static_cast<double>(plan.grid->workload.particles);
    const PairSource source{plan.grid->packed.frame().positions,
                            on_grid,
                            {.selected = on_grid.selected},
                            {sum * sum, count * count},
                            false};
    with_spectrum(exec, correlate_name, plan.grid->workload, advice,
                  [&](const Spectrum& spectrum) { add(spectrum, source); });
  }
  if (plan.pairs) {
    with_spectrum(exec, correlate_name, plan.of_pairs, advice, [&](const Spectrum& spectrum) {
      const PairList list = plan.pairs->list(exec, field);
      add(spectrum, {list.separations.view(),
                     {.values = list.products.view()},
                     {.values = list.orders.view()},
                     {list.total_products, list.total_orders},
                     true});
    });
  }
  return partial_sums;
}

}  // namespace amorpha::glass
