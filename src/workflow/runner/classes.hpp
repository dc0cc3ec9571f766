#pragma once

// The classes of --by.

#include "workflow/runner/frame_results.hpp"

namespace amorpha::workflow {

/// The classes that one frame has.
struct FrameClasses {
  particles::Groups groups;
  std::vector<std::string> names;   ///< Of each group.
  std::vector<std::int32_t> order;  ///< The groups by their numbers, or labels.
  bool are_numbers = false;         ///< Each name is one integer.
};

class Classifier {
 public:
  /// @throws UsageError if the job lacks a column, or a listed class cannot occur.
  Classifier(const Reducing& reducing, const Catalog& catalog);

  [[nodiscard]] const std::vector<FieldColumn>& columns() const { return columns_; }
  /// A particle that is not valid in one of the columns' analyses, or has NaN, is in no class.
  [[nodiscard]] FrameClasses classify(FrameResults& found) const;

  /// The classes that get columns of their own, with "rest" last unless they are all the types.
  [[nodiscard]] const std::vector<std::string>& shown() const { return shown_; }
  /// Shows all of these. False if they are too many.
  [[nodiscard]] bool show_all(const FrameClasses& classes);
  /// A group for each of shown(). @throws InvalidArgument for a class that none of them holds.
  [[nodiscard]] particles::Groups shown_groups(const Executor& exec,
                                               const FrameClasses& classes) const;

 private:
  [[nodiscard]] std::string name_of(std::vector<std::string> parts) const;
  void show_listed(std::vector<std::string> listed);
  /// As name_of() would give it. @throws UsageError
  [[nodiscard]] std::string with_named_class(const std::string& item) const;

  std::vector<FieldColumn> columns_;
  std::optional<NamedClass> named_;  ///< The first among them.
  std::size_t before_named_ = 0;     ///< So many columns.
  std::vector<std::string> shown_;
  bool has_rest_ = true;
};

}  // namespace amorpha::workflow
