#pragma once

// From a snapshot to the arrays that kernels take.

#include <amorpha/io/snapshot.hpp>
#include <map>

#include "core/cpu_backend.hpp"
#include "io/text.hpp"

namespace amorpha::workflow {

/// Host data where the executor can reach them; on the CPU they are only borrowed.
template <class T, int Rank>
struct OnDevice {
  Array<T, Rank> copy;
  View<const T, Rank> view;

  OnDevice(const Executor& exec, View<const T, Rank> host) : view(host) {
    if (!exec.is_cuda()) return;
    copy = to_device(exec, host);
    view = copy.view();
  }
};

/// @throws InvalidArgument if the column holds text.
template <class T>
[[nodiscard]] Array<T, 1> numbers_of(const Executor& exec, const io::Snapshot& frame,
                                     const io::Column& column) {
  Array<T, 1> numbers(exec.host(), {frame.size()});
  const auto convert = [&](const auto& values) {
    for (Index row = 0; row < frame.size(); ++row) numbers(row) = static_cast<T>(values(row));
  };
  if (const auto* reals = std::get_if<Array<double, 1>>(&column.values)) {
    convert(*reals);
  } else if (const auto* integers = std::get_if<Array<std::int64_t, 1>>(&column.values)) {
    convert(*integers);
  } else {
    const auto& labels = std::get<io::Labels>(column.values);
    require(labels.names.empty(), "the column ", io::excerpt(column.name), " holds text");
    convert(labels.codes);
  }
  return numbers;
}

/// Each particle's `value_of(type)`, on the host. `types` are the frame's count_types(), and the
/// function is called once for each.
template <class T, class ValueOf>
[[nodiscard]] Array<T, 1> type_values(const Executor& exec, const io::Snapshot& frame,
                                      const std::vector<io::TypeCount>& types, ValueOf value_of) {
  std::map<std::int32_t, T> by_code;
  for (const io::TypeCount& type : types) by_code[type.code] = static_cast<T>(value_of(type));
  Array<T, 1> values(exec.host(), frame.types.codes.shape());
  for_each(Cpu{exec}, values.size(),
           [&](Index row) { values(row) = by_code.at(frame.types.codes(row)); });
  return values;
}

}  // namespace amorpha::workflow
