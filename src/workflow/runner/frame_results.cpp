#include "workflow/runner/frame_results.hpp"

#include <algorithm>
#include <limits>

#include "io/frame_arrays.hpp"
#include "io/text.hpp"
#include "particles/fields/rows.hpp"
#include "workflow/runner/tables.hpp"

namespace amorpha::workflow {

template <class T, int Rank>
View<const double, 1> FrameResults::reals(const Array<T, Rank>& array, int component) {
  const View<const T, Rank> values = upload_(array.view());
  if constexpr (std::is_same_v<T, double>) {
    return {values.empty() ? nullptr : values.data() + component,
            {values.extent(0)},
            {values.strides()[0]},
            exec.device()};
  } else {
    return upload_(particles::as_reals(exec, values));
  }
}

ColumnView FrameResults::view(const FieldColumn& column, bool may_be_text) {
  const io::Snapshot& frame = frames.current;
  const Catalog::Origin* origin = catalog_.origin_of(column.field);
  ColumnView found{{}, origin != nullptr ? counted(origin->part) : counted()};
  const auto take = [&]<class Values>(const Values& values) {
    if constexpr (std::is_same_v<Values, io::Labels>) {
      found.values = reals(values.codes);
      found.labels = values.names;
    } else {
      found.values = reals(values, column.component);
    }
  };
  const auto repeat = [&](double value) {
    const View<const double, 1> one = upload_(uploaded(exec, std::vector{value}));
    found.values = {one.data(), {frame.size()}, {0}, exec.device()};
  };
  if (origin != nullptr && parts.at(origin->part).fields.contains(origin->name)) {
    std::visit(take, parts[origin->part].fields.at(origin->name));
  } else if (column.field.empty()) {
    const auto place = std::ranges::find(inputs_, column.name) - inputs_.begin();
    std::visit(take, frame.columns.at(static_cast<std::size_t>(place)).values);
    if (const std::string flag = catalog_.flag_of(column.name);
        !flag.empty() && found.labels.empty()) {
      const View<const double, 1> flags = view({.name = flag, .field = ""}).values;
      found.values = upload_(particles::where_flagged(exec, found.values, flags));
    }
  } else if (column.field == "position") {
    take(frame.positions);
  } else if (column.field == "id") {
    take(frame.ids);
  } else if (column.field == "type") {
    frame.types.codes.empty() ? repeat(1.0) : take(frame.types);
  } else {
    require(origin != nullptr, io::excerpt(column.name), " is the same for all particles");
    repeat(std::numeric_limits<double>::quiet_NaN());
  }
  require(may_be_text || found.labels.empty(), "the column ", io::excerpt(column.name),
          " holds text, where numbers are needed");
  return found;
}

View<const bool, 1> FrameResults::counted(std::optional<std::size_t> part) {
  if (part && !parts.at(*part).fields.contains("valid")) part.reset();
  const auto [entry, is_new] = counted_.try_emplace(part);
  if (!is_new) return entry->second;
  if (part) return entry->second = upload_.counted_particles(frames, parts[*part]);
  return entry->second = frames.reported.empty()
                             ? upload_(particles::all_flags(exec, frames.current.size()))
                             : upload_(frames.reported);
}

Index FrameResults::reported() const {
  return frames.reported.empty() ? frames.current.size() : io::count_flags(exec, frames.reported);
}

Table FrameResults::placed(Table table, std::optional<Index> rows) const {
  const io::FrameHeader& header = frames.current.header;
  if (!rows) rows = rows_of(table);
  Table whole{table.name, table.shape};
  add_scalars(whole, {{"frame", header.index}, {"step", header.step.value_or(header.index)}},
              *rows);
  const auto first =
      std::ranges::find_if(parts, [](const Results& part) { return !part.coordinates.empty(); });
  if (first != parts.end()) add_scalars(whole, first->coordinates, *rows);
  std::ranges::move(table.columns, std::back_inserter(whole.columns));
  return whole;
}

std::map<std::string, FieldValues> FrameResults::take_fields() {
  std::map<std::string, FieldValues> fields;
  for (const Field& field : catalog_.fields()) {
    const Catalog::Origin& origin = *catalog_.origin_of(field.name);
    auto own = parts.at(origin.part).fields.extract(origin.name);
    if (!own.empty()) fields.emplace(field.name, std::move(own.mapped()));
  }
  return fields;
}

void check_rows(const Results& results, Index rows) {
  for (const auto& [name, values] : results.fields) {
    const Index given = std::visit([](const auto& array) { return array.extent(0); }, values);
    require(given == rows, "the field ", name, " has ", given, " rows, but the frame ", rows);
  }
}

}  // namespace amorpha::workflow
