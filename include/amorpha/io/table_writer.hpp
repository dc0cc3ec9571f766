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

enum class TableFormat : std::uint8_t { lammps_dump, csv, extended_xyz, text };

/// By the extension: `.dump`, `.lammpstrj`, `.csv`, `.xyz`, `.extxyz` or `.txt`, before any `.gz`
/// or `.zst`. Standard output and devices get CSV.
///
/// @throws InvalidArgument for any other name.
[[nodiscard]] TableFormat table_format_of(const std::filesystem::path& path);

struct LabelsView {
  View<const std::int32_t, 1> codes;
  std::span<const std::string> names;
};

/// Borrows one column on the host.
struct TableColumn {
  std::string name;
  std::variant<View<const double, 1>, View<const std::int64_t, 1>, View<const std::int32_t, 1>,
               View<const bool, 1>, LabelsView>
      values;
  bool exact = false;  ///< Prints reals with all the digits they need, whatever `digits` is.
};

struct Table {
  Index rows = 0;
  std::vector<TableColumn> columns = {};
  View<const bool, 1> selected = {};  ///< The rows to write; empty for all.
  /// For dumps and extended XYZ: the frame's step, time and cell, and XYZ's `pos` and `species`.
  /// Exact columns named x, y and z take the place of its positions.
  const Snapshot* frame = nullptr;
  std::string convention = {};  ///< Goes into extended XYZ's header.
};

struct WriteOptions {
  TableFormat format = TableFormat::csv;
  Compression compression = Compression::none;
  int digits = 8;        ///< Significant, 1 to 17.
  bool is_first = true;  ///< CSV and text have a header row only before their first table.
};

/// Formats and compresses on all of the executor's threads; the bytes do not depend on how many.
/// Text stays text: in CSV it is quoted, with an apostrophe before a leading =, +, - or @.
[[nodiscard]] std::vector<Chunk> format_table(const Executor& exec, const Table& table,
                                              const WriteOptions& options);

/// A real number as the tables print it, which is as printf's %g does.
[[nodiscard]] std::string format_real(double value, int digits);

}  // namespace amorpha::io
