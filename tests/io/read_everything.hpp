#pragma once

// What must hold for any bytes at all. The fuzzers and the mutation test share it.

#include <amorpha/io/trajectory.hpp>
#include <cmath>
#include <set>
#include <stdexcept>

namespace amorpha::testing {

inline void insist(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(concat("it is not true that ", claim));
}

inline void check_values(const io::Labels& labels, Index rows) {
  insist(labels.codes.size() == rows, "a column has a label for each row");
  for (Index row = 0; row < rows && !labels.names.empty(); ++row) {
    insist(labels.codes(row) >= 0 && labels.codes(row) < std::ssize(labels.names),
           "each code has a name");
  }
}

template <class T>
void check_values(const Array<T, 1>& values, Index rows) {
  insist(values.size() == rows, "a column has a value for each row");
}

inline void check_frame(const io::Snapshot& frame) {
  const Index rows = frame.size();
  insist(rows == frame.header.count, "the frame has as many rows as its header says");
  for (Index k = 0; k < frame.positions.size(); ++k) {
    insist(std::isfinite(frame.positions.data()[k]), "positions are finite");
  }
  check_values(frame.ids, rows);
  insist(std::ssize(std::set(frame.ids.data(), frame.ids.data() + rows)) == rows, "ids are unique");
  for (Index row = 0; row < frame.diameters.size(); ++row) {
    insist(frame.diameters(row) > 0.0, "diameters are positive");
  }
  if (!frame.types.codes.empty()) check_values(frame.types, rows);
  for (const io::Column& column : frame.columns) {
    std::visit([&](const auto& values) { check_values(values, rows); }, column.values);
  }
  for (const io::PackedColumns& packed : frame.packed_columns) {
    const auto shape = std::visit([](const auto& values) { return values.shape(); }, packed.values);
    insist(shape[0] == rows && shape[1] == std::ssize(packed.names), "packed columns have names");
  }
}

/// Reads all frames, then goes back. Returns false if the file is refused in the proper way.
/// @throws std::logic_error if a promise is broken.
inline bool read_everything(const std::filesystem::path& path) {
  const Executor exec = Executor::cpu(1);
  std::vector<std::string> places;
  std::optional<io::Trajectory> trajectory;
  try {
    trajectory.emplace(std::vector{path});
    while (const auto raw = trajectory->read(exec, std::ssize(places))) {
      check_frame(raw->parse(exec, {.diameters = true, .all_columns = true}));
      check_frame(raw->parse(exec, {.all_columns = true, .keep_packed = true}));
      places.push_back(raw->header().place);
    }
  } catch (const FormatError& error) {
    insist(std::string_view(error.what()).starts_with(path.string() + ":"),
           "a refusal starts with the path");
    return false;
  }
  insist(!places.empty(), "an accepted file has a frame");
  insist(io::Trajectory({path}).count(exec) == std::ssize(places),
         "skipping finds the same frames");
  for (const std::size_t index : {places.size() - 1, std::size_t{0}}) {
    const auto again = trajectory->header(exec, static_cast<Index>(index));
    insist(again && again->place == places[index], "going back finds the same frame");
  }
  return true;
}

}  // namespace amorpha::testing
