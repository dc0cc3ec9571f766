#pragma once

// Gives particles a value by their type.

#include <algorithm>
#include <amorpha/workflow/analysis.hpp>

#include "io/frame_arrays.hpp"

namespace amorpha::workflow {

/// Each particle's `value_of(type)`, where the frame lies. `types` are the frame's count_types(),
/// and the function is called once for each.
template <class T, class ValueOf>
[[nodiscard]] Array<T, 1> type_values(const Executor& exec, const io::Snapshot& frame,
                                      const std::vector<io::TypeCount>& types, ValueOf value_of) {
  std::map<std::int32_t, T> by_code;
  for (const io::TypeCount& type : types) by_code[type.code] = value_of(type);
  return io::look_up(exec, frame.types.codes.view(), by_code);
}

/// The option "partial", which adds columns for the first frame's types, or for each pair of them.
class Partials {
 public:
  void declare(Options& options, std::string help = "Add a column for each pair of types");
  /// Gives the number of types, which is 0 without the option.
  [[nodiscard]] int start(const Executor& exec, const io::Snapshot& first);
  /// The frame's positions and cell, and its types numbered from 0.
  [[nodiscard]] particles::Frame coded(const Executor& exec, const Frames& frames,
                                       Upload& upload) const;
  /// Adds the columns `name`_a_b for a ≤ b, from (types, types, rows) values.
  void add_columns(Table& table, const std::string& name, const Array<double, 3>& values) const;
  /// Adds the column `name`_a for one type. Its Table::Column::types has that type twice.
  void add_column(Table& table, const std::string& name, std::size_t type,
                  std::vector<double> values) const;
  [[nodiscard]] const std::string& name_of(std::size_t type) const { return types_.at(type).name; }

 private:
  [[nodiscard]] Value key_of(std::size_t type) const;

  bool is_wanted_ = false;
  bool are_numbers_ = false;
  std::vector<io::TypeCount> types_;
};

}  // namespace amorpha::workflow
