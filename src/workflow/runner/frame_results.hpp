#pragma once

#include "workflow/runner/catalog.hpp"

namespace amorpha::workflow {

/// What all of a job's analyses have found in one frame, and any of its columns as numbers on the
/// executor's device.
class FrameResults {
 public:
  /// `inputs` name the frame's columns.
  FrameResults(const Executor& executor, const Frames& its_frames, const Catalog& catalog,
               const std::vector<std::string>& inputs)
      : exec(executor), frames(its_frames), catalog_(catalog), inputs_(inputs), upload_(executor) {}

  /// It lasts until the field is replaced or taken. A field that the frame lacks is NaN, and
  /// so is an earlier result in the input where it is not valid.
  /// @throws InvalidArgument if it holds text, unless `may_be_text`.
  [[nodiscard]] ColumnView view(const FieldColumn& column, bool may_be_text = false);
  /// The reported particles that are valid in this part, or else all that are reported.
  [[nodiscard]] View<const bool, 1> counted(std::optional<std::size_t> part = std::nullopt);
  [[nodiscard]] Index reported() const;
  /// The table, after the columns that place the frame along the run. Without columns of its
  /// own it needs `rows`.
  [[nodiscard]] Table placed(Table table, std::optional<Index> rows = std::nullopt) const;
  /// Moves the fields out, under the job's names.
  [[nodiscard]] std::map<std::string, FieldValues> take_fields();

  const Executor& exec;
  const Frames& frames;
  std::vector<Results> parts;  ///< See Catalog::Origin.

 private:
  template <class T, int Rank>
  [[nodiscard]] View<const double, 1> reals(const Array<T, Rank>& array, int component = 0);

  const Catalog& catalog_;
  const std::vector<std::string>& inputs_;
  Upload upload_;
  std::map<std::optional<std::size_t>, View<const bool, 1>> counted_;
};

/// @throws InvalidArgument unless each field has so many rows.
void check_rows(const Results& results, Index rows);

}  // namespace amorpha::workflow
