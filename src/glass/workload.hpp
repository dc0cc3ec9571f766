#pragma once

// What the modes of a frame will cost, so that too large a grid is refused before any work, with a
// value of an option that would fit.

#include <functional>

#include "glass/spectrum.hpp"

namespace amorpha::glass {

/// What an operation holds besides the list of modes, in bytes.
struct MemoryRates {
  double per_point = 16.0;    ///< The grid and its half spectrum.
  double beside_grid = 0.0;   ///< For each mode, while there is a grid.
  double after_grid = 0.0;    ///< For each mode, at the most, when there is none.
  double per_particle = 0.0;  ///< If they are made for the operation.
};

struct Workload {
  particles::Cell cell;  ///< Periodic.
  Index particles = 0;
  ModeOptions options;
  MemoryRates rates;

  [[nodiscard]] double volume() const;

  /// A rough measure of the time on any device, in grid points.
  [[nodiscard]] double cost() const;

  /// About the peak on this device; infinite if the grid is over max_grid_points.
  [[nodiscard]] double bytes(const Executor& exec) const;
};

/// Tries round values from `start` towards `limit`, and gives a text such as "2.5 (1.3 GB)" for the
/// first at which `bytes_at` is within the budget. It is empty if there is none.
[[nodiscard]] std::string first_that_fits(double start, double limit, double budget,
                                          const std::function<double(double)>& bytes_at);

/// The way out of too large a grid, for a budget in bytes.
using Advice = std::function<std::string(double)>;

/// Where the caller gives qmax. It borrows both arguments.
[[nodiscard]] Advice lower_qmax(const Executor& exec, const Workload& workload);

/// Calls `work` with the workload's spectrum.
///
/// @throws InvalidArgument if the grid is over the limit; OutOfMemory if the device cannot hold it.
void with_spectrum(const Executor& exec, std::string_view operation, const Workload& workload,
                   const Advice& advice, const std::function<void(const Spectrum&)>& work);

}  // namespace amorpha::glass
