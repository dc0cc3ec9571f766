#include "workflow/runner/columns.hpp"

#include <algorithm>
#include <amorpha/core/spelling.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <unordered_map>
#include <unordered_set>

#include "io/column_groups.hpp"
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

/// The columns that each name of --columns stands for.
class Offer {
 public:
  /// A column keeps its first offer.
  void add(const FieldColumn& column, bool is_default) {
    if (!columns_.emplace(column.name, column).second) return;
    if (is_default) groups_["default"].push_back(column.name);
    if (!column.field.empty()) groups_[column.field].push_back(column.name);
  }

  void add(const Field& field, int dimension) {
    if (!field.lacks_option.empty()) return;
    for (const FieldColumn& column : columns_of(field, dimension)) add(column, field.is_default);
  }

  void add_group(const std::string& name, const std::vector<std::string>& columns) {
    if (!has(name)) groups_[name] = columns;
  }

  [[nodiscard]] bool has(const std::string& name) const {
    return columns_.contains(name) || groups_.contains(name);
  }

  /// Each column once. Names that it lacks are passed over.
  [[nodiscard]] std::vector<FieldColumn> take(const std::vector<std::string>& names) const {
    std::vector<FieldColumn> chosen;
    std::unordered_set<std::string> taken;
    for (const std::string& name : names.empty() ? std::vector<std::string>{"default"} : names) {
      const auto group = groups_.find(name);
      for (const std::string& part : group == groups_.end() ? std::vector{name} : group->second) {
        if (columns_.contains(part) && taken.insert(part).second)
          chosen.push_back(columns_.at(part));
      }
    }
    if (chosen.empty()) throw UsageError("the run is 2D, so it has none of the chosen columns");
    return chosen;
  }

 private:
  std::unordered_map<std::string, FieldColumn> columns_;
  std::unordered_map<std::string, std::vector<std::string>> groups_;
};

/// These are not among a frame's columns, even if its file has them.
bool has_role(const std::string& name) {
  return name == "id" || name == "type" || name == "x" || name == "y" || name == "z";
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
  constexpr std::array fields{"frame", "step", "time", "id", "type", "position", "image"};
  return std::ranges::count(fields, name) > 0;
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
  Offer offer;
  Offer in_3d;
  for (const Field& field : all) offer.add(field, dimension);
  for (const Field& field : with_frame_fields(fields_in_3d)) in_3d.add(field, 3);
  for (const std::string& name : inputs) {
    if (!in_3d.has(name)) offer.add({.name = name, .field = "", .is_exact = true}, false);
  }
  for (const io::ColumnGroup& group : io::find_groups(inputs)) {
    if (!in_3d.has(group.name())) offer.add_group(group.name(), group.parts);
  }
  // A z part is passed over in 2D, so that one list serves both dimensions.
  for (const std::string& name : names) {
    if (!offer.has(name) && !in_3d.has(name)) refuse_column(name, all, inputs);
  }
  return offer.take(names);
}

std::vector<std::string> inputs_among(std::vector<std::string> names,
                                      const std::vector<Field>& fields_in_3d,
                                      const std::vector<std::string>& inputs) {
  Offer in_3d;
  for (const Field& field : with_frame_fields(fields_in_3d)) in_3d.add(field, 3);
  const std::unordered_set<std::string> known(inputs.begin(), inputs.end());
  for (const io::ColumnGroup& group : io::find_groups(inputs)) {
    const std::string name = group.name();
    if (std::ranges::count(names, name) > 0 && !in_3d.has(name) && !known.contains(name))
      names.insert(names.end(), group.parts.begin(), group.parts.end());
  }
  std::erase_if(names, [&](const auto& name) { return in_3d.has(name) || !known.contains(name); });
  return names;
}

std::vector<std::string> inputs_to_copy(const std::vector<std::string>& names,
                                        const std::vector<std::string>& inputs) {
  std::unordered_set<std::string> wanted(names.begin(), names.end());
  for (const io::ColumnGroup& group : io::find_groups(inputs)) {
    if (wanted.contains(group.name())) wanted.insert(group.parts.begin(), group.parts.end());
  }
  std::vector<std::string> chosen;
  std::ranges::copy_if(inputs, std::back_inserter(chosen), [&](const std::string& name) {
    return !has_role(name) && wanted.erase(name) > 0;
  });
  return chosen;
}

std::vector<std::string> names_of(const std::vector<io::Column>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &io::Column::name);
  return names;
}

std::vector<FieldColumn> copied_columns(const std::vector<std::string>& names,
                                        const io::Snapshot& frame, io::TableFormat format,
                                        bool is_exact) {
  using enum io::TableFormat;
  const bool is_table = format == csv || format == text;
  const std::vector<std::string> inputs = names_of(frame.columns);
  const auto is_input = [&](std::string_view name) { return std::ranges::count(inputs, name) > 0; };
  Offer offer;
  // Other formats have these three in each frame's header.
  for (const auto& [name, is_known] : {std::pair{"frame", true},
                                       {"step", frame.header.step.has_value()},
                                       {"time", frame.header.time.has_value()}}) {
    if (is_input(name)) {
      if (is_table) offer.add({.name = name, .field = "", .is_exact = is_exact}, true);
    } else if (is_known) {
      offer.add({.name = name, .field = name, .is_exact = true}, is_table);
    }
  }
  // Row numbers must not pass for ids, or rows that change their order would go unnoticed.
  offer.add({.name = "id", .is_default = frame.has_ids || frame.has_fixed_rows}, 0);
  const bool has_types = frame.types.codes.size() == frame.size();
  offer.add({.name = "type", .is_default = has_types || format == lammps_dump}, 0);
  offer.add({.name = "position", .rank = 1, .prefix = "", .is_exact = is_exact}, frame.dimension());
  for (const std::string axis : {"x", "y", "z"}) {
    if (frame.is_unwrapped) offer.add_group(axis + "u", {axis});
  }
  // GSD has images in some frames only, and a table needs the same columns in all.
  const bool has_images = !frame.images.empty() && !(is_table && is_input("image[1]"));
  if (has_images) offer.add({.name = "image", .rank = 1, .prefix = "i"}, frame.dimension());
  for (const std::string& name : inputs) {
    require(!has_role(name), "the column ", io::excerpt(name),
            " has the name of the frame's own ids, types or positions; rename it");
    if (frame.is_unwrapped && (name == "xu" || name == "yu" || name == "zu")) continue;
    offer.add({.name = name, .field = "", .is_exact = is_exact},
              !(has_images && name.starts_with("image[")));
  }
  for (const io::ColumnGroup& group : io::find_groups(inputs))
    offer.add_group(group.name(), group.parts);
  for (const std::string& name : names) {
    require(offer.has(name) || name == "z", "there is no column ", io::excerpt(name),
            "; choose from default, frame, id, type, position and the input's ",
            io::joined(frame.header.column_names, ", "));
  }
  std::vector<std::string> all = names;
  if (!all.empty() && (format == extended_xyz || format == gsd)) all.emplace_back("position");
  std::vector<FieldColumn> chosen = offer.take(all);
  if (is_table && is_input("frame") &&
      std::ranges::count(chosen, "frame", &FieldColumn::name) > 0) {
    const Array<double, 1> numbers = io::numbers_of<double>(
        Executor::cpu(1), *std::ranges::find(frame.columns, "frame", &io::Column::name));
    require(std::equal(numbers.data() + std::min<Index>(numbers.size(), 1),
                       numbers.data() + numbers.size(), numbers.data()),
            "the column 'frame' differs between particles, but in a table it tells the frames "
            "apart; give it another name with ",
            spelled("rename"));
  }
  return chosen;
}

}  // namespace amorpha::workflow
