#pragma once

#include <amorpha/evolve/model.hpp>
#include <amorpha/evolve/statistics.hpp>

namespace amorpha::workflow {

/// One of the original programs' statistics files, which has a row for each generation.
struct StatisticsLayout {
  /// The traits of the best or the mean organism. The reduced rule sets have no details.
  struct Source {
    const evolve::Traits& traits;
    const evolve::Details* details;
    double cells;  ///< 0 for the best.
  };
  using Row = std::array<double, 10>;

  std::string name;
  std::string header;  ///< Whole lines.
  char separator;
  int digits;
  bool is_mean;
  int values;  ///< After the generation.
  Row (*row_of)(const Source&);
};

[[nodiscard]] std::span<const StatisticsLayout> statistics_layouts(evolve::Rules rules);

}  // namespace amorpha::workflow
