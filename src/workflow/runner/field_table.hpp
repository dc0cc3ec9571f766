#pragma once

#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/results.hpp>

#include "workflow/runner/columns.hpp"

namespace amorpha::workflow {

/// Borrows the chosen columns of one frame's particles.
class FieldTable {
 public:
  /// Brings the fields that `columns` name to where the frame lies. `inputs` name the frame's
  /// columns.
  FieldTable(const Executor& exec, const io::Snapshot& frame,
             std::map<std::string, FieldValues>& fields, const std::vector<FieldColumn>& columns,
             const std::vector<std::string>& inputs);
  FieldTable(const FieldTable&) = delete;
  FieldTable& operator=(const FieldTable&) = delete;
  ~FieldTable() = default;

  /// On the host: the frame with its selected rows, and as its columns those of the table that are
  /// not its own.
  [[nodiscard]] io::Snapshot copy(const Executor& exec) const;

  io::Table table;

 private:
  const std::vector<FieldColumn>& columns_;
  const Array<double, 2>* positions_;
  Index step_;
};

}  // namespace amorpha::workflow
