#pragma once

#include <amorpha/evolve/statistics.hpp>

#include "evolve/standard/organism.hpp"

namespace amorpha::evolve::standard {

/// Of coding RNAs, other RNAs, functional genes and other genes.
struct Census {
  std::array<double, 4> counts{};
  std::array<double, 4> mean_lengths{};
};

[[nodiscard]] Census census_of(const Annotation& features);
[[nodiscard]] Outside outside_of(const Organism& organism);

/// An organism's share of the statistics, or a sum of such.
struct Record {
  double fitness = 0.0;
  double error = 0.0;
  double parent_error = 0.0;
  double genome_size = 0.0;
  Census census;
  std::array<double, mutation_kinds> events{};

  Record& operator+=(const Record& other);

  /// Of the mean, if this is the sum of `count`.
  [[nodiscard]] Traits traits(double count = 1) const;
  [[nodiscard]] Details details(const Outside& outside, double count = 1) const;
};

inline Record& Record::operator+=(const Record& other) {
  fitness += other.fitness;
  error += other.error;
  parent_error += other.parent_error;
  genome_size += other.genome_size;
  for (int i = 0; i < 4; ++i) census.counts[i] += other.census.counts[i];
  for (int i = 0; i < 4; ++i) census.mean_lengths[i] += other.census.mean_lengths[i];
  for (int kind = 0; kind < mutation_kinds; ++kind) events[kind] += other.events[kind];
  return *this;
}

}  // namespace amorpha::evolve::standard
