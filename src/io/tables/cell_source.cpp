#include "io/tables/cell_source.hpp"

#include <algorithm>
#include <cstring>

namespace amorpha::io {
namespace {

View<const std::int32_t, 1> numbers_in(const LabelsView& labels) { return labels.codes; }

template <class T>
View<const T, 1> numbers_in(View<const T, 1> values) {
  return values;
}

}  // namespace

CellSource source_of(const Executor& exec, const TableColumn& column, Index rows) {
  CellSource source{.kind = static_cast<CellSource::Kind>(column.values.index())};
  const auto borrow = [&](const auto& either) {
    const auto values = numbers_in(either);
    const bool is_constant = values.strides()[0] == 0 && !values.device().is_cuda();
    require(values.size() == rows && (rows == 0 || is_constant || values.device() == exec.device()),
            "format_table: the column ", column.name, " must have ", rows, " values on ",
            exec.device().name());
    if (rows == 0) return;
    if (is_constant) {
      std::memcpy(&source.constant, values.data(), sizeof(*values.data()));
    } else {
      source.data = reinterpret_cast<const char*>(values.data());
      source.stride = values.strides()[0];
    }
  };
  std::visit(borrow, column.values);
  return source;
}

Executor executor_of(const Executor& exec, const Table& table) {
  const auto is_on_gpu = [](const TableColumn& column) {
    return std::visit([](const auto& values) { return numbers_in(values).device().is_cuda(); },
                      column.values);
  };
  const bool frame_is_on_gpu = table.frame != nullptr && table.frame->positions.device().is_cuda();
  return frame_is_on_gpu || std::ranges::any_of(table.columns, is_on_gpu) ? exec : exec.host();
}

}  // namespace amorpha::io
