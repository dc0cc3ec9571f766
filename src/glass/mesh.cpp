#include "glass/mesh.hpp"

#include <algorithm>

#include "core/small_factorizations.hpp"
#include "particles/cell_list.hpp"
#include "particles/lattice.hpp"

namespace amorpha::glass {
namespace {

/// The next even length with no prime factor over 5.
double quick_length(double least) {
  double best = std::numeric_limits<double>::infinity();
  for (int fives = 0; fives < 5; ++fives) {
    for (int threes = 0; threes < 5; ++threes) {
      double length = 2.0 * std::pow(5.0, fives) * std::pow(3.0, threes);
      while (length < least) length *= 2.0;
      best = std::min(best, length);
    }
  }
  return best;
}

/// The largest error of a phase factor along one axis, over a particle's place between grid points
/// and the frequencies up to `highest`. Aliasing is worst toward the highest.
double worst_error(const Window& window, double highest) {
  constexpr int places = 8;
  double worst = 0.0;
  for (const double share : {1.0, 0.97, 0.93, 0.85, 0.7, 0.4, 0.0}) {
    const double exact = window.transform(share * highest);
    for (int place = 0; place <= places; ++place) {
      const double u = 0.5 * place / places;
      std::complex<double> sum;
      for (int t = 0; t < window.width; ++t) {
        const double distance = window.first_point(u) + t - u;
        sum += std::polar(window(distance), 2.0 * std::numbers::pi * share * highest * distance);
      }
      worst = std::max(worst, std::abs(sum / exact - 1.0));
    }
  }
  return worst;
}

/// A grid that is some times finer than its modes need.
struct GridChoice {
  Vector<3> points{1.0, 1.0, 1.0};
  double highest = 0.0;  ///< The modes' highest frequency, in cycles per grid step.
  int least_width = 0;   ///< From the asymptotic error; the true one is larger.
  double cost = 0.0;

  [[nodiscard]] double size() const { return points[0] * points[1] * points[2]; }
};

GridChoice grid_for(const Vector<3>& reach, int dimension, double oversampling, Index particles,
                    double tolerance) {
  GridChoice grid{.highest = 1.0 / 6.0};
  for (int a = 3 - dimension; a < 3; ++a) {
    grid.points[a] =
        quick_length(std::max(oversampling * (2.0 * reach[a] + 1.0), 2.0 * max_window_width));
    grid.highest = std::max(grid.highest, reach[a] / grid.points[a]);
  }
  const double decay = std::numbers::pi * std::sqrt(1.0 - 2.0 * grid.highest);
  grid.least_width = std::max(2, static_cast<int>(std::ceil(-std::log(tolerance) / decay)));
  // A grid point costs as much as this many additions of a window's value.
  constexpr double point_cost = 40.0;
  grid.cost = point_cost * grid.size() +
              static_cast<double>(particles) * std::pow(grid.least_width + 2, dimension);
  return grid;
}

}  // namespace

std::optional<Mesh> choose_mesh(const particles::Cell& cell, Index particles,
                                const ModeOptions& options) {
  // A lattice has the same modes in any basis, and the shortest basis needs the smallest grid.
  const particles::CellMatrix vectors = particles::binning_vectors(particles::completed(cell));
  const particles::CellMatrix normals = particles::reciprocal(vectors);
  // A mode at qmax itself must not depend on rounding.
  Mesh mesh{.dimension = cell.dimension,
            .qmax = options.qmax * (1.0 + 1e-12),
            .volume = std::abs(invert(vectors).determinant),
            .window = {}};
  Vector<3> reach{};
  for (int a = 0; a < cell.dimension; ++a) {
    mesh.normals[mesh.first_axis() + a] = particles::head<3>(normals[a]);
    reach[mesh.first_axis() + a] =
        std::floor(std::min(mesh.qmax * norm(vectors[a]) / (2.0 * std::numbers::pi), 1e18));
  }

  std::vector<GridChoice> grids;
  for (const double oversampling : {1.25, 1.5, 2.0, 3.0}) {
    grids.push_back(grid_for(reach, cell.dimension, oversampling, particles, options.tolerance));
  }
  std::ranges::sort(grids, {},
                    [](const GridChoice& grid) { return std::pair(grid.cost, grid.size()); });
  for (const GridChoice& grid : grids) {
    if (grid.size() > static_cast<double>(max_grid_points)) continue;
    for (int width = grid.least_width; width <= max_window_width; ++width) {
      mesh.window = {width, 0.97 * std::numbers::pi * width * (1.0 - grid.highest)};
      if (cell.dimension * worst_error(mesh.window, grid.highest) > options.tolerance) continue;
      for (int a = 0; a < 3; ++a) {
        mesh.reach[a] = static_cast<int>(reach[a]);
        mesh.points[a] = static_cast<int>(grid.points[a]);
      }
      return mesh;
    }
  }
  return std::nullopt;
}

void check_dimension(std::string_view operation, const particles::Cell& cell) {
  require(cell.dimension == 2 || cell.dimension == 3, operation, ": the cell has ", cell.dimension,
          " dimensions, but must have 2 or 3");
}

void check_sample(const Executor& exec, const particles::Frame& frame, std::string_view operation) {
  const std::string name = concat(operation, ": the frame");
  check_dimension(operation, frame.cell);
  particles::check_frame(exec, frame, name);
  particles::check_positions(exec, frame, name);
}

void check_periodic(std::string_view operation, const particles::Cell& cell) {
  for (int a = 0; a < cell.dimension; ++a) {
    require(cell.periodic[a], operation, ": the ", "xyz"[a], " axis is open, so the cell has no ",
            "reciprocal lattice; to wrap it all the same, declare it periodic");
  }
}

void check_plane(std::string_view operation, Plane plane, int dimension) {
  require(dimension == 3 || plane == Plane::xy, operation, ": in 2D the only plane is xy");
}

void check_mode_options(std::string_view operation, const ModeOptions& options) {
  require(options.qmax > 0.0 && std::isfinite(options.qmax), operation, ": qmax is ", options.qmax,
          ", but must be positive and finite");
  require(options.tolerance >= least_tolerance && options.tolerance <= greatest_tolerance,
          operation, ": the tolerance is ", options.tolerance, ", but must be ", least_tolerance,
          " to ", greatest_tolerance);
}

}  // namespace amorpha::glass
