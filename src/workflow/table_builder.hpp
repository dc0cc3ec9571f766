#pragma once

#include <amorpha/io/table_writer.hpp>
#include <deque>

namespace amorpha::workflow {

using ColumnValues = decltype(io::TableColumn::values);

template <class T>
[[nodiscard]] ColumnValues values_of(const Array<T, 1>& array) {
  return array.view();
}

[[nodiscard]] inline ColumnValues values_of(const io::Labels& labels) {
  if (labels.names.empty()) return labels.codes.view();
  return io::LabelsView{labels.codes.view(), labels.names};
}

[[nodiscard]] inline Index step_of(const io::FrameHeader& header) {
  return header.step.value_or(header.index);
}

/// A table, and the storage of its constant columns.
class TableBuilder {
 public:
  explicit TableBuilder(Index rows) : table{.rows = rows} {}

  void add(const std::string& name, const ColumnValues& values) {
    table.columns.push_back({name, values});
  }
  void add_real(const std::string& name, double value) {
    add(name, repeated(reals_.emplace_back(value)));
  }
  void add_integer(const std::string& name, Index value) {
    add(name, repeated(integers_.emplace_back(value)));
  }
  void add_text(const std::string& name, std::string value) {
    static constexpr std::int32_t first = 0;
    add(name, io::LabelsView{repeated(first), {&texts_.emplace_back(std::move(value)), 1}});
  }
  /// All are 1 if the frame has none.
  void add_types(const std::string& name, const io::Snapshot& frame) {
    frame.types.codes.empty() ? add_integer(name, 1) : add(name, values_of(frame.types));
  }

  io::Table table;

 private:
  template <class T>
  [[nodiscard]] View<const T, 1> repeated(const T& value) const {
    return {&value, {table.rows}, {0}};
  }

  std::deque<double> reals_;
  std::deque<Index> integers_;
  std::deque<std::string> texts_;
};

}  // namespace amorpha::workflow
