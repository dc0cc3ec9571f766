#include <algorithm>
#include <amorpha/particles/dynamics.hpp>
#include <amorpha/particles/rdf.hpp>
#include <numbers>

#include "core/small_factorizations.hpp"
#include "particles/dynamics/plane_wave.hpp"
#include "particles/dynamics/traced_frame.hpp"

namespace amorpha::particles {
namespace {

constexpr double overlap_share = 0.3;

double to_digits(double value, int digits) {
  const int shift = digits - 1 - static_cast<int>(std::floor(std::log10(value)));
  const double factor = std::pow(10.0, std::abs(shift));
  return shift >= 0 ? std::rint(value * factor) / factor : std::rint(value / factor) * factor;
}

/// From the volume for each particle. Along an open axis the sample ends at the particles.
double mean_spacing(const Frame& frame) {
  const Cell cell = material_cell(frame.cell);
  const Index n = frame.positions.size();
  double volume = std::abs(invert(cell.vectors).determinant);
  for (int a = 0; a < cell.dimension; ++a) {
    if (cell.periodic[a]) continue;
    std::vector<double> heights(static_cast<std::size_t>(n));
    for (Index row = 0; row < n; ++row) {
      for (int b = 0; b < cell.dimension; ++b)
        heights[row] += frame.positions(row, b) * cell.vectors[a][b];
    }
    volume *= std::ranges::max(heights) - std::ranges::min(heights);
  }
  return std::pow(volume / static_cast<double>(n), 1.0 / cell.dimension);
}

/// S(q) − 1 up to a factor. The window ends g(r) smoothly, and so evens out the noise of one frame.
double windowed_transform(const Rdf& rdf, int dimension, double q) {
  const Index bins = rdf.r.size();
  double sum = 0.0;
  for (Index bin = 0; bin < bins; ++bin) {
    const double r = rdf.r(bin);
    if (std::isnan(rdf.g(bin))) continue;
    const double out = (static_cast<double>(bin) + 0.5) / static_cast<double>(bins);
    const double window = (1.0 - out * out * out * out) * (1.0 - out * out * out * out);
    const double t_squared = (q * r / std::numbers::pi) * (q * r / std::numbers::pi);
    sum += (rdf.g(bin) - 1.0) * window *
           (dimension == 2 ? r * mean_plane_wave<2>(t_squared)
                           : r * r * mean_plane_wave<3>(t_squared));
  }
  return sum;
}

/// The highest peak for which q times the first shell's radius is as in liquids and crystals.
std::optional<double> main_wavenumber(const Rdf& rdf, int dimension, double shell) {
  constexpr int points = 1000;
  const auto q_at = [&](Index k) { return (5.0 + 9.0 * static_cast<double>(k) / points) / shell; };
  std::vector<double> heights(points);
  for (int k = 0; k < points; ++k) heights[k] = windowed_transform(rdf, dimension, q_at(k));
  std::optional<int> best;
  for (int k = 1; k + 1 < points; ++k) {
    const bool is_peak = heights[k] > heights[k - 1] && heights[k] >= heights[k + 1];
    if (is_peak && (!best || heights[k] > heights[*best])) best = k;
  }
  return best ? std::optional(q_at(*best)) : std::nullopt;
}

/// The mean distance in the upper part of the highest peak within the first shell.
double main_distance(const Rdf& rdf, double shell) {
  double highest = 0.0;
  Index end = 0;
  for (; rdf.r(end) < shell; ++end) highest = std::fmax(highest, rdf.g(end));
  double sum = 0.0;
  double weight = 0.0;
  for (Index bin = 0; bin < end; ++bin) {
    const double excess = std::fmax(0.0, rdf.g(bin) - 0.5 * highest);
    sum += excess * rdf.r(bin);
    weight += excess;
  }
  return sum / weight;
}

}  // namespace

std::optional<DynamicsScales> suggest_scales(const Executor& exec, View<const double, 2> positions,
                                             const Cell& cell) {
  const Array<double, 2> on_host = to_host(exec, positions);
  const Frame frame{.positions = on_host.view(), .cell = cell};
  const int dimension = cell.dimension;
  require(dimension == 2 || dimension == 3, "suggest_scales: there are ", dimension,
          " dimensions, but must be 2 or 3");
  if (const std::optional<double> shell = suggest_cutoff(exec, frame)) {
    const double shells = dimension == 2 ? 6.0 : 4.0;
    const Rdf found = rdf(exec, {.positions = positions, .cell = cell},
                          {.rmax = shells * *shell, .bins = static_cast<int>(50.0 * shells)});
    const std::optional<double> q = main_wavenumber(found, dimension, *shell);
    const double distance = main_distance(found, *shell);
    if (q && distance > 0.0)
      return DynamicsScales{to_digits(*q, 3), to_digits(overlap_share * distance, 2)};
  }
  const double spacing = frame.positions.empty() ? 0.0 : mean_spacing(frame);
  if (!(spacing > 0.0)) return std::nullopt;
  return DynamicsScales{to_digits(2.0 * std::numbers::pi / spacing, 3),
                        to_digits(overlap_share * spacing, 2), false};
}

}  // namespace amorpha::particles
