#include "workflow/runner/tables.hpp"

#include <numeric>

namespace amorpha::workflow {

Index rows_of(const Table& table) {
  return std::visit([](const auto& values) { return std::ssize(values); },
                    table.columns.at(0).values);
}

void add_scalars(Table& table, const std::vector<Scalar>& scalars, Index rows) {
  for (const auto& [name, scalar] : scalars) {
    const auto repeated = [rows](const auto& value) -> decltype(Table::Column::values) {
      return std::vector(static_cast<std::size_t>(rows), value);
    };
    table.columns.push_back({name, std::visit(repeated, scalar)});
  }
}

void append_rows(Table& table, const Table& more) {
  if (rows_of(more) == 0) return;
  if (rows_of(table) == 0) {
    table = more;  // Without rows, its columns' types meant nothing.
    return;
  }
  for (std::size_t k = 0; k < table.columns.size(); ++k) {
    auto& values = table.columns[k].values;
    const auto& added = more.columns.at(k).values;
    const auto* integers = std::get_if<std::vector<Index>>(&values);
    if (integers != nullptr && values.index() != added.index()) {
      values = std::vector<double>(integers->begin(), integers->end());
    }
    const auto append = [&]<class To, class From>(std::vector<To>& to,
                                                  const std::vector<From>& from) {
      if constexpr (std::is_same_v<To, From> ||
                    (std::is_same_v<To, double> && std::is_same_v<From, Index>)) {
        to.insert(to.end(), from.begin(), from.end());
      } else {
        throw Error("the column " + table.columns[k].name + " has both text and numbers");
      }
    };
    std::visit(append, values, added);
  }
}

std::vector<io::Chunk> format_rows(const Executor& exec, const Table& table,
                                   const io::WriteOptions& options) {
  io::Table borrowed{.rows = rows_of(table)};
  std::vector<std::int32_t> rows(static_cast<std::size_t>(borrowed.rows));
  std::iota(rows.begin(), rows.end(), 0);
  const auto view = []<class T>(const std::vector<T>& values) {
    return View<const T, 1>(values.data(), {std::ssize(values)});
  };
  for (const Table::Column& column : table.columns) {
    const auto borrow = [&]<class T>(const std::vector<T>& values) {
      if constexpr (std::is_same_v<T, std::string>) {
        borrowed.columns.push_back({column.name, io::LabelsView{view(rows), values}});
      } else {
        borrowed.columns.push_back({column.name, view(values)});
      }
    };
    std::visit(borrow, column.values);
  }
  return io::format_table(exec, borrowed, options);
}

}  // namespace amorpha::workflow
