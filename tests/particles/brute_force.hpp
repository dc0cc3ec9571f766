#pragma once

// Neighbours and strain straight from their definitions, in long double, sharing no code with
// the library.

#include <amorpha/particles/strain.hpp>
#include <random>
#include <vector>

namespace amorpha::testing {

using Point = std::array<long double, 4>;
using Tensor = std::array<Point, 4>;

struct Configuration {
  particles::Cell cell;
  std::vector<particles::CellVector> positions = {};
  std::vector<std::int64_t> ids = {};
  std::vector<std::int32_t> types = {};
  std::vector<double> diameters = {};
  std::optional<particles::Cell> unflipped = std::nullopt;
};

/// A configuration on a device. Its rows are four numbers apart in every dimension.
class Uploaded {
 public:
  Uploaded(const Executor& exec, const Configuration& source);
  particles::Frame frame;

 private:
  Array<particles::CellVector, 1> positions_;
  Array<std::int64_t, 1> ids_;
  Array<std::int32_t, 1> types_;
  Array<double, 1> diameters_;
};

struct Bond {
  int i;
  int j;
  std::array<int, 4> shift;
  Point vector;
};

/// Tries every pair in every image that could be in reach.
std::vector<Bond> all_bonds(const Configuration& frame, const particles::NeighborOptions& options);

struct ExpectedStrain {
  int neighbors = 0;
  Tensor gradient{};
  long double d2min = 0;         ///< Summed.
  long double bond_squares = 0;  ///< Σ|d|²
  long double condition = 0;     ///< Of Y, over the directions kept.
  bool valid = false;
  bool is_borderline = false;  ///< An eigenvalue is close to a threshold.
};

/// For frames whose rows correspond.
std::vector<ExpectedStrain> expected_strain(const Configuration& reference,
                                            const Configuration& current,
                                            const particles::StrainOptions& options);

/// A seeded problem: any dimension, tilt, periodicity, rule and cutoff, thin cells among them.
struct Problem {
  Configuration reference;
  Configuration current;
  particles::StrainOptions options;
};
Problem random_problem(unsigned seed);

/// `n` uniformly random particles in a cell, and the same moved with the cell `to` plus noise.
Configuration scattered(const particles::Cell& cell, int n, std::mt19937_64& random);
Configuration deformed(const Configuration& from, const particles::Cell& to, double noise,
                       std::mt19937_64& random);

}  // namespace amorpha::testing
