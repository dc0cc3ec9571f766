#include <amorpha/glass/correlation.hpp>

#include "core/cpu_backend.hpp"
#include "glass/correlation_impl.hpp"
#include "glass/gaps.hpp"
#include "glass/sample.hpp"
#include "glass/share.hpp"
#include "glass/workload.hpp"

namespace amorpha::glass {

extern template struct CorrelationKernels<Cuda>;

namespace {

constexpr std::string_view correlate_name = "correlate";

/// The standard deviations past which a Gaussian is left out, in real and in reciprocal space.
double gaussian_reach(const CorrelationOptions& options) {
  return std::sqrt(2.0 * std::log(20.0 / options.tolerance));
}

double longest_wavevector(const CorrelationOptions& options) {
  return gaussian_reach(options) / options.smoothing;
}

/// The corners of the map lie beyond rmax.
double farthest_point(const CorrelationOptions& options) {
  return (options.map ? std::numbers::sqrt2 : 1.0) * options.rmax;
}

/// On a panel, a wave of frequency r is a polynomial to within 2 (r · width / 4)ⁿ / n!.
Panels panels_for(const CorrelationOptions& options, double range) {
  constexpr double order = panel_order;
  const double widest = 4.0 *
                        std::pow(options.tolerance / 20.0 * std::tgamma(order + 1.0), 1.0 / order) /
                        std::min(options.rmax, range);
  const double count = std::ceil(longest_wavevector(options) / widest);
  return {static_cast<Index>(count), longest_wavevector(options) / count};
}

/// The blocks of a frame's share, or of their total.
template <class Number>
struct CorrelationSums {
  Number& at_zero;                           ///< The density's power at q = 0.
  std::span<Number> moments, plane_moments;  ///< As CorrelationKernels::moments gives them.
  std::span<Number> field_map, density_map;  ///< The pair sums at each pixel.
};

struct CorrelationLayout {
  Panels panels;
  Pixels pixels;
  std::size_t moments, map_points;

  CorrelationLayout(const CorrelationOptions& options, double range)
      : panels(panels_for(options, range)),
        pixels{options.plane, options.pixels, options.rmax / options.pixels},
        moments(2 * panel_order * panels.count),
        map_points(options.map ? pixels.side() * pixels.side() : 0) {}

  [[nodiscard]] std::size_t size() const { return 1 + 2 * moments + 2 * map_points; }

  template <class Number>
  [[nodiscard]] CorrelationSums<Number> blocks(std::span<Number> all) const {
    return {take_block(all, 1)[0], take_block(all, moments), take_block(all, moments),
            take_block(all, map_points), take_block(all, map_points)};
  }
};

void choose_lengths(const Executor& exec, const Sample& sample, CorrelationOptions& options) {
  MovedFrame whole(sample.frame(), sample.selected());
  whole.gather(exec);
  const Sample gathered(exec, whole.frame(), {.selected = sample.selected()}, correlate_name);
  const SampleScales scales = sample.totals().count > 0 ? gathered.scales(exec) : SampleScales{};
  require(scales.spacing > 0.0, correlate_name, ": the first frame has no two particles apart to ",
          "take the defaults from; give both rmax and the smoothing");
  if (options.rmax == 0.0) options.rmax = 0.5 * scales.width;
  if (options.smoothing == 0.0) options.smoothing = 0.5 * scales.spacing;
}

void check_correlation_options(const CorrelationOptions& options) {
  check_mode_options(correlate_name, {1.0, options.tolerance});
  for (const auto& [name, length] :
       {std::pair("rmax", options.rmax), std::pair("the smoothing", options.smoothing)}) {
    require(length == 0.0 || (length > 1e-60 && length < 1e60), correlate_name, ": ", name, " is ",
            length, ", but must be 1e-60 to 1e60");
  }
  require(options.bins >= 0 && options.bins <= max_bins, correlate_name, ": bins is ", options.bins,
          ", but must be 1 to ", max_bins);
  require(options.pixels >= 0 && options.pixels <= max_pixels, correlate_name, ": pixels is ",
          options.pixels, ", but must be 1 to ", max_pixels);
}

/// The particles in as small a periodic cell as keeps their pairs up to the distance `range`.
MovedFrame packed_frame(const Executor& exec, const Sample& sample,
                        const CorrelationOptions& options, double range) {
  const double gap = range + gaussian_reach(options) * options.smoothing;
  MovedFrame packed({.positions = sample.frame().positions, .cell = sample.fitted_cell(gap)},
                    sample.selected());
  packed.close_gaps(exec, gap);
  return packed;
}

Workload correlation_workload(const MovedFrame& packed, const Sample& sample,
                              const CorrelationOptions& options) {
  constexpr double powers = 2.0 * sizeof(double);
  return {packed.frame().cell,
          sample.totals().count,
          {longest_wavevector(options), options.tolerance},
          {.per_point = options.map ? 24.0 : 16.0,
           .beside_grid = powers,
           .after_grid = powers + binning_bytes}};
}

/// Names rmax only if it helps, which it does not where the particles fill the cell.
std::string correlation_advice(const Executor& exec, const Sample& sample,
                               const CorrelationOptions& options, double range, double budget) {
  const auto bytes_with = [&](double smoothing, double rmax) {
    CorrelationOptions trial = options;
    trial.smoothing = smoothing;
    trial.rmax = rmax;
    const MovedFrame packed =
        packed_frame(exec, sample, trial, std::min(range, farthest_point(trial)));
    return correlation_workload(packed, sample, trial).bytes(exec);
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
                rmax.empty() ? "" : concat(", or lower rmax from ", options.rmax, " to ", rmax),
                ", or leave out any vapour");
}

template <class Backend>
std::vector<double> correlation_sums(Backend backend, const Sample& sample, Weights field,
                                     const CorrelationOptions& options, double range) {
  using Kernels = CorrelationKernels<Backend>;
  const Executor& exec = backend.exec;
  const auto count = static_cast<double>(sample.totals().count);
  field.offset = sample.totals().sum / count;
  const MovedFrame packed = packed_frame(exec, sample, options, range);
  const Workload workload = correlation_workload(packed, sample, options);
  const Advice advice = [&](double budget) {
    return correlation_advice(exec, sample, options, range, budget);
  };
  const CorrelationLayout layout(options, range);
  std::vector<double> share(layout.size());
  with_spectrum(exec, correlate_name, workload, advice, [&](const Spectrum& spectrum) {
    const auto power_of = [&](const Weights& weights) {
      return Kernels::smoothed_power(backend, spectrum,
                                     spectrum.amplitudes(packed.frame().positions, weights).view(),
                                     options.smoothing);
    };
    const Array<double, 1> of_field = power_of(field);
    const Array<double, 1> of_density = power_of({.selected = field.selected});

    const CorrelationSums<double> sums = layout.blocks<double>(share);
    sums.at_zero = count * count / spectrum.mesh().volume;
    for (const bool in_plane : {false, true}) {
      std::ranges::copy(Kernels::moments(backend, spectrum, of_field.view(), of_density.view(),
                                         layout.panels, options.plane, in_plane),
                        (in_plane ? sums.plane_moments : sums.moments).begin());
    }
    if (!options.map) return;
    const auto sum_map = [&](const Array<double, 1>& power, double at_zero, std::span<double> to) {
      const Array<double, 1> map =
          to_host(backend.exec, spectrum.cosine_sums(power.view(), at_zero, layout.pixels));
      std::copy_n(map.data(), map.size(), to.begin());
    };
    sum_map(of_field, 0.0, sums.field_map);
    sum_map(of_density, sums.at_zero, sums.density_map);
  });
  return share;
}

struct PairMoments {
  std::span<const double> field, density;
};

PairMoments take_panel(std::span<const double>& moments) {
  return {take_block(moments, panel_order), take_block(moments, panel_order)};
}

/// Weights at the Chebyshev nodes that have the same moments as the modes.
std::vector<PanelNode> nodes_from_moments(CorrelationSums<const double> sums, Panels panels) {
  constexpr Index order = panel_order;
  std::vector<PanelNode> nodes;
  for (Index panel = 0; panel < panels.count; ++panel) {
    const PairMoments all = take_panel(sums.moments);
    const PairMoments in_plane = take_panel(sums.plane_moments);
    for (Index i = 0; i < order; ++i) {
      const double angle = std::numbers::pi * (static_cast<double>(i) + 0.5) / order;
      const double q = (static_cast<double>(panel) + 0.5 + 0.5 * std::cos(angle)) * panels.width;
      PanelNode& node = nodes.emplace_back(PanelNode{q, {}, {}});
      for (Index m = 0; m < order; ++m) {
        const double weight =
            (m == 0 ? 1.0 : 2.0) / order * std::cos(static_cast<double>(m) * angle);
        node.all.field += weight * all.field[m];
        node.all.density += weight * all.density[m];
        node.in_plane.field += weight * in_plane.field[m];
        node.in_plane.density += weight * in_plane.density[m];
      }
    }
  }
  return nodes;
}

/// The correlation on circles or spheres of any radius.
class RingMeans {
 public:
  struct Ring {
    double radial, cos4;
  };

  RingMeans(const Executor& exec, const std::vector<PanelNode>& nodes, double at_zero,
            int dimension, double tolerance, double range)
      : exec_(exec),
        nodes_(uploaded(exec, nodes)),
        at_zero_(at_zero),
        dimension_(dimension),
        range_(range) {
    double pairs = at_zero;
    for (const PanelNode& node : nodes) pairs += node.all.density;
    fewest_pairs_ = std::min(100.0 * tolerance, 0.1) * pairs;
  }

  /// It is unknown where the sum over pairs is little more than its error.
  [[nodiscard]] double mean(double r, PairPowers sums) const {
    const bool is_known = r <= range_ * (1.0 + 1e-12) && sums.density > fewest_pairs_;
    return is_known ? sums.field / sums.density : std::numeric_limits<double>::quiet_NaN();
  }

  [[nodiscard]] std::vector<Ring> at(Radii radii) const {
    const std::vector<double> sums = dispatch(exec_, [&]<class Backend>(Backend backend) {
      return CorrelationKernels<Backend>::ring_sums(backend, nodes_.view(), radii, dimension_);
    });
    std::span<const double> rest = sums;
    const auto next_mean = [&](double r) {
      const std::span<const double> pair = take_block(rest, 2);
      return mean(r, {.field = pair[0], .density = pair[1] + at_zero_});
    };
    std::vector<Ring> rings(radii.count);
    for (Index k = 0; k < radii.count; ++k) rings[k] = {next_mean(radii(k)), next_mean(radii(k))};
    return rings;
  }

 private:
  const Executor& exec_;
  Array<PanelNode, 1> nodes_;
  double at_zero_;
  int dimension_;
  double range_;
  double fewest_pairs_;
};

/// Where the radial mean first falls to `level`. Nothing in it is narrower than the smoothing, so
/// steps of a quarter of that find the place; the step that holds it is then cut up in turn.
double decay_length(const RingMeans& means, double level, double smoothing, double rmax) {
  constexpr Index steps = 64;
  const auto first_below = [&](const std::vector<RingMeans::Ring>& rings) {
    const auto is_below = [&](const RingMeans::Ring& ring) { return ring.radial <= level; };
    return std::find_if(rings.begin() + 1, rings.end(), is_below) - rings.begin();
  };
  const double stretch = steps * 0.25 * smoothing;
  for (Index pass = 0; static_cast<double>(pass) * stretch < rmax; ++pass) {
    const double start = static_cast<double>(pass) * stretch;
    const Radii coarse{steps + 1, start, std::min(stretch, rmax - start) / steps};
    const Index past = first_below(means.at(coarse));
    if (past > steps) continue;
    const Radii fine{steps + 1, coarse(past - 1), coarse.step / steps};
    const std::vector<RingMeans::Ring> rings = means.at(fine);
    const Index k = std::min(first_below(rings), steps);
    const double share = (level - rings[k].radial) / (rings[k - 1].radial - rings[k].radial);
    return std::lerp(fine(k), fine(k - 1), share);
  }
  return std::numeric_limits<double>::quiet_NaN();
}

std::string length_warning(double length, double smoothing) {
  if (!(length < least_length_over_smoothing * smoothing)) return {};
  return concat("the correlation length is only ", std::round(100.0 * length / smoothing) / 100.0,
                " times the smoothing, and uncorrelated values give about 1.45; it shows the ",
                "smoothing more than the field");
}

}  // namespace

CorrelationAverage::CorrelationAverage(const Executor& exec, const particles::Frame& first,
                                       View<const bool, 1> selected,
                                       const CorrelationOptions& options)
    : options_(options), dimension_(first.cell.dimension) {
  check_correlation_options(options);
  check_dimension(correlate_name, first.cell);
  check_plane(correlate_name, options.plane, dimension_);
  const Sample whole(exec, first, {}, correlate_name);
  if (options.rmax == 0.0 || options.smoothing == 0.0) {
    const Sample chosen(exec, first, {.selected = selected}, correlate_name);
    choose_lengths(exec, chosen.totals().count > 1 ? chosen : whole, options_);
  }
  const double steps = options_.rmax / options_.smoothing;
  require(steps <= max_range_over_smoothing, correlate_name, ": rmax is ", steps,
          " times the smoothing, but the limit is ", max_range_over_smoothing);
  if (options.bins == 0) options_.bins = static_cast<int>(std::min(std::ceil(2.0 * steps), 1000.0));
  if (options.pixels == 0) options_.pixels = static_cast<int>(std::min(std::ceil(steps), 100.0));
  // Past the sample's diagonal there is nothing to pad for.
  range_ = farthest_point(options_);
  if (whole.totals().count > 0) {
    range_ = std::min(range_, whole.diagonal() + gaussian_reach(options_) * options_.smoothing);
  }
  sums_.resize(CorrelationLayout(options_, range_).size());
}

std::vector<double> CorrelationAverage::measure(const Executor& exec, const particles::Frame& frame,
                                                View<const double, 1> values,
                                                View<const bool, 1> selected) const {
  require(frame.cell.dimension == dimension_, correlate_name, ": the frame has ",
          frame.cell.dimension, " dimensions, but the first had ", dimension_);
  require(values.size() == frame.positions.size(), correlate_name, ": there are ",
          frame.positions.size(), " particles, but ", values.size(), " values");
  const Weights field{.values = values, .selected = selected};
  const Sample sample(exec, frame, field, correlate_name);
  if (sample.totals().values.high <= sample.totals().values.low) return {};
  return dispatch(exec, [&](auto backend) {
    return correlation_sums(backend, sample, field, options_, range_);
  });
}

void CorrelationAverage::add(std::span<const double> share) {
  require(share.empty() || share.size() == sums_.size(), correlate_name,
          ": the share is from another average");
  for (std::size_t k = 0; k < share.size(); ++k) sums_[k] += share[k];
}

Correlation CorrelationAverage::result(const Executor& exec) const {
  const CorrelationLayout layout(options_, range_);
  const CorrelationSums<const double> sums = layout.blocks<const double>(sums_);
  require(sums.at_zero > 0.0, correlate_name, ": in each frame, the field is the same for all ",
          "particles or no particle is selected, so there is no correlation");
  const RingMeans means(exec, nodes_from_moments(sums, layout.panels), sums.at_zero, dimension_,
                        options_.tolerance, range_);
  const Radii radii{options_.bins + 1, 0.0, options_.rmax / options_.bins};
  const std::vector<RingMeans::Ring> rings = means.at(radii);
  require(rings[0].radial > 0.0, correlate_name,
          ": nothing of the field is left at a smoothing of ", options_.smoothing,
          "; make it much less than the cell's width, or scale up values ", "below 1e-150");

  const Executor host = exec.host();
  const Index side = options_.map ? layout.pixels.side() : 0;
  Correlation result{Array<double, 1>(host, {radii.count}), Array<double, 1>(host, {radii.count}),
                     Array<double, 1>(host, {radii.count}), Array<double, 1>(host, {side}),
                     Array<double, 2>(host, {side, side})};
  for (Index k = 0; k < radii.count; ++k) {
    result.r(k) = radii(k);
    result.radial(k) = rings[k].radial;
    result.cos4(k) = rings[k].cos4;
  }
  for (Index i = 0; i < side; ++i) {
    result.axis(i) = static_cast<double>(i - layout.pixels.half) * layout.pixels.step;
  }
  for (Index k = 0; k < side * side; ++k) {
    const double r = std::hypot(result.axis(k / side), result.axis(k % side));
    result.map.data()[k] = means.mean(r, {sums.field_map[k], sums.density_map[k]});
  }
  result.length = decay_length(means, rings[0].radial / std::numbers::e, options_.smoothing,
                               std::min(options_.rmax, range_));
  result.warning = length_warning(result.length, options_.smoothing);
  return result;
}

Correlation correlate(const Executor& exec, const particles::Frame& frame,
                      View<const double, 1> values, View<const bool, 1> selected,
                      const CorrelationOptions& options) {
  CorrelationAverage average(exec, frame, selected, options);
  average.add(average.measure(exec, frame, values, selected));
  return average.result(exec);
}

}  // namespace amorpha::glass
