#pragma once

#include <amorpha/evolve/statistics.hpp>

#include "evolve/standard/organism.hpp"

namespace amorpha::evolve::standard {

/// An organism's part of the statistics, or a sum of such.
struct Record {
  double fitness;
  double error;
  double parent_error;
  double genome_size;
  std::array<double, 4> counts;  ///< This and the next are as in Census.
  std::array<double, 4> mean_lengths;
  std::array<double, mutation_kinds> events;
  Outside outside;

  /// The mean traits, if this record is the sum of `count` records.
  [[nodiscard]] Traits traits(double count = 1) const;
  [[nodiscard]] Details details(double count = 1) const;
};

inline constexpr int record_numbers = sizeof(Record) / sizeof(double);

using EventCounts = std::array<std::int32_t, mutation_kinds>;

[[nodiscard]] AMORPHA_HD inline Record record_of(const Organism& organism, double parent_error,
                                                 const EventCounts& events) {
  Record record;
  record.fitness = organism.fitness;
  record.error = organism.error;
  record.parent_error = parent_error;
  record.genome_size = organism.length;
  record.mean_lengths = organism.census.mean_lengths;
  for (int i = 0; i < 4; ++i) record.counts[i] = organism.census.counts[i];
  for (int i = 0; i < mutation_kinds; ++i) record.events[i] = events[i];
  for (int i = 0; i < 8; ++i) record.outside[i] = organism.outside[i];
  return record;
}

}  // namespace amorpha::evolve::standard
