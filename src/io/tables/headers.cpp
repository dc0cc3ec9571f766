#include "io/tables/headers.hpp"

#include <algorithm>

#include "io/text.hpp"

namespace amorpha::io {
namespace {

std::string exact(double value) { return format_real(value + 0.0, 0); }  // No negative zero.

std::string with_underscores(std::string_view text, std::string_view also) {
  std::string word(text.empty() ? "_" : text);
  for (char& c : word) {
    if (static_cast<unsigned char>(c) <= ' ' || also.find(c) != std::string::npos) c = '_';
  }
  return word;
}

std::string column_names(const std::vector<TableColumn>& columns, TableFormat format) {
  std::vector<std::string> names;
  for (const TableColumn& column : columns) {
    const std::string folded = lower_case(column.name);
    const bool is_plain =
        folded.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_[]") == std::string::npos;
    names.push_back(is_plain ? column.name : escape_text(column.name, format));
  }
  return joined(names, format == TableFormat::csv ? "," : " ");
}

/// In two dimensions, the cell gets a unit thickness about z = 0.
particles::Cell in_three_dimensions(particles::Cell cell) {
  if (cell.dimension == 3) return cell;
  cell.vectors[0][2] = cell.vectors[1][2] = 0.0;
  cell.vectors[2] = {0.0, 0.0, 1.0};
  cell.origin[2] = -0.5;
  cell.periodic[2] = false;
  return cell;
}

std::string dump_box(const particles::Cell& cell) {
  const particles::CellMatrix& h = cell.vectors;
  std::string flags;
  for (std::size_t a = 0; a < 3; ++a) flags += cell.periodic[a] ? " pp" : " ff";
  const bool is_restricted = h[0][1] == 0.0 && h[0][2] == 0.0 && h[1][2] == 0.0 &&
                             std::min({h[0][0], h[1][1], h[2][2]}) >= 0.0;
  std::string text =
      concat("ITEM: BOX BOUNDS ", is_restricted ? "xy xz yz" : "abc origin", flags, "\n");
  const std::array tilts{h[1][0], h[2][0], h[2][1]};
  const std::array overhangs{std::ranges::minmax({0.0, tilts[0], tilts[1], tilts[0] + tilts[1]}),
                             std::ranges::minmax({0.0, tilts[2]}), std::ranges::minmax({0.0})};
  for (std::size_t a = 0; a < 3; ++a) {
    const double low = cell.origin[a];
    text += is_restricted
                ? joined({exact(low + overhangs[a].min), exact(low + h[a][a] + overhangs[a].max),
                          exact(tilts[a])},
                         " ")
                : joined({exact(h[a][0]), exact(h[a][1]), exact(h[a][2]), exact(low)}, " ");
    text += '\n';
  }
  return text;
}

std::string dump_header(const FrameHeader& frame, const std::vector<TableColumn>& columns,
                        Index rows) {
  return concat(frame.time ? "ITEM: TIME\n" + exact(*frame.time) + "\n" : "", "ITEM: TIMESTEP\n",
                frame.step.value_or(frame.index), "\nITEM: NUMBER OF ATOMS\n", rows, "\n",
                dump_box(in_three_dimensions(frame.cell)), "ITEM: ATOMS ",
                column_names(columns, TableFormat::lammps_dump), "\n");
}

std::string xyz_header(const Table& table, const std::vector<TableColumn>& columns, Index rows) {
  const FrameHeader& frame = table.frame->header;
  const particles::Cell cell = in_three_dimensions(frame.cell);
  std::vector<std::string> lattice;
  std::vector<std::string> origin;
  std::vector<std::string> pbc;
  for (std::size_t a = 0; a < 3; ++a) {
    for (std::size_t b = 0; b < 3; ++b) lattice.push_back(exact(cell.vectors[a][b]));
    origin.push_back(exact(cell.origin[a]));
    pbc.emplace_back(cell.periodic[a] ? "T" : "F");
  }
  std::vector<std::string> properties;
  for (const TableColumn& column : columns) {
    if (column.name == "y" || column.name == "z") continue;
    const bool is_real = std::holds_alternative<View<const double, 1>>(column.values);
    const bool is_text = std::holds_alternative<LabelsView>(column.values);
    properties.push_back(column.name == "x"
                             ? "pos:R:3"
                             : concat(with_underscores(column.name, ":=\"'[]{},\\"), ":",
                                      is_real ? "R" : (is_text ? "S" : "I"), ":1"));
  }
  return concat(rows, "\nLattice=\"", joined(lattice, " "), "\" Origin=\"", joined(origin, " "),
                "\" Properties=", joined(properties, ":"), " pbc=\"", joined(pbc, " "),
                "\" Timestep=", frame.step.value_or(frame.index),
                frame.time ? " Time=" + exact(*frame.time) : "",
                table.convention.empty() ? "" : " convention=" + with_quotes(table.convention),
                "\n");
}

View<const double, 1> zeros(Index rows) {
  static constexpr double zero = 0.0;
  return {&zero, {rows}, {0}};
}

/// As LAMMPS writes them, and ASE needs them: z even in 2D, and chemical symbols as `element`.
std::vector<TableColumn> dump_columns(const Table& table) {
  std::vector<TableColumn> columns = table.columns;
  const auto find = [&](std::string_view name) {
    return std::ranges::find(columns, name, &TableColumn::name);
  };
  const auto has = [&](std::string_view name) { return find(name) != columns.end(); };
  if (table.frame->dimension() == 2 && has("x") && has("y") && !has("z")) {
    columns.insert(find("y") + 1, {"z", zeros(table.rows)});
  }
  if (table.frame->types_are_species && has("type") && !has("element"))
    find("type")->name = "element";
  return columns;
}

}  // namespace

std::string escape_text(std::string_view text, TableFormat format) {
  if (format != TableFormat::csv) return with_underscores(text, "#\"");
  // A spreadsheet may trim a cell before it looks at it, and one set to cut at semicolons or tabs
  // starts a cell there whatever the quotes say.
  std::string field = "\"";
  bool may_start_cell = true;
  for (const char c : text) {
    const auto is_among = [c](std::string_view set) { return set.find(c) != std::string::npos; };
    if (may_start_cell && is_among("=+-@")) field += '\'';
    may_start_cell = is_among(";\t\r\n") || (may_start_cell && is_among(" \""));
    field.append(c == '"' ? 2 : 1, c);
  }
  return field + '"';
}

std::vector<TableColumn> position_columns(const Table& table) {
  const Snapshot& frame = *table.frame;
  std::vector<TableColumn> columns;
  const View<const double, 2> positions = frame.positions.view();
  for (int a = 0; a < 3; ++a) {
    const auto own = std::ranges::find(table.columns, std::string(1, "xyz"[a]), &TableColumn::name);
    if (own != table.columns.end() && own->exact) {
      columns.push_back(*own);
      continue;
    }
    const bool exists = a < frame.dimension() && frame.size() > 0;
    columns.push_back({std::string(1, "xyz"[a]),
                       exists ? View<const double, 1>(positions.data() + a, {frame.size()},
                                                      {positions.strides()[0]}, positions.device())
                              : zeros(frame.size())});
  }
  return columns;
}

std::vector<TableColumn> arrange_columns(const Table& table, TableFormat format) {
  if (format == TableFormat::lammps_dump) return dump_columns(table);
  if (format != TableFormat::extended_xyz) return table.columns;
  const Snapshot& frame = *table.frame;
  std::vector<TableColumn> columns;
  if (frame.types_are_species) {
    columns.push_back({"species", LabelsView{frame.types.codes.view(), frame.types.names}});
  }
  std::ranges::copy(position_columns(table), std::back_inserter(columns));
  for (const TableColumn& column : table.columns) {
    const bool is_there = std::ranges::count(columns, column.name, &TableColumn::name) > 0 ||
                          (column.name == "type" && frame.types_are_species);
    if (!is_there) columns.push_back(column);
  }
  return columns;
}

std::string table_header(const Table& table, const std::vector<TableColumn>& columns, Index rows,
                         const WriteOptions& options) {
  if (options.format == TableFormat::lammps_dump) {
    return dump_header(table.frame->header, columns, rows);
  }
  if (options.format == TableFormat::extended_xyz) return xyz_header(table, columns, rows);
  if (!options.is_first) return "";
  return (options.format == TableFormat::text ? "# " : "") + column_names(columns, options.format) +
         "\n";
}

}  // namespace amorpha::io
