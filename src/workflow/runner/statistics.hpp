#pragma once

// The tables that reduce a frame's columns: the summary, the profile, the classes and the map.

#include "particles/fields/extent.hpp"
#include "workflow/runner/classes.hpp"

namespace amorpha::workflow {

class Reducer {
 public:
  /// @throws UsageError if the job lacks a column that its options name, or the first frame cannot
  /// be cut as they ask.
  Reducer(const Executor& exec, const Plan& plan, const Catalog& catalog,
          const io::Snapshot& first);

  /// All that its tables are made from.
  [[nodiscard]] std::vector<FieldColumn> columns() const;

  /// The columns of --by if their classes must be read off the first frame, and else none.
  [[nodiscard]] std::span<const FieldColumn> unsettled_classes() const;
  /// @throws UsageError if they are too many for columns, and no other table shows them.
  void settle_classes(FrameResults& first, const Reporter& reporter);

  /// The tables that are wanted.
  [[nodiscard]] std::vector<Table> tables(FrameResults& found) const;

 private:
  struct Reduced {
    FieldColumn column;
    particles::Reduction reduction;
  };

  [[nodiscard]] static std::vector<double> reduced(FrameResults& found,
                                                   const particles::Groups& groups,
                                                   const Reduced& each);
  void add_usual_statistics(FrameResults& found, Table& summary) const;
  /// Adds those that the table lacks, over all groups, and then for each shown class. Without
  /// `rows`, the table has one for all reported particles.
  void add_reductions(FrameResults& found, const particles::Groups* rows,
                      const particles::Groups* shown, Table& table) const;
  [[nodiscard]] Table summary(FrameResults& found, const particles::Groups* shown) const;
  [[nodiscard]] Table profile(FrameResults& found, const particles::Groups* shown) const;
  [[nodiscard]] Table class_table(FrameResults& found, const FrameClasses& classes) const;
  [[nodiscard]] Table map(FrameResults& found) const;

  const Plan& plan_;
  const Catalog& catalog_;
  std::vector<std::pair<FieldColumn, Statistics>> usual_;  ///< That the analyses ask for.
  std::vector<Reduced> reduced_;
  std::vector<Reduced> by_class_;  ///< The same, or else the means of the usual fields.
  std::optional<Classifier> classifier_;
  std::vector<std::array<FieldColumn, 2>> correlated_;
  std::vector<FieldColumn> mapped_;
  particles::Extent extent_;  ///< Of the first frame.
};

}  // namespace amorpha::workflow
