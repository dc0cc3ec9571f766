#include "core/cpu_bin_counts.hpp"
#include "particles/rdf_impl.hpp"
#include "particles/shells.hpp"

namespace amorpha::particles {

extern template struct RdfKernels<Cuda>;

namespace {

constexpr std::string_view rdf_frame_name = "rdf: the frame";

/// The partial sums are an RdfMean for each shell of each curve. The curves are the coordination,
/// g, and then the partial functions by type_pair().
enum RdfCurve : std::uint8_t { coordination_curve, total_curve, first_partial_curve };

template <class Number>
struct RdfMean {
  Number& sum;
  Number& frames;

  RdfMean(std::span<Number> sums, const RdfOptions& options, int curve, int shell)
      : sum(sums[2 * static_cast<std::size_t>(curve * options.bins + shell)]),
        frames(sums[2 * static_cast<std::size_t>(curve * options.bins + shell) + 1]) {}

  /// Leaves the frame out if the denominator is not positive.
  void set_ratio(Index count, double denominator) const {
    if (!(denominator > 0.0)) return;
    sum = static_cast<double>(count) / denominator;
    frames = 1.0;
  }

  [[nodiscard]] double value() const {
    return frames > 0.0 ? sum / frames : std::numeric_limits<double>::quiet_NaN();
  }
};

std::size_t rdf_sum_count(const RdfOptions& options) {
  return 2 * static_cast<std::size_t>(first_partial_curve + type_pair(0, options.types)) *
         static_cast<std::size_t>(options.bins);
}

struct PairCensus {
  std::vector<Index> particles;  ///< By type, without those that have left the sample.
  std::vector<Index> pairs;      ///< See RdfKernels::count_pairs.
  CellVector lengths{};          ///< Of the sample along the open axes, in cell vectors.
};

template <class Backend>
PairCensus take_pair_census(Backend backend, const Frame& frame, const RdfOptions& options) {
  using Kernels = RdfKernels<Backend>;
  const Index n = frame.positions.size();
  require(options.types == 0 || !frame.types.empty(), "rdf: partial functions need the types");
  const auto types = options.types > 0 ? frame.types : View<const std::int32_t, 1>{};
  const int type_count = std::max(options.types, 1);
  PairCensus census{.particles = {n}, .pairs = {}};
  const CellList list =
      build_cell_list(backend.exec, frame, {.cutoff = options.rmax}, rdf_frame_name);
  std::array<Slab, max_dimension> within_reach{};
  bool is_open = false;
  const CellMatrix normals = reciprocal(list.cell.vectors);
  for (int a = 0; a < list.cell.dimension; ++a) {
    if (list.cell.periodic[a] || n == 1) continue;
    const Range<double> span = Kernels::span_along(backend, frame.positions, normals[a]);
    // n uniform points cut a length into n + 1 gaps that are equal on average, and span n − 1.
    census.lengths[a] =
        (span.high - span.low) * static_cast<double>(n + 1) / static_cast<double>(n - 1);
    const double reach = options.rmax * norm(normals[a]);
    within_reach[a] = {normals[a], {span.low - reach, span.high + reach}};
    is_open = true;
  }
  if (is_open || options.types > 0) {
    census.particles =
        Kernels::count_types(backend, frame.positions, types, type_count, within_reach);
  }
  census.pairs =
      Kernels::count_pairs(backend, list, options.bins, types, type_count, max_particles);
  return census;
}

}  // namespace

RdfAverage::RdfAverage(int dimension, const RdfOptions& options)
    : options_(options), dimension_(dimension) {
  require(dimension >= 1 && dimension <= static_cast<int>(max_dimension), "rdf: there are ",
          dimension, " dimensions, but must be 1 to ", max_dimension);
  require(options.rmax > 0.0, "rdf: rmax is ", options.rmax, ", but must be positive");
  require(options.rmax >= 1e-60 && options.rmax <= 1e60, "rdf: rmax is ", options.rmax,
          ", but must be between 1e-60 and 1e60");
  require(options.bins >= 1 && options.bins <= max_rdf_bins, "rdf: bins is ", options.bins,
          ", but must be 1 to ", max_rdf_bins);
  require(options.types >= 0 && options.types <= max_rdf_types, "rdf: there are ", options.types,
          " types, but partial functions take at most ", max_rdf_types);
  sums_.resize(rdf_sum_count(options));
}

std::vector<double> RdfAverage::measure(const Executor& exec, const Frame& frame) const {
  require(frame.cell.dimension == dimension_, "rdf: the frame has ", frame.cell.dimension,
          " dimensions, but the first had ", dimension_);
  check_frame(exec, frame, rdf_frame_name);
  std::vector<double> sums(rdf_sum_count(options_));
  if (frame.positions.empty()) return sums;
  const PairCensus census =
      dispatch(exec, [&](auto backend) { return take_pair_census(backend, frame, options_); });
  const std::vector<double> ideal =
      ideal_pair_fractions(completed(frame.cell), census.lengths, options_.rmax, options_.bins);

  const auto n = static_cast<double>(
      std::accumulate(census.particles.begin(), census.particles.end(), Index{0}));
  Index within = 0;
  for (int shell = 0; shell < options_.bins; ++shell) {
    const auto mean = [&](int curve) { return RdfMean<double>(sums, options_, curve, shell); };
    Index in_shell = 0;
    for (int b = 0; b < std::ssize(census.particles); ++b) {
      for (int a = 0; a <= b; ++a) {
        const Index pairs = census.pairs[type_pair(a, b) * options_.bins + shell];
        in_shell += pairs;
        if (options_.types == 0) continue;
        const auto of_a = static_cast<double>(census.particles[a]);
        const auto of_b = static_cast<double>(census.particles[b]);
        const double possible = a == b ? of_a * (of_a - 1.0) : 2.0 * of_a * of_b;
        mean(first_partial_curve + type_pair(a, b)).set_ratio(pairs, possible * ideal[shell]);
      }
    }
    within += in_shell;
    mean(total_curve).set_ratio(in_shell, n * (n - 1.0) * ideal[shell]);
    mean(coordination_curve).set_ratio(within, static_cast<double>(frame.positions.size()));
  }
  return sums;
}

void RdfAverage::add(std::span<const double> partial_sums) {
  require(partial_sums.size() == sums_.size(), "rdf: the partial sums are from another average");
  for (std::size_t k = 0; k < sums_.size(); ++k) sums_[k] += partial_sums[k];
}

Rdf RdfAverage::result() const {
  const Executor host = Executor::cpu(1);
  const int bins = options_.bins;
  const int types = options_.types;
  Rdf result{Array<double, 1>(host, {bins}), Array<double, 1>(host, {bins}),
             Array<double, 1>(host, {bins}), Array<double, 3>(host, {types, types, bins})};
  for (int shell = 0; shell < bins; ++shell) {
    const auto mean = [&](int curve) {
      return RdfMean<const double>(sums_, options_, curve, shell).value();
    };
    result.r(shell) = (shell + 0.5) * options_.rmax / bins;
    result.g(shell) = mean(total_curve);
    result.coordination(shell) = mean(coordination_curve);
    for (int a = 0; a < types; ++a) {
      for (int b = 0; b < types; ++b) {
        result.partial(a, b, shell) = mean(first_partial_curve + type_pair(a, b));
      }
    }
  }
  return result;
}

Rdf rdf(const Executor& exec, const Frame& frame, const RdfOptions& options) {
  RdfAverage average(frame.cell.dimension, options);
  average.add(average.measure(exec, frame));
  return average.result();
}

}  // namespace amorpha::particles
