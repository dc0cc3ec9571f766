#pragma once

#include <amorpha/core/view.hpp>
#include <amorpha/io/output_file.hpp>
#include <amorpha/io/snapshot.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace amorpha::io {

/// The formats that tables are written in.
enum class TableFormat : std::uint8_t { lammps_dump, csv, extended_xyz, text, gsd };

/// The format that a name asks for by its extension: `.dump`, `.lammpstrj`, `.csv`, `.xyz`,
/// `.extxyz` or `.txt`, before any `.gz` or `.zst`; or `.gsd`. Standard output and devices get CSV.
///
/// @throws InvalidArgument for any other name.
[[nodiscard]] TableFormat table_format_of(const std::filesystem::path& path);

/// Borrows a column of Labels.
struct LabelsView {
  View<const std::int32_t, 1> codes;
  std::span<const std::string> names;
};

/// Borrows one column. A table's columns, selection and frame all lie on the host, or all on one
/// GPU; a single value that is repeated by a stride of 0 may always lie on the host.
struct TableColumn {
  std::string name;
  std::variant<View<const double, 1>, View<const std::int64_t, 1>, View<const std::int32_t, 1>,
               View<const bool, 1>, LabelsView>
      values;
  bool exact = false;  ///< Prints reals with all the digits they need, whatever `digits` is.
};

/// Borrows the columns that format_table() writes.
struct Table {
  Index rows = 0;
  std::vector<TableColumn> columns = {};
  View<const bool, 1> selected = {};  ///< The rows to write; empty for all.
  /// For dumps, GSD and extended XYZ: the frame's step, time and cell, and XYZ's `pos` and
  /// `species`. Exact columns named x, y and z take the place of its positions.
  const Snapshot* frame = nullptr;
  std::string convention = {};  ///< Goes into extended XYZ's header.
  /// It is the frame itself, on the host, and no result. The file says so (see content.hpp), and
  /// gives the frame back as it is. Reals that were float32 get just the digits of that type.
  bool is_data = false;
};

/// How format_table() writes.
struct WriteOptions {
  TableFormat format = TableFormat::csv;
  Compression compression = Compression::none;
  int digits = 8;        ///< Significant, 1 to 17.
  bool is_first = true;  ///< CSV and text have a header row only before their first table.
  /// Spells vectors, tensors and the types' labels for OVITO and ASE. If not, each column of a
  /// dump, XYZ or GSD file stands alone under its own name.
  bool joins_parts = true;
};

/// Turns a table into the bytes of a file. Formats where the table lies, and compresses on all of
/// the executor's threads; the bytes depend on neither. Text stays text: in CSV it is quoted, with
/// an apostrophe before a leading =, +, - or @. A frame's labels read back as they are;
/// docs/output.md says how.
///
/// @throws InvalidArgument if there is no column, a column has another length or device, `digits`
///   is out of range, or the format needs a frame that the table lacks.
[[nodiscard]] std::vector<Chunk> format_table(const Executor& exec, const Table& table,
                                              const WriteOptions& options);

/// A GSD file's frames go between these two, which write its header and its index. Both may be
/// called again on a file that was rewound or resumed.
void start_gsd(OutputFile& file);
void finish_gsd(OutputFile& file);

/// A real number as the tables print it, which is as printf's %g does.
[[nodiscard]] std::string format_real(double value, int digits);

}  // namespace amorpha::io
