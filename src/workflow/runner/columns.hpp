#pragma once

// Which columns a job's table of particles has.

#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/results.hpp>

namespace amorpha::workflow {

struct FieldColumn {
  std::string name;
  /// The analyses' field, or one that the runner has: frame, step, id, type, position, and for a
  /// copy time and image. Empty for a column of the input.
  std::string field;
  int component = 0;  ///< Row-major in a vector or tensor.
  bool is_exact = false;
};

/// Whether the runner has this field without any analysis.
[[nodiscard]] bool is_frame_field(const std::string& name);

[[nodiscard]] std::vector<FieldColumn> columns_of(const Field& field, int dimension);

/// Turns the names of columns and of fields, such as F, into columns. No name gives the default.
/// `fields` are those in this dimension, `fields_in_3d` their counterparts, and `inputs` the
/// input's columns.
///
/// @throws UsageError for an unknown name.
[[nodiscard]] std::vector<FieldColumn> choose_columns(const std::vector<std::string>& names,
                                                      int dimension,
                                                      const std::vector<Field>& fields,
                                                      const std::vector<Field>& fields_in_3d,
                                                      const std::vector<std::string>& inputs);

/// Those of the names that choose_columns() could take for columns of the input.
[[nodiscard]] std::vector<std::string> inputs_among(std::vector<std::string> names,
                                                    const std::vector<Field>& fields_in_3d,
                                                    const std::vector<std::string>& inputs);

/// Those of the input's columns that a copy with these names must read.
[[nodiscard]] std::vector<std::string> inputs_to_copy(const std::vector<std::string>& names,
                                                      const std::vector<std::string>& inputs);

/// As choose_columns(), for a copy of the frame. The default is all that the frame has.
/// @throws InvalidArgument
[[nodiscard]] std::vector<FieldColumn> copied_columns(const std::vector<std::string>& names,
                                                      const io::Snapshot& frame,
                                                      io::TableFormat format, bool is_exact);

[[nodiscard]] std::vector<std::string> names_of(const std::vector<io::Column>& columns);

}  // namespace amorpha::workflow
