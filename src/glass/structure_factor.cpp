#include "core/cpu_backend.hpp"
#include "glass/partial_sums.hpp"
#include "glass/structure_factor_impl.hpp"
#include "glass/workload.hpp"
#include "particles/lattice.hpp"

namespace amorpha::glass {

extern template struct StructureFactorKernels<Cuda>;

namespace {

constexpr std::string_view structure_name = "structure_factor";

/// The first shell should hold the shortest wavevector, and a pixel span the lattice's widest gap.
int finest_bins(const particles::Cell& cell, const StructureFactorOptions& options) {
  const particles::CellMatrix normals =
      particles::reciprocal(particles::binning_vectors(particles::completed(cell)));
  std::vector<double> steps(cell.dimension);
  for (int a = 0; a < cell.dimension; ++a) steps[a] = 2.0 * std::numbers::pi * norm(normals[a]);
  const double step = options.plane ? std::ranges::max(steps) : std::ranges::min(steps);
  return static_cast<int>(std::clamp(options.qmax / step, 1.0, options.plane ? 100.0 : 200.0));
}

WavevectorBins wavevector_bins(const StructureFactorOptions& options) {
  return {options.plane.has_value(),
          {options.plane.value_or(Plane::xy), options.bins, options.qmax / options.bins}};
}

/// The blocks of a frame's partial sums, or of their total. They hold one of q and −q.
template <class Number>
struct StructureSums {
  struct Pair {
    Index a, b;                 ///< Types, with a ≤ b.
    std::span<Number> overlap;  ///< Σ Re(fₐ conj f_b)/N for each row.
  };

  std::span<Number> modes;    ///< For each row.
  std::span<Number> lengths;  ///< Σ|q|.
  std::vector<Pair> pairs;

  StructureSums(std::span<Number> all, const StructureFactorOptions& options) {
    const Index rows = wavevector_bins(options).count();
    modes = take_block(all, rows);
    lengths = take_block(all, rows);
    const Index types = std::max(options.types, 1);
    for (Index a = 0; a < types; ++a) {
      for (Index b = a; b < types; ++b) pairs.push_back({a, b, take_block(all, rows)});
    }
  }

  static Index size(const StructureFactorOptions& options) {
    const Index types = std::max(options.types, 1);
    return wavevector_bins(options).count() * (2 + types * (types + 1) / 2);
  }
};

template <class Backend>
std::vector<double> structure_sums(Backend backend, const particles::Frame& frame,
                                   const StructureFactorOptions& options) {
  using Kernels = StructureFactorKernels<Backend>;
  const Index n = frame.positions.size();
  View<const std::int32_t, 1> types;
  if (options.types > 0) {
    types = frame.types;
    require(!types.empty(), structure_name, ": partial structure factors need the types");
    const Index bad = Kernels::find_bad_type(backend, types, options.types);
    require(bad == n, structure_name, ": the type in row ", bad, " is not one of 0 to ",
            options.types - 1);
  }
  const double amplitude_bytes = 1.0 * sizeof(Amplitude) * std::max(options.types, 1);
  const Workload workload{frame.cell,
                          n,
                          {options.qmax, options.tolerance},
                          {.beside_grid = amplitude_bytes - sizeof(Amplitude),
                           .after_grid = amplitude_bytes + binning_bytes}};
  std::vector<double> partial_sums(StructureSums<double>::size(options));
  const Advice advice = lower_qmax(backend.exec, workload);
  with_spectrum(backend.exec, structure_name, workload, advice, [&](const Spectrum& spectrum) {
    std::vector<Array<Amplitude, 1>> amplitudes(std::max(options.types, 1));
    for (std::int32_t type = 0; type < std::ssize(amplitudes); ++type) {
      amplitudes[type] = spectrum.amplitudes(frame.positions, {.types = types, .type = type});
    }
    const Bins bins = Kernels::sort_modes(backend, spectrum, wavevector_bins(options));
    const StructureSums<double> sums(partial_sums, options);
    const std::vector<double> counted = Kernels::count_modes(backend, spectrum, bins);
    for (std::size_t row = 0; row < sums.modes.size(); ++row) {
      sums.modes[row] = counted[2 * row];
      sums.lengths[row] = counted[2 * row + 1];
    }
    for (const auto& [a, b, overlap] : sums.pairs) {
      std::ranges::transform(
          Kernels::sum_overlaps(backend, bins, amplitudes[a].view(), amplitudes[b].view()),
          overlap.begin(), [&](double sum) { return sum / static_cast<double>(n); });
    }
  });
  return partial_sums;
}

}  // namespace

StructureFactorAverage::StructureFactorAverage(const particles::Cell& first,
                                               const StructureFactorOptions& options)
    : options_(options), dimension_(first.dimension) {
  check_mode_options(structure_name, {options.qmax, options.tolerance});
  check_dimension(structure_name, first);
  check_periodic(structure_name, first);
  check_plane(structure_name, options.plane.value_or(Plane::xy), dimension_);
  const int most = options.plane ? max_pixels : max_bins;
  require(options.bins >= 0 && options.bins <= most, structure_name, ": bins is ", options.bins,
          ", but must be 1 to ", most, options.plane ? " in a plane" : "");
  require(options.types >= 0 && options.types <= max_partial_types, structure_name, ": there are ",
          options.types, " types, but partial structure factors take at most ", max_partial_types);
  if (options.bins == 0) options_.bins = finest_bins(first, options);
  rows_ = wavevector_bins(options_).count();
  sums_.resize(StructureSums<double>::size(options_));
}

std::vector<double> StructureFactorAverage::measure(const Executor& exec,
                                                    const particles::Frame& frame) const {
  require(frame.cell.dimension == dimension_, structure_name, ": the frame has ",
          frame.cell.dimension, " dimensions, but the first had ", dimension_);
  check_sample(exec, frame, structure_name);
  check_periodic(structure_name, frame.cell);
  require(!frame.positions.empty(), structure_name, ": the frame has no particles");
  return dispatch(exec, [&](auto backend) { return structure_sums(backend, frame, options_); });
}

void StructureFactorAverage::add(std::span<const double> partial_sums) {
  require(partial_sums.size() == sums_.size(), structure_name,
          ": the partial sums are from another average");
  for (std::size_t k = 0; k < sums_.size(); ++k) sums_[k] += partial_sums[k];
}

StructureFactor StructureFactorAverage::result() const {
  const Executor host = Executor::cpu(1);
  const auto [is_plane, pixels] = wavevector_bins(options_);
  const Index types = options_.types;
  const StructureSums<const double> sums(sums_, options_);
  StructureFactor result{Array<double, 2>(host, {rows_, is_plane ? 2 : 1}),
                         Array<Index, 1>(host, {rows_}), Array<double, 1>(host, {rows_}),
                         Array<double, 3>(host, {types, types, rows_})};
  for (Index row = 0; row < rows_; ++row) {
    const Index opposite = is_plane ? rows_ - 1 - row : row;
    const double count = sums.modes[row] + sums.modes[opposite];
    result.modes(row) = static_cast<Index>(count);
    if (is_plane) {
      const Index line = row / pixels.side();
      result.q(row, 0) = static_cast<double>(line - pixels.half) * pixels.step;
      result.q(row, 1) = static_cast<double>(row % pixels.side() - pixels.half) * pixels.step;
    } else {
      result.q(row, 0) = count > 0 ? sums.lengths[row] / sums.modes[row]
                                   : (static_cast<double>(row) + 0.5) * pixels.step;
    }
    result.total(row) = 0.0;
    for (const auto& [a, b, overlap] : sums.pairs) {
      const double mean = count > 0 ? (overlap[row] + overlap[opposite]) / count
                                    : std::numeric_limits<double>::quiet_NaN();
      result.total(row) += a == b ? mean : 2.0 * mean;
      if (types > 0) result.partial(a, b, row) = result.partial(b, a, row) = mean;
    }
  }
  return result;
}

StructureFactor structure_factor(const Executor& exec, const particles::Frame& frame,
                                 const StructureFactorOptions& options) {
  StructureFactorAverage average(frame.cell, options);
  average.add(average.measure(exec, frame));
  return average.result();
}

}  // namespace amorpha::glass
