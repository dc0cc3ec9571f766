#include <algorithm>
#include <numeric>
#include <vector>

#include "core/cpu_bin_counts.hpp"
#include "particles/rdf_impl.hpp"

namespace amorpha::particles {
namespace {

constexpr std::string_view name = "suggest_cutoff: the frame";
constexpr Index fewest_particles = 16;
constexpr Index most_samples = 20'000;
constexpr std::size_t bins = 120;

/// A radius that holds two or three shells, from a few particles' distances to all the others.
/// The density would mislead for a droplet in a large box.
template <std::size_t D>
double shells_radius(const Frame& frame) {
  constexpr Index probes = 7;
  const Index n = frame.positions.size();
  const Index rank = std::min(n / 2, Index{D == 1 ? 6 : (D == 2 ? 24 : 70)});
  const Cell cell = completed(frame.cell);
  const CellMatrix padded = binning_vectors(cell);
  const Matrix<D> vectors = head<D>(padded);
  const Matrix<D> normals = head<D>(reciprocal(padded));
  std::vector<double> radii;
  std::vector<double> squares(static_cast<std::size_t>(n));
  for (Index probe = 0; probe < probes; ++probe) {
    const Vector<D> x = position_of<D>(frame.positions, probe * n / probes);
    for (Index row = 0; row < n; ++row) {
      Vector<D> bond = position_of<D>(frame.positions, row) - x;
      for (std::size_t a = 0; a < D; ++a) {
        if (cell.periodic[a]) bond = bond - std::rint(dot(bond, normals[a])) * vectors[a];
      }
      squares[static_cast<std::size_t>(row)] = dot(bond, bond);
    }
    std::ranges::nth_element(squares, squares.begin() + rank);
    radii.push_back(std::sqrt(squares[static_cast<std::size_t>(rank)]));
  }
  std::ranges::sort(radii);
  return radii[probes / 2];
}

/// g(r) on [0, radius), up to a factor. Open faces are not corrected for, as a droplet is no box.
std::vector<double> sampled_rdf(const Executor& exec, const Frame& frame, double radius) {
  const CellList list = build_cell_list(exec, frame, {.cutoff = radius}, name);
  const std::vector<Index> pairs =
      RdfKernels<Cpu>::count_pairs(Cpu{exec}, list, bins, {}, 1, most_samples);
  std::vector<double> g(pairs.begin(), pairs.end());
  for (std::size_t bin = 0; bin < bins; ++bin) {
    g[bin] /= std::pow(static_cast<double>(bin) + 0.5, frame.cell.dimension - 1.0);
  }
  return g;
}

/// The lowest stretch between the highest peak and the second shell, which in a dense packing
/// starts beyond 1.6 peak distances. In bins.
std::optional<double> first_minimum(const std::vector<double>& g) {
  constexpr std::size_t half_width = 2;
  constexpr std::size_t noisy_bins = bins / 8;
  std::vector<double> smooth(bins - half_width);
  for (std::size_t bin = noisy_bins; bin < smooth.size(); ++bin) {
    smooth[bin] = std::accumulate(&g[bin - half_width], &g[bin + half_width] + 1, 0.0);
  }
  const auto peak = std::ranges::max_element(smooth);
  const auto end =
      smooth.begin() + std::min(std::ssize(smooth), (peak - smooth.begin()) * 8 / 5 + 1);
  const auto low = std::min_element(peak, end);
  if (!(*low < 0.6 * *peak)) return std::nullopt;  // A gas has no shell.
  const auto past_low = std::find_if(low, end, [&](double value) { return value > *low; });
  return 0.5 * static_cast<double>((low - smooth.begin()) + (past_low - smooth.begin()));
}

}  // namespace

std::optional<double> suggest_cutoff(const Executor& exec, const Frame& frame) {
  const Executor host = exec.host();
  check_frame(host, frame, name);
  check_positions(host, frame, name);
  if (frame.positions.size() < fewest_particles) return std::nullopt;
  const double radius = with_dimension(frame.cell.dimension, [&](auto dimension) {
    return shells_radius<decltype(dimension)::value>(frame);
  });
  if (radius == 0.0) return std::nullopt;
  const std::optional<double> bin = first_minimum(sampled_rdf(host, frame, radius));
  return bin ? std::optional(*bin * radius / bins) : std::nullopt;
}

}  // namespace amorpha::particles
