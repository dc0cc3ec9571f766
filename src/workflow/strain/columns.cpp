#include "workflow/strain/columns.hpp"

#include <algorithm>
#include <amorpha/workflow/reporter.hpp>
#include <array>
#include <string_view>

#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

/// A quantity's columns are named prefix + axes + suffix.
struct Group {
  std::string_view name;
  Quantity quantity;
  int rank = 0;
  bool is_default = true;
  std::string_view prefix = name;
  std::string_view suffix = {};
};

constexpr std::array groups{
    Group{"frame", Quantity::frame},
    Group{"step", Quantity::step, 0, false},
    Group{"id", Quantity::id},
    Group{"type", Quantity::type},
    Group{"position", Quantity::position, 1, true, ""},
    Group{"position0", Quantity::reference_position, 1, false, "", "0"},
    Group{"neighbors", Quantity::neighbors},
    Group{"valid", Quantity::valid},
    Group{"d2min", Quantity::d2min},
    Group{"F", Quantity::gradient, 2},
    Group{"shear_strain", Quantity::shear_strain},
    Group{"volumetric_strain", Quantity::volumetric_strain},
    Group{"F-I", Quantity::displacement_gradient, 2, false, "H"},
    Group{"E", Quantity::green_strain, 2, false},
    Group{"R", Quantity::rotation, 2, false},
    Group{"U", Quantity::stretch, 2, false},
    Group{"nonaffine", Quantity::nonaffine_displacement, 1, false, "nonaffine_"},
    Group{"cluster", Quantity::cluster},
};

std::vector<StrainColumn> columns_of(const Group& group, int dimension) {
  const int count = group.rank == 0 ? 1 : (group.rank == 1 ? dimension : dimension * dimension);
  std::vector<StrainColumn> columns;
  for (int k = 0; k < count; ++k) {
    std::string axes;
    if (group.rank == 1) axes = "xyz"[k];
    if (group.rank == 2) axes = tensor_suffix(k, dimension);
    columns.push_back({concat(group.prefix, axes, group.suffix), group.quantity, k});
  }
  return columns;
}

std::vector<StrainColumn> computed_columns(const std::string& name, int dimension,
                                           bool has_clusters) {
  std::vector<StrainColumn> found;
  for (const Group& group : groups) {
    if (group.quantity == Quantity::cluster && !has_clusters) continue;
    const bool takes_all = name == group.name || (name == "default" && group.is_default);
    for (const StrainColumn& column : columns_of(group, dimension)) {
      if (takes_all || column.name == name) found.push_back(column);
    }
  }
  return found;
}

[[noreturn]] void refuse_column(const std::string& name,
                                const std::vector<std::string>& available) {
  std::vector<std::string> names;
  names.reserve(groups.size());
  for (const Group& group : groups) names.emplace_back(group.name);
  throw UsageError(concat("there is no column ", io::excerpt(name),
                          name == "cluster" ? " without --clusters" : "", "; choose from default, ",
                          io::joined(names, ", "),
                          ", parts of these such as x0 or Fxy, and the "
                          "input's ",
                          io::joined(available, ", ")));
}

}  // namespace

std::string tensor_suffix(int component, int dimension) {
  return {"xyz"[component / dimension], "xyz"[component % dimension]};
}

bool StrainColumns::need(Quantity quantity) const {
  return std::ranges::find(list, quantity, &StrainColumn::quantity) != list.end();
}

StrainColumns choose_columns(const std::vector<std::string>& names, int dimension,
                             bool has_clusters, const std::vector<std::string>& available) {
  StrainColumns chosen;
  const auto add = [&](const StrainColumn& column) {
    if (std::ranges::count(chosen.list, column.name, &StrainColumn::name) > 0) return;
    chosen.list.push_back(column);
    if (column.quantity == Quantity::input) chosen.inputs.push_back(column.name);
  };
  for (const std::string& name : names.empty() ? std::vector<std::string>{"default"} : names) {
    std::ranges::for_each(computed_columns(name, dimension, has_clusters), add);
    // A z part is passed over in 2D, so that one list serves both dimensions.
    if (!computed_columns(name, 3, has_clusters).empty()) continue;
    if (std::ranges::count(available, name) == 0) refuse_column(name, available);
    add({name, Quantity::input, static_cast<int>(chosen.inputs.size())});
  }
  if (chosen.list.empty()) throw UsageError("the run is 2D, so it has none of the chosen columns");
  return chosen;
}

}  // namespace amorpha::workflow
