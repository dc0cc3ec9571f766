#include <amorpha/glass/correlation.hpp>

#include "core/cpu_backend.hpp"
#include "glass/gaps.hpp"
#include "glass/pair_sums.hpp"

namespace amorpha::glass {

namespace {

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

struct PairMoments {
  std::span<const double> field, density;
};

PairMoments take_panel(std::span<const double>& moments) {
  return {take_block(moments, panel_order), take_block(moments, panel_order)};
}

/// Weights at the Chebyshev nodes that have the same moments as the modes.
std::vector<PanelNode> nodes_from_moments(CorrelationSums<const double> sums,
                                          WavenumberPanels panels) {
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
    const double fraction = (level - rings[k].radial) / (rings[k - 1].radial - rings[k].radial);
    return std::lerp(fine(k), fine(k - 1), fraction);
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
  return measure_pair_sums(exec, sample, field, options_, range_);
}

void CorrelationAverage::add(std::span<const double> partial_sums) {
  require(partial_sums.empty() || partial_sums.size() == sums_.size(), correlate_name,
          ": the partial sums are from another average");
  for (std::size_t k = 0; k < partial_sums.size(); ++k) sums_[k] += partial_sums[k];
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
