#pragma once

// A table's column as a kernel reads it.

#include <amorpha/io/table_writer.hpp>
#include <cstdint>

namespace amorpha::io {

struct CellSource {
  // NOLINTNEXTLINE(*-enum-size): padding would be copied to the GPU unwritten.
  enum class Kind : std::int64_t { real, int64, int32, flag, label };

  Kind kind = Kind::real;
  const char* data = nullptr;  ///< Null if all rows have the value in `constant`.
  Index stride = 0;
  std::uint64_t constant = 0;

  template <class T>
  [[nodiscard]] AMORPHA_HD T at(Index row) const {
    T value{};
    const void* from = data == nullptr ? static_cast<const void*>(&constant) : data + row * stride;
    __builtin_memcpy(&value, __builtin_assume_aligned(from, sizeof value), sizeof value);
    return value;
  }

  /// For all kinds but reals.
  [[nodiscard]] AMORPHA_HD std::int64_t integer(Index row) const {
    if (kind == Kind::flag) return at<bool>(row) ? 1 : 0;
    return kind == Kind::int64 ? at<std::int64_t>(row) : at<std::int32_t>(row);
  }
};

/// @throws InvalidArgument unless the column has so many rows, and lies on the executor's device or
///         repeats one value of the host.
[[nodiscard]] CellSource source_of(const Executor& exec, const TableColumn& column, Index rows);

/// Whether float32 holds each value of a column of reals on the host.
[[nodiscard]] bool fits_float32(const TableColumn& column);

/// Whether fits_float32() holds, and some value takes nearly all of that type's bits, as no round
/// number would.
[[nodiscard]] bool was_float32(const TableColumn& column);

/// The executor for where the table's columns lie: `exec` or its host.
[[nodiscard]] Executor executor_of(const Executor& exec, const Table& table);

}  // namespace amorpha::io
