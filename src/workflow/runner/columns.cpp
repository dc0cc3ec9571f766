#include "workflow/runner/columns.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <amorpha/workflow/reporter.hpp>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

/// The runner's fields, then the analyses'.
std::vector<Field> with_frame_fields(const std::vector<Field>& computed) {
  std::vector<Field> all{{"frame"},
                         {.name = "step", .is_default = false},
                         {"id"},
                         {"type"},
                         {.name = "position", .rank = 1, .prefix = ""}};
  for (const Field& field : computed) {
    const auto same = std::ranges::find(all, field.name, &Field::name);
    (same == all.end() ? all.emplace_back() : *same) = field;
  }
  return all;
}

std::vector<FieldColumn> columns_named(const std::string& name, const std::vector<Field>& fields,
                                       int dimension) {
  std::vector<FieldColumn> found;
  for (const Field& field : fields) {
    if (!field.lacks_option.empty()) continue;
    const bool takes_all = name == field.name || (name == "default" && field.is_default);
    for (const FieldColumn& column : columns_of(field, dimension)) {
      if (takes_all || column.name == name) found.push_back(column);
    }
  }
  return found;
}

[[noreturn]] void refuse_column(const std::string& name, const std::vector<Field>& fields,
                                const std::vector<std::string>& inputs) {
  std::vector<std::string> names;
  std::string without;
  for (const Field& field : fields) {
    if (names.emplace_back(field.name) == name) without = " without " + spelled(field.lacks_option);
  }
  throw UsageError(concat("there is no column ", io::excerpt(name), without,
                          "; choose from default, ", io::joined(names, ", "),
                          ", parts of these such as x, and the input's ",
                          io::joined(inputs, ", ")));
}

}  // namespace

bool is_frame_field(const std::string& name) {
  return std::ranges::count(with_frame_fields({}), name, &Field::name) > 0;
}

std::vector<FieldColumn> columns_of(const Field& field, int dimension) {
  const int count = field.rank == 0 ? 1 : (field.rank == 1 ? dimension : dimension * dimension);
  std::vector<FieldColumn> columns;
  for (int k = 0; k < count; ++k) {
    std::string axes;
    if (field.rank == 2) axes += "xyz"[k / dimension];
    if (field.rank > 0) axes += "xyz"[k % dimension];
    columns.push_back({field.prefix + axes + field.suffix, field.name, k, field.is_exact});
  }
  return columns;
}

std::vector<FieldColumn> choose_columns(const std::vector<std::string>& names, int dimension,
                                        const std::vector<Field>& fields,
                                        const std::vector<Field>& fields_in_3d,
                                        const std::vector<std::string>& inputs) {
  const std::vector<Field> all = with_frame_fields(fields);
  const std::vector<Field> all_in_3d = with_frame_fields(fields_in_3d);
  std::vector<FieldColumn> chosen;
  const auto add = [&](const FieldColumn& column) {
    if (std::ranges::count(chosen, column.name, &FieldColumn::name) == 0) chosen.push_back(column);
  };
  for (const std::string& name : names.empty() ? std::vector<std::string>{"default"} : names) {
    std::ranges::for_each(columns_named(name, all, dimension), add);
    // A z part is passed over in 2D, so that one list serves both dimensions.
    if (!columns_named(name, all_in_3d, 3).empty()) continue;
    if (std::ranges::count(inputs, name) == 0) refuse_column(name, all, inputs);
    add({.name = name, .field = "", .is_exact = true});
  }
  if (chosen.empty()) throw UsageError("the run is 2D, so it has none of the chosen columns");
  return chosen;
}

}  // namespace amorpha::workflow
