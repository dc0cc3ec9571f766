#include "workflow/runner/field_table.hpp"

#include <algorithm>
#include <limits>

namespace amorpha::workflow {
namespace {

using ColumnValues = decltype(io::TableColumn::values);

template <class T, int Rank>
ColumnValues component_of(const Array<T, Rank>& array, int component = 0) {
  return View<const T, 1>(array.empty() ? nullptr : array.data() + component, {array.extent(0)},
                          {array.view().strides()[0]});
}

ColumnValues component_of(const io::Labels& labels) {
  if (labels.names.empty()) return labels.codes.view();
  return io::LabelsView{labels.codes.view(), labels.names};
}

template <class To, class From>
Array<To, 1> packed(const Executor& host, View<const From, 1> values) {
  Array<To, 1> copy(host, values.shape());
  for (Index row = 0; row < values.size(); ++row) copy(row) = values(row);
  return copy;
}

decltype(io::Column::values) copy_of(const Executor& host, const io::LabelsView& labels) {
  return io::Labels{packed<std::int32_t>(host, labels.codes),
                    {labels.names.begin(), labels.names.end()}};
}

template <class T>
decltype(io::Column::values) copy_of(const Executor& host, View<const T, 1> values) {
  return packed<std::conditional_t<std::is_same_v<T, std::int32_t>, std::int64_t, T>>(host, values);
}

}  // namespace

FieldTable::FieldTable(const Executor& exec, const io::Snapshot& frame,
                       std::map<std::string, FieldValues>& fields,
                       const std::vector<FieldColumn>& columns,
                       const std::vector<std::string>& inputs)
    : table{.rows = frame.size(), .frame = &frame},
      columns_(columns),
      positions_(&frame.positions),
      step_(frame.header.step.value_or(frame.header.index)) {
  static constexpr Index only_type = 1;
  static constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
  const auto repeated = [&]<class T>(const T& value) {
    return View<const T, 1>(&value, {table.rows}, {0});
  };
  const auto values_of = [&](const FieldColumn& column) -> ColumnValues {
    if (const auto field = fields.find(column.field); field != fields.end()) {
      const auto on_host = [&](auto& values) {
        values = to_host(exec, std::move(values));
        return component_of(values, column.component);
      };
      return std::visit(on_host, field->second);
    }
    if (column.field.empty()) {
      const auto place = std::ranges::find(inputs, column.name) - inputs.begin();
      return std::visit([](const auto& values) { return component_of(values); },
                        frame.columns.at(static_cast<std::size_t>(place)).values);
    }
    if (column.field == "frame") return repeated(frame.header.index);
    if (column.field == "step") return repeated(step_);
    if (column.field == "id") return frame.ids.view();
    if (column.field == "position") return component_of(frame.positions, column.component);
    if (column.field != "type") return repeated(no_value);
    return frame.types.codes.empty() ? repeated(only_type) : component_of(frame.types);
  };
  for (const FieldColumn& column : columns) {
    table.columns.push_back({column.name, values_of(column), column.is_exact});
  }
  if (const auto moved = fields.find("position"); moved != fields.end()) {
    positions_ = &std::get<Array<double, 2>>(moved->second);
  }
}

io::Snapshot FieldTable::copy(const Executor& exec) const {
  const io::Snapshot& frame = *table.frame;
  io::Snapshot copy{.header = frame.header,
                    .positions = to_host(exec, positions_->view()),
                    .ids = to_host(exec, frame.ids.view()),
                    .types = {to_host(exec, frame.types.codes.view()), frame.types.names},
                    .diameters = {},
                    .images = to_host(exec, frame.images.view()),
                    .columns = {},
                    .packed_columns = {},
                    .has_ids = frame.has_ids || !table.selected.empty(),
                    .has_fixed_rows = frame.has_fixed_rows,
                    .is_unwrapped = frame.is_unwrapped};
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    if (is_frame_field(columns_[k].field)) continue;
    const auto copied = [&](const auto& values) { return copy_of(exec.host(), values); };
    copy.columns.push_back({columns_[k].name, std::visit(copied, table.columns[k].values)});
  }
  if (!table.selected.empty()) copy.keep(table.selected);
  return copy;
}

}  // namespace amorpha::workflow
