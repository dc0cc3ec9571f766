#include "glass/workload.hpp"

#include <algorithm>
#include <iomanip>

#include "core/small_factorizations.hpp"
#include "glass/memory_claim.hpp"
#include "particles/lattice.hpp"

namespace amorpha::glass {
namespace {

double grid_points(const Mesh& mesh) {
  return 1.0 * mesh.points[0] * mesh.points[1] * mesh.points[2];
}

/// Half of those in the ellipse or ellipsoid that the mesh reaches.
double mode_count(const Mesh& mesh) {
  constexpr std::array filled{1.0, 1.0, std::numbers::pi / 4.0, std::numbers::pi / 6.0};
  double count = 0.5 * filled.at(3 - std::ranges::count(mesh.reach, 0));
  for (const int reach : mesh.reach) count *= 2.0 * reach + 1.0;
  return count;
}

double peak_bytes(const Executor& exec, const Mesh& mesh, const Workload& workload) {
  constexpr double cufft_work = 8.0;
  const MemoryRates& rates = workload.rates;
  const double points = grid_points(mesh);
  const double row_ends = sizeof(double) * max_window_width * points / mesh.points[2];
  const double with_grid = (rates.per_point + (exec.is_cuda() ? cufft_work : 0.0)) * points +
                           row_ends + rates.beside_grid * mode_count(mesh);
  // See spread_particles(): a batch's windows and keys lie beside the grid alone.
  const double batch =
      std::min(static_cast<double>(workload.particles), std::max(0x1p20, points / 64.0));
  const double spreading =
      sizeof(double) * points + row_ends + rates.beside_grid * mode_count(mesh) +
      batch * (32.0 + (mesh.window.width + 3.0) * mesh.dimension * sizeof(double));
  return rates.per_particle * static_cast<double>(workload.particles) +
         sizeof(Mode) * mode_count(mesh) +
         std::max({with_grid, spreading, rates.after_grid * mode_count(mesh)});
}

std::string gigabytes(double bytes) { return concat(std::setprecision(3), bytes / 1e9, " GB"); }

}  // namespace

double Workload::volume() const {
  return std::abs(invert(particles::completed(cell).vectors).determinant);
}

double Workload::cost() const {
  constexpr double oversampling = 1.5;
  double points = 1.0;
  for (int a = 0; a < cell.dimension; ++a) {
    points *= std::max(oversampling * options.qmax * norm(cell.vectors[a]) / std::numbers::pi,
                       2.0 * max_window_width);
  }
  return points + (cell.dimension == 2 ? 5.0 : 25.0) * static_cast<double>(particles);
}

double Workload::bytes(const Executor& exec) const {
  const std::optional<Mesh> mesh = choose_mesh(cell, particles, options);
  return mesh ? peak_bytes(exec, *mesh, *this) : std::numeric_limits<double>::infinity();
}

std::string first_that_fits(double start, double limit, double budget,
                            const std::function<double(double)>& bytes_at) {
  constexpr std::array digits{1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0};
  const auto [low, high] = std::minmax(start, limit);
  std::vector<double> values;
  for (auto power = static_cast<int>(std::floor(std::log10(low))); std::pow(10.0, power) <= high;
       ++power) {
    for (const double digit : digits) values.push_back(digit * std::pow(10.0, power));
  }
  std::erase_if(values, [&](double value) { return value <= low || value >= high; });
  if (limit < start) std::ranges::reverse(values);
  for (const double value : values) {
    const double bytes = bytes_at(value);
    if (bytes < budget) return concat(value, " (", gigabytes(bytes), ")");
  }
  return {};
}

Advice lower_qmax(const Executor& exec, const Workload& workload) {
  return [&](double budget) {
    const double qmax = workload.options.qmax;
    const std::string fitting =
        first_that_fits(qmax, std::max(1e-12 * qmax, 1e-300), budget, [&](double value) {
          Workload trial = workload;
          trial.options.qmax = value;
          return trial.bytes(exec);
        });
    return concat("the wavevectors are those of the whole cell, however empty, so lower qmax",
                  fitting.empty() ? "" : " to " + fitting);
  };
}

void with_spectrum(const Executor& exec, std::string_view operation, const Workload& workload,
                   const Advice& advice, const std::function<void(const Spectrum&)>& work) {
  // What is free changes, and what is advised must still fit at the next try.
  constexpr double advised_share = 0.7;
  const std::optional<Mesh> mesh = choose_mesh(workload.cell, workload.particles, workload.options);
  const double bytes =
      mesh ? peak_bytes(exec, *mesh, workload) : std::numeric_limits<double>::infinity();
  const MemoryClaim claim(exec, bytes);
  if (!mesh) {
    throw InvalidArgument(concat(operation, ": wavevectors up to ", workload.options.qmax,
                                 " need a grid of too many points, as the limit is ",
                                 max_grid_points, "; ", advice(advised_share * claim.capacity())));
  }
  const std::string shortage =
      concat(operation, ": ", exec.device().name(), " is out of memory for a grid of ",
             static_cast<Index>(grid_points(*mesh)), " points, which needs ", gigabytes(bytes));
  if (!claim.is_granted()) {
    throw OutOfMemory(concat(shortage, " where ", gigabytes(claim.capacity()), " are available; ",
                             advice(advised_share * claim.capacity())));
  }
  try {
    work(Spectrum(exec, *mesh));
  } catch (const OutOfMemory&) {
    throw OutOfMemory(concat(shortage, "; free some, or work on less: ", advice(0.25 * bytes)));
  }
}

}  // namespace amorpha::glass
