#pragma once

// The fields of all of a job's analyses, under the names that the job knows them by.

#include "workflow/runner/columns.hpp"
#include "workflow/runner/plan.hpp"

namespace amorpha::workflow {

/// As in reference_pe, the input's column pe in the reference frame.
inline constexpr std::string_view reference_prefix = "reference_";

/// A field that an earlier analysis also has gets its analysis's name in front.
class Catalog {
 public:
  struct Origin {
    /// The analysis. One past the last stands for the input's columns in the reference frame.
    std::size_t part;
    std::string name;  ///< Among that part's results.
  };

  /// `inputs` are the columns that the source has.
  Catalog(const Plan& plan, std::vector<std::string> inputs, int dimension);

  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  [[nodiscard]] const std::vector<Field>& fields_in_3d() const { return fields_in_3d_; }
  /// Null for a field of the frame itself, or a column of the input.
  [[nodiscard]] const Origin* origin_of(const std::string& field) const;
  /// Such as voronoi_valid.
  [[nodiscard]] std::string prefixed(std::size_t analysis, const std::string& name) const;

  /// The input's columns that are wanted from the reference frame, by their Origin::name.
  [[nodiscard]] const std::map<std::string, FieldColumn>& reference_columns() const {
    return reference_columns_;
  }
  /// The input's columns that the job's options name, in the reference frame or else in any.
  [[nodiscard]] std::vector<std::string> named_inputs(bool in_reference) const;
  /// The input's column that says where this other one is valid, or nothing.
  [[nodiscard]] std::string flag_of(const std::string& input) const;
  /// Warns of each name in the options that is both a result's and an input column's.
  void report_clashes(const Reporter& reporter) const;

  /// See choose_columns().
  [[nodiscard]] std::vector<FieldColumn> columns(const std::vector<std::string>& names) const;
  /// @throws UsageError unless the name is that of one column. An analysis's own fields come first.
  [[nodiscard]] FieldColumn column(const std::string& name,
                                   std::optional<std::size_t> analysis = std::nullopt) const;
  /// Nothing if no analysis has a NamedClass of this name. Its fields have the job's names.
  /// @throws UsageError if one has, but the job cannot give it.
  [[nodiscard]] std::optional<NamedClass> named_class(const std::string& name) const;

 private:
  [[nodiscard]] std::vector<std::string> named() const;
  [[nodiscard]] std::string job_name(std::size_t analysis, const std::string& field) const;
  void list_fields(int dimension, std::vector<Field>& fields);

  const Plan* plan_;
  std::vector<std::string> inputs_;
  int dimension_;
  std::vector<Field> fields_;
  std::vector<Field> fields_in_3d_;
  std::map<std::string, Origin> origins_;  ///< Of `fields_`.
  std::map<std::string, FieldColumn> reference_columns_;
};

}  // namespace amorpha::workflow
