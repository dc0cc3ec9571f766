#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/particles/frame.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace amorpha::io {

/// A column of text: row i holds names[codes(i)]. Without names, the codes are the values.
struct Labels {
  Array<std::int32_t, 1> codes;
  std::vector<std::string> names;
};

/// A column that is read but has no meaning to amorpha.
struct Column {
  std::string name;
  std::variant<Array<double, 1>, Array<std::int64_t, 1>, Array<bool, 1>, Labels> values;
};

/// Copies a column to the host. T is double or bool.
/// @throws InvalidArgument if the column holds text.
template <class T>
[[nodiscard]] Array<T, 1> numbers_of(const Executor& exec, const Column& column);

/// Columns that a binary file stores side by side in 32 bits, kept that way.
struct PackedColumns {
  std::vector<std::string> names;
  std::variant<Array<float, 2>, Array<std::int32_t, 2>> values;  ///< (n, names)
};

/// A type that a frame has, and its number of particles.
struct TypeCount {
  std::int32_t code = 0;
  std::string name;  ///< The label, or the number as text.
  Index count = 0;
};

/// What a file says about a frame before its rows.
struct FrameHeader {
  Index index = 0;  ///< From 0, through all files.
  Index count = 0;  ///< Of particles.
  std::optional<std::int64_t> step;
  std::optional<double> time;
  particles::Cell cell;       ///< As stored.
  particles::Cell unflipped;  ///< With box flips undone.
  bool flipped = false;       ///< The box flipped since the previous frame.
  /// The format has no cell, and `cell` is the one given in ReadOptions.
  bool cell_was_given = false;
  bool is_supplied = false;   ///< By a program, and not read from a file.
  bool has_origin = true;     ///< The file says where the cell lies.
  std::uint64_t history = 0;  ///< See particles::Frame.
  /// The last frame up to this one before which a flip could not be told from a large step.
  std::optional<Index> last_unknown_flip;
  std::string place;                      ///< "path:line", for messages.
  std::vector<std::string> column_names;  ///< All that the file has.
};

/// Owns one frame, on the host but for ParseOptions::on_device. Its cells have the dimension
/// of its positions.
struct Snapshot {
  FrameHeader header;
  Array<double, 2> positions;     ///< (n, dimension), Cartesian.
  Array<std::int64_t, 1> ids;     ///< Unique; row + 1 if the file has none.
  Labels types;                   ///< Empty if the file has none.
  Array<double, 1> diameters;     ///< Empty unless requested and present.
  Array<std::int32_t, 2> images;  ///< (n, dimension), or empty; see particles::Frame.
  std::vector<Column> columns;
  std::vector<PackedColumns> packed_columns;  ///< See ParseOptions::keep_packed.
  bool has_ids = false;
  bool has_fixed_rows = false;     ///< The format keeps each particle in its row.
  bool ids_follow_rows = false;    ///< A topology gave them to rows whose order may change.
  bool is_unwrapped = false;       ///< The positions are continuous in time.
  bool types_are_species = false;  ///< The type names are chemical symbols.
  bool is_planar = false;          ///< z is constant or absent.

  [[nodiscard]] Index size() const { return positions.extent(0); }
  [[nodiscard]] int dimension() const { return header.cell.dimension; }

  /// Borrows the frame for the functions of `particles`.
  [[nodiscard]] particles::Frame view() const;

  /// The code of a type given by number or name, if the frame can hold that type.
  [[nodiscard]] std::optional<std::int32_t> type_code(std::string_view type) const;

  /// The types that occur, by rising code. This and the next two need the executor for a frame that
  /// lies on a GPU.
  [[nodiscard]] std::vector<TypeCount> count_types(const Executor& exec = Executor::cpu()) const;

  /// Whether each particle has one of these types, on the frame's device.
  /// @throws FormatError if the frame has no types.
  [[nodiscard]] Array<bool, 1> has_type(const std::vector<std::string>& wanted,
                                        const Executor& exec = Executor::cpu()) const;

  /// Drops the particles that are not kept. The flags are on the frame's device.
  void keep(View<const bool, 1> kept, const Executor& exec = Executor::cpu());

  /// A checksum of its header and numbers, which is the same on any device. Resume files hold it,
  /// so it must not change.
  [[nodiscard]] std::uint64_t digest(const Executor& exec) const;

  /// Brings all arrays to the device of `target`, which is `exec` or its host.
  void move_to(const Executor& exec, const Executor& target);
};

}  // namespace amorpha::io
