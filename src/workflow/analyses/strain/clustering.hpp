#pragma once

#include <amorpha/particles/neighbors.hpp>
#include <amorpha/workflow/analysis.hpp>

#include "workflow/analyses/strain/fields.hpp"

namespace amorpha::workflow {

/// The options "clusters", "cluster-field" and "events", and the results that they ask for.
class Clustering {
 public:
  void declare(Declaration& declared);
  /// @throws InvalidArgument if the options do not fit together.
  void validate() const;

  [[nodiscard]] bool is_given() const { return threshold_.has_value(); }
  /// The column that is held to the threshold.
  [[nodiscard]] const std::string& column() const { return column_; }

  void start(const Setup& setup);

  /// Adds the field `cluster`, the summary's counts and any events to the fit's results. `current`
  /// is on the device, and `load` is what the pair's strain loads.
  void add(const Executor& exec, const Frames& frames, const particles::Frame& current,
           const particles::NeighborOptions& neighbors, const ColumnView& column,
           const LeadingStrain& load, Results& results) const;

 private:
  std::optional<double> threshold_;
  std::string column_ = "d2min";
  bool takes_low_values_ = false;
  bool has_events_ = false;
};

}  // namespace amorpha::workflow
