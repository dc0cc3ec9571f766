// The sums are: the density's power at q = 0; the moments by |q|; the moments in the plane; and
// for a map, the pair sums of the field and of the density at each pixel.

#include <amorpha/glass/correlation.hpp>

#include "core/cpu_backend.hpp"
#include "core/small_factorizations.hpp"
#include "glass/correlation_impl.hpp"
#include "particles/lattice.hpp"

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

/// On a panel, a wave of frequency r is a polynomial to within 2 (r · width / 4)ⁿ / n!.
Panels panels_for(const CorrelationOptions& options) {
  constexpr double order = panel_order;
  const double widest = 4.0 *
                        std::pow(options.tolerance / 20.0 * std::tgamma(order + 1.0), 1.0 / order) /
                        options.rmax;
  const double count = std::ceil(longest_wavevector(options) / widest);
  return {static_cast<Index>(count), longest_wavevector(options) / count};
}

Pixels map_pixels(const CorrelationOptions& options) {
  return {options.plane, options.pixels, options.rmax / options.pixels};
}

/// The selected particles of a frame, and the cell that they fill.
struct Sample {
  SampleTotals totals;
  particles::CellMatrix vectors;  ///< Short ones for periodic axes, and unit normals for open ones.

  Sample(const Executor& exec, const particles::Frame& frame, const Weights& weights) {
    check_sample(exec, frame, correlate_name);
    check_weights(exec, weights, frame.positions.size(), correlate_name, "value");
    vectors = particles::binning_vectors(particles::completed(frame.cell));
    totals = dispatch(exec, [&]<class Backend>(Backend backend) {
      return CorrelationKernels<Backend>::total(backend, frame.positions, weights,
                                                frame.cell.dimension, particles::head<3>(vectors));
    });
  }

  /// Along an open axis.
  [[nodiscard]] double extent(int axis) const {
    return totals.extents[axis].high - totals.extents[axis].low;
  }

  /// A periodic cell in which the images along open axes lie `gap` apart.
  [[nodiscard]] particles::Cell padded(const particles::Cell& cell, double gap) const {
    particles::Cell result{.dimension = cell.dimension, .vectors = vectors};
    for (int a = 0; a < cell.dimension; ++a) {
      if (!cell.periodic[a]) result.vectors[a] = (extent(a) + gap) * vectors[a];
    }
    return result;
  }
};

void choose_lengths(const Sample& sample, const particles::Cell& cell,
                    CorrelationOptions& options) {
  const particles::CellMatrix normals = particles::reciprocal(sample.vectors);
  double volume = std::abs(invert(sample.vectors).determinant);
  double least_width = std::numeric_limits<double>::infinity();
  for (int a = 0; a < cell.dimension; ++a) {
    const double width = cell.periodic[a] ? 1.0 / norm(normals[a]) : sample.extent(a);
    require(width > 0.0, correlate_name, ": the particles have no extent along the open ", "xyz"[a],
            " axis; give both rmax and the smoothing");
    volume *= cell.periodic[a] ? 1.0 : width;
    least_width = std::min(least_width, width);
  }
  const double spacing =
      std::pow(volume / static_cast<double>(sample.totals.count), 1.0 / cell.dimension);
  if (options.rmax == 0.0) options.rmax = 0.5 * least_width;
  if (options.smoothing == 0.0) options.smoothing = 0.5 * spacing;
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

template <class Backend>
std::vector<double> correlation_sums(Backend backend, const particles::Frame& frame,
                                     const Sample& sample, Weights field,
                                     const CorrelationOptions& options) {
  using Kernels = CorrelationKernels<Backend>;
  const auto count = static_cast<double>(sample.totals.count);
  field.offset = sample.totals.sum / count;
  // The corners of the map lie beyond rmax.
  const double gap = (options.map ? std::numbers::sqrt2 : 1.0) * options.rmax +
                     gaussian_reach(options) * options.smoothing;
  const Spectrum spectrum(
      backend.exec, choose_mesh(correlate_name, sample.padded(frame.cell, gap), sample.totals.count,
                                {longest_wavevector(options), options.tolerance}));
  const auto power_of = [&](const Weights& weights) {
    return Kernels::smoothed_power(
        backend, spectrum, spectrum.amplitudes(frame.positions, weights).view(), options.smoothing);
  };
  const Array<double, 1> of_field = power_of(field);
  const Array<double, 1> of_density = power_of({.selected = field.selected});
  const double at_zero = count * count / spectrum.mesh().volume;

  std::vector<double> sums{at_zero};
  for (const bool in_plane : {false, true}) {
    const std::vector<double> moments =
        Kernels::moments(backend, spectrum, of_field.view(), of_density.view(), panels_for(options),
                         options.plane, in_plane);
    sums.insert(sums.end(), moments.begin(), moments.end());
  }
  if (!options.map) return sums;
  for (const auto& [power, zero] : {std::pair(&of_field, 0.0), std::pair(&of_density, at_zero)}) {
    const Array<double, 1> map =
        to_host(backend.exec, spectrum.cosine_sums(power->view(), zero, map_pixels(options)));
    sums.insert(sums.end(), map.data(), map.data() + map.size());
  }
  return sums;
}

/// Weights at the Chebyshev nodes that have the same moments as the modes.
std::vector<PanelNode> nodes_from_moments(const double* moments, Panels panels) {
  constexpr Index order = panel_order;
  std::vector<PanelNode> nodes;
  for (Index panel = 0; panel < panels.count; ++panel) {
    const double* all = moments + 2 * order * panel;
    const double* in_plane = all + 2 * order * panels.count;
    for (Index i = 0; i < order; ++i) {
      const double angle = std::numbers::pi * (static_cast<double>(i) + 0.5) / order;
      const double q = (static_cast<double>(panel) + 0.5 + 0.5 * std::cos(angle)) * panels.width;
      PanelNode& node = nodes.emplace_back(PanelNode{q, {}, {}});
      for (Index m = 0; m < order; ++m) {
        const double weight =
            (m == 0 ? 1.0 : 2.0) / order * std::cos(static_cast<double>(m) * angle);
        node.all.field += weight * all[m];
        node.all.density += weight * all[order + m];
        node.in_plane.field += weight * in_plane[m];
        node.in_plane.density += weight * in_plane[order + m];
      }
    }
  }
  return nodes;
}

double decay_length(const Array<double, 1>& r, const Array<double, 1>& radial) {
  const double level = radial(0) / std::numbers::e;
  for (Index k = 1; k < r.size(); ++k) {
    if (!(radial(k) <= level)) continue;
    return std::lerp(r(k), r(k - 1), (level - radial(k)) / (radial(k - 1) - radial(k)));
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

CorrelationAverage::CorrelationAverage(const Executor& exec, const particles::Frame& first,
                                       View<const bool, 1> selected,
                                       const CorrelationOptions& options)
    : options_(options), dimension_(first.cell.dimension) {
  check_correlation_options(options);
  check_dimension(correlate_name, first.cell);
  check_plane(correlate_name, options.plane, dimension_);
  if (options.rmax == 0.0 || options.smoothing == 0.0) {
    const Sample sample(exec, first, {.selected = selected});
    require(sample.totals.count > 0, correlate_name, ": no particle is selected");
    choose_lengths(sample, first.cell, options_);
  }
  const double range = options_.rmax / options_.smoothing;
  require(range <= max_range_over_smoothing, correlate_name, ": rmax is ", range,
          " times the smoothing, but the limit is ", max_range_over_smoothing);
  if (options.bins == 0) options_.bins = static_cast<int>(std::min(std::ceil(2.0 * range), 1000.0));
  if (options.pixels == 0) options_.pixels = static_cast<int>(std::min(std::ceil(range), 100.0));
  const Index side = options.map ? map_pixels(options_).side() : 0;
  sums_.resize(1 + 4 * panel_order * panels_for(options_).count + 2 * side * side);
}

std::vector<double> CorrelationAverage::measure(const Executor& exec, const particles::Frame& frame,
                                                View<const double, 1> values,
                                                View<const bool, 1> selected) const {
  require(frame.cell.dimension == dimension_, correlate_name, ": the frame has ",
          frame.cell.dimension, " dimensions, but the first had ", dimension_);
  require(values.size() == frame.positions.size(), correlate_name, ": there are ",
          frame.positions.size(), " particles, but ", values.size(), " values");
  const Weights field{.values = values, .selected = selected};
  const Sample sample(exec, frame, field);
  if (sample.totals.values.high <= sample.totals.values.low) return {};
  return dispatch(exec, [&](auto backend) {
    return correlation_sums(backend, frame, sample, field, options_);
  });
}

void CorrelationAverage::add(std::span<const double> share) {
  require(share.empty() || share.size() == sums_.size(), correlate_name,
          ": the share is from another average");
  for (std::size_t k = 0; k < share.size(); ++k) sums_[k] += share[k];
}

Correlation CorrelationAverage::result(const Executor& exec) const {
  const double at_zero = sums_[0];
  require(at_zero > 0.0, correlate_name, ": the field is the same for all particles of each ",
          "frame, so it has no correlation");
  const Panels panels = panels_for(options_);
  const std::vector<PanelNode> nodes = nodes_from_moments(&sums_[1], panels);
  const auto placed = to_device(exec, View<const PanelNode, 1>(nodes.data(), {std::ssize(nodes)}));
  const Index radii = options_.bins + 1;
  const double step = options_.rmax / options_.bins;
  const std::vector<double> rings = dispatch(exec, [&]<class Backend>(Backend backend) {
    return CorrelationKernels<Backend>::ring_sums(backend, placed.view(), radii, step, dimension_);
  });

  // Where the sum over pairs is little more than its error, their mean is unknown.
  const double fewest_pairs = std::min(100.0 * options_.tolerance, 0.1) * (rings[1] + at_zero);
  const auto mean = [&](double sum, double pairs) {
    return pairs > fewest_pairs ? sum / pairs : std::numeric_limits<double>::quiet_NaN();
  };
  const Executor host = exec.host();
  const Pixels pixels = map_pixels(options_);
  const Index side = options_.map ? pixels.side() : 0;
  Correlation result{Array<double, 1>(host, {radii}), Array<double, 1>(host, {radii}),
                     Array<double, 1>(host, {radii}), Array<double, 1>(host, {side}),
                     Array<double, 2>(host, {side, side})};
  for (Index k = 0; k < radii; ++k) {
    result.r(k) = static_cast<double>(k) * step;
    result.radial(k) = mean(rings[4 * k], rings[4 * k + 1] + at_zero);
    result.cos4(k) = mean(rings[4 * k + 2], rings[4 * k + 3] + at_zero);
  }
  result.length = decay_length(result.r, result.radial);
  const double* map = sums_.data() + 1 + 4 * panel_order * panels.count;
  for (Index i = 0; i < side; ++i)
    result.axis(i) = static_cast<double>(i - pixels.half) * pixels.step;
  for (Index k = 0; k < side * side; ++k) result.map.data()[k] = mean(map[k], map[side * side + k]);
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
