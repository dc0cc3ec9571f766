#pragma once

// The options that reduce any column of a job. docs/fields.md describes them.

#include <amorpha/workflow/analysis.hpp>

#include "particles/fields/groups.hpp"

namespace amorpha::workflow {

/// Their title in the help.
inline constexpr const char* reductions_group = "Reductions";

/// The most classes that get columns of their own.
inline constexpr Index most_shown_classes = 32;

struct Reducing {
  std::vector<std::pair<std::string, particles::Reduction>> reductions;
  std::vector<std::string> by;      ///< Columns, or the name of a NamedClass.
  std::vector<std::string> listed;  ///< The classes that get columns; empty for the first frame's.
  std::vector<std::pair<std::string, std::string>> correlations;
  std::optional<particles::ProfileOptions> profile;  ///< But for its bins.
  int profile_numbers = 0;  ///< How many its vector or point was given with.
  int profile_bins = particles::ProfileOptions{}.bins;
  std::vector<std::string> mapped;
  particles::MapOptions map;
  std::deque<Output> outputs;

  void declare(Options& options);
  /// All columns that the options name.
  [[nodiscard]] std::vector<std::string> named_columns() const;
  /// @throws UsageError if an option would show in no result that is wanted.
  void check_has_results(const std::function<bool(const std::string&)>& wants) const;
};

/// Such as "mean_d2min" or "share_d2min_above_0.1".
[[nodiscard]] std::string reduced_name(const std::string& column, particles::Reduction reduction);

}  // namespace amorpha::workflow
