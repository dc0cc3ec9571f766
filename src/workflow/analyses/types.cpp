#include "workflow/analyses/types.hpp"

#include <amorpha/core/spelling.hpp>

#include "io/text.hpp"

namespace amorpha::workflow {

void Partials::declare(Options& options, std::string help) {
  options.add("partial", &is_wanted_, "", std::move(help));
}

int Partials::start(const Executor& exec, const io::Snapshot& first) {
  if (!is_wanted_) return 0;
  types_ = first.count_types(exec);
  require(!types_.empty(), "the columns of ", spelled("partial"),
          " need the particles' types, but there are none");
  are_numbers_ = first.types.names.empty();
  // Labels are coded as they turn up, which depends on the order of the rows.
  if (!are_numbers_) std::ranges::sort(types_, {}, &io::TypeCount::name);
  return static_cast<int>(types_.size());
}

particles::Frame Partials::coded(const Executor& exec, const Frames& frames, Upload& upload) const {
  particles::Frame frame{.positions = frames.on_device.positions, .cell = frames.on_device.cell};
  if (!is_wanted_) return frame;
  const auto place_of = [&](const io::TypeCount& type) {
    const auto found = std::ranges::find(types_, type.name, &io::TypeCount::name);
    require(found != types_.end(), "the type ", io::excerpt(type.name),
            " is not in the first frame, so it has no column",
            worded("; leave it out with --types", ""));
    return static_cast<std::int32_t>(found - types_.begin());
  };
  const io::Snapshot& current = frames.current;
  frame.types =
      upload(type_values<std::int32_t>(exec, current, current.count_types(exec), place_of));
  return frame;
}

Value Partials::key_of(std::size_t type) const {
  return are_numbers_ ? Value(Index{types_[type].code}) : Value(types_[type].name);
}

void Partials::add_column(Table& table, const std::string& name, std::size_t type,
                          std::vector<double> values) const {
  table.columns.push_back(
      {concat(name, "_", name_of(type)), std::move(values), std::pair(key_of(type), key_of(type))});
}

void Partials::add_columns(Table& table, const std::string& name,
                           const Array<double, 3>& values) const {
  for (std::size_t a = 0; a < types_.size(); ++a) {
    for (std::size_t b = a; b < types_.size(); ++b) {
      const View<const double, 1> part(&values(a, b, 0), {values.extent(2)});
      table.add(concat(name, "_", types_[a].name, "_", types_[b].name), part).types = {key_of(a),
                                                                                       key_of(b)};
    }
  }
}

}  // namespace amorpha::workflow
