// Write a bond as Σ tₐ eₐ, with eₐ the sample's open edges, plus a part of length ρ in the p
// periodic dimensions. From a fraction ∏ (1 − |tₐ|) of the sample it ends inside the sample too. So
// a shell holds the fraction
//
//   (Sₚ / Vₚ) ∫ ∏ (1 − |tₐ|) ρᵖ⁻¹ dt dρ
//
// of an ideal gas's pairs, where Sₚ is the unit sphere's area and Vₚ the periodic volume. Along a
// ray from the origin the integrand is a polynomial in the distance, until the first |tₐ| reaches
// 1, and is integrated exactly. The rays are the nodes of a quadrature over the ratios of the |tₐ|
// and ρ. Lengths are in shell widths.

#include "particles/shells.hpp"

#include <algorithm>
#include <numbers>

#include "core/small_factorizations.hpp"
#include "particles/lattice.hpp"

namespace amorpha::particles {
namespace {

/// Coefficients, from the lowest power.
using RayPolynomial = std::array<double, max_dimension + 1>;

/// Sums over rays the integrals of rᴰ⁻¹ P(r) across each shell, in a time that is linear in both.
class ShellIntegrals {
 public:
  ShellIntegrals(int dimension, int shells)
      : dimension_(dimension), cut_shells_(shells), by_last_shell_(shells + 1) {}

  /// The ray ends at r = `end`.
  void add(const RayPolynomial& polynomial, double end) {
    const auto shells = static_cast<double>(cut_shells_.size());
    const auto last = static_cast<std::size_t>(std::min(end, shells));
    by_last_shell_[last] = by_last_shell_[last] + polynomial;
    if (end < shells) cut_shells_[last] += integral(polynomial, static_cast<double>(last), end);
  }

  [[nodiscard]] std::vector<double> totals() const {
    std::vector<double> result = cut_shells_;
    RayPolynomial crossing{};
    for (std::size_t shell = result.size(); shell-- > 0;) {
      crossing = crossing + by_last_shell_[shell + 1];
      const auto inner = static_cast<double>(shell);
      result[shell] = std::max(0.0, result[shell] + integral(crossing, inner, inner + 1.0));
    }
    return result;
  }

 private:
  [[nodiscard]] double integral(const RayPolynomial& polynomial, double from, double to) const {
    double sum = 0.0;
    double low = 1.0;
    double high = 1.0;
    for (int power = 1; power <= 2 * dimension_; ++power) {
      low *= from;
      high *= to;
      if (power >= dimension_) sum += polynomial[power - dimension_] * (high - low) / power;
    }
    return sum;
  }

  int dimension_;
  std::vector<double> cut_shells_;  ///< From the rays that end within each shell.
  std::vector<RayPolynomial> by_last_shell_;
};

struct RatioNode {
  double ratio;
  double weight;  ///< For the measure d ln(ratio).
};

/// The midpoint rule in τ for ratios exp(4 sinh τ), which run from 1e-13 to 1e13. It converges
/// exponentially on smooth integrands, and still resolves the scales of a thin sample.
std::vector<RatioNode> ratio_nodes(int count) {
  constexpr double range = 2.7;
  const double step = 2.0 * range / count;
  std::vector<RatioNode> nodes;
  for (int k = 0; k < count; ++k) {
    const double tau = (k + 0.5) * step - range;
    nodes.push_back({std::exp(4.0 * std::sinh(tau)), 4.0 * std::cosh(tau) * step});
  }
  return nodes;
}

/// A sample, in shell widths.
struct SampleShape {
  int dimension = 0;
  std::vector<CellVector> open_edges;  ///< Without their parts along the periodic axes.
  double least_width = std::numeric_limits<double>::infinity();
  double periodic_volume = 1.0;

  SampleShape(const Cell& cell, const CellVector& lengths, double shell_width)
      : dimension(cell.dimension) {
    constexpr double thinnest = 1e-9;  // A flat sheet is the limit of a thin slab.
    const CellMatrix normals = reciprocal(cell.vectors);
    CellMatrix upright = binning_vectors(cell);
    for (int a = 0; a < dimension; ++a) {
      if (cell.periodic[a]) {
        upright[a] = (1.0 / shell_width) * upright[a];
        continue;
      }
      const double width = std::max(lengths[a] / norm(normals[a]) / shell_width, thinnest);
      least_width = std::min(least_width, width);
      CellVector& edge = open_edges.emplace_back();
      for (int b = 0; b < dimension; ++b) {
        if (!cell.periodic[b])
          edge[b] = width * norm(normals[a]) * dot(cell.vectors[a], upright[b]);
      }
    }
    periodic_volume = std::abs(invert(upright).determinant);
  }
};

/// Adds the rays through (±t, ρ) for half of the choices of signs; the others are their opposites.
void add_rays(const SampleShape& sample, const CellVector& t, double rho, double weight,
              ShellIntegrals& integrals) {
  const std::size_t open = sample.open_edges.size();
  for (unsigned signs = 0; 2 * signs < 1U << open; ++signs) {
    CellVector across{};
    for (std::size_t a = 0; a < open; ++a) {
      across = across + ((signs >> a & 1U) != 0 ? -t[a] : t[a]) * sample.open_edges[a];
    }
    const double per_length = 1.0 / std::sqrt(dot(across, across) + rho * rho);
    RayPolynomial polynomial{open > 0 ? 2.0 * weight : weight};
    for (int a = 0; a < sample.dimension; ++a) polynomial[0] *= per_length;
    for (std::size_t a = 0; a < open; ++a) {
      for (std::size_t k = a + 1; k > 0; --k)
        polynomial[k] -= t[a] * per_length * polynomial[k - 1];
    }
    integrals.add(polynomial, open > 0 ? 1.0 / (std::ranges::max(t) * per_length)
                                       : std::numeric_limits<double>::infinity());
  }
}

}  // namespace

std::vector<double> ideal_pair_fractions(const Cell& cell, const CellVector& lengths, double rmax,
                                         int shells) {
  using std::numbers::pi;
  constexpr std::array<double, max_dimension + 1> sphere_areas{1.0, 2.0, 2.0 * pi, 4.0 * pi,
                                                               2.0 * pi * pi};
  // By the number of ratios. Rays that end within rmax put kinks in the integrand.
  constexpr std::array<int, max_dimension> smooth_nodes{1, 256, 64, 32};
  constexpr std::array<int, max_dimension> kinked_nodes{1, 4096, 256, 48};

  const SampleShape sample(cell, lengths, rmax / shells);
  const std::size_t open = sample.open_edges.size();
  const std::size_t periodic = static_cast<std::size_t>(cell.dimension) - open;
  const std::size_t ratios = periodic > 0 ? open : open - 1;
  const std::vector<RatioNode> nodes =
      ratio_nodes(sample.least_width >= shells ? smooth_nodes[ratios] : kinked_nodes[ratios]);
  CellVector scales{};  // The largest tₐ that matters, on which the nodes are centred.
  for (std::size_t a = 0; a < open; ++a) {
    scales[a] = std::min(1.0, shells / norm(sample.open_edges[a]));
  }
  const double rho = periodic > 0 ? shells : 0.0;
  const double periodic_weight = sphere_areas[periodic] / sample.periodic_volume *
                                 std::pow(shells, static_cast<double>(periodic));

  ShellIntegrals integrals(cell.dimension, shells);
  std::size_t rays = 1;
  for (std::size_t a = 0; a < ratios; ++a) rays *= nodes.size();
  for (std::size_t ray = 0; ray < rays; ++ray) {
    CellVector t = scales;
    double weight = periodic_weight;
    for (std::size_t a = 0, digits = ray; a < ratios; ++a, digits /= nodes.size()) {
      t[a] *= nodes[digits % nodes.size()].ratio;
      weight *= nodes[digits % nodes.size()].weight;
    }
    for (std::size_t a = 0; a < open; ++a) weight *= t[a];
    add_rays(sample, t, rho, weight, integrals);
  }
  return integrals.totals();
}

}  // namespace amorpha::particles
