#include <algorithm>
#include <amorpha/io/table_writer.hpp>
#include <map>

#include "core/cpu_backend.hpp"
#include "io/compression.hpp"
#include "io/number_format.hpp"
#include "io/tables/headers.hpp"

namespace amorpha::io {
namespace {

/// Rows in a chunk. It is fixed, as compressed bytes depend on where chunks end.
constexpr Index chunk_rows = 1024;

class ColumnPrinter {
 public:
  ColumnPrinter(const TableColumn& column, Index rows, const WriteOptions& options)
      : values_(column.values), digits_(column.exact ? 0 : options.digits) {
    std::visit([&](const auto& values) { prepare(values, column.name, rows, options.format); },
               values_);
  }

  [[nodiscard]] std::size_t room() const { return room_; }

  char* print(char* out, Index row) const {
    if (const auto* reals = std::get_if<View<const double, 1>>(&values_)) {
      return print_real(out, (*reals)(row), digits_);
    }
    if (const auto* codes = std::get_if<View<const std::int32_t, 1>>(&values_)) {
      return print_integer(out, (*codes)(row));
    }
    if (const auto* integers = std::get_if<View<const std::int64_t, 1>>(&values_)) {
      return print_integer(out, (*integers)(row));
    }
    if (const auto* flags = std::get_if<View<const bool, 1>>(&values_)) {
      *out = (*flags)(row) ? '1' : '0';
      return out + 1;
    }
    const auto code = static_cast<std::size_t>(std::get<LabelsView>(values_).codes(row));
    return std::ranges::copy(names_.at(code), out).out;
  }

 private:
  template <class T>
  void prepare(View<const T, 1> values, const std::string& name, Index rows, TableFormat) {
    require(values.size() == rows && !values.device().is_cuda(), "format_table: the column ", name,
            " must have ", rows, " values on the host");
  }

  void prepare(const LabelsView& labels, const std::string& name, Index rows, TableFormat format) {
    prepare(labels.codes, name, rows, format);
    for (const std::string& text : labels.names) {
      room_ = std::max(room_, names_.emplace_back(escape_text(text, format)).size());
    }
  }

  decltype(TableColumn::values) values_;
  int digits_;
  std::vector<std::string> names_;
  std::size_t room_ = number_room;
};

std::string print_rows(const Table& table, const std::vector<ColumnPrinter>& printers,
                       char separator, Index begin, Index end) {
  std::size_t row_room = 0;
  for (const ColumnPrinter& printer : printers) row_room += printer.room() + 1;
  thread_local std::vector<char> scratch;  // NOLINT(*-exit-time-destructors)
  std::size_t used = 0;
  for (Index row = begin; row < end; ++row) {
    if (!table.selected.empty() && !table.selected(row)) continue;
    if (scratch.size() < used + row_room) scratch.resize(2 * (used + row_room));
    char* out = scratch.data() + used;
    for (const ColumnPrinter& printer : printers) {
      out = printer.print(out, row);
      *out++ = separator;
    }
    out[-1] = '\n';
    used = static_cast<std::size_t>(out - scratch.data());
  }
  return {scratch.data(), used};
}

}  // namespace

TableFormat table_format_of(const std::filesystem::path& path) {
  const std::map<std::string, TableFormat> formats{
      {".dump", TableFormat::lammps_dump}, {".lammpstrj", TableFormat::lammps_dump},
      {".xyz", TableFormat::extended_xyz}, {".extxyz", TableFormat::extended_xyz},
      {".csv", TableFormat::csv},          {".txt", TableFormat::text}};
  const auto found = formats.find(plain_extension(path));
  if (found != formats.end()) return found->second;
  require(OutputFile::partial_path(path).empty(), "cannot tell the format of '", path.string(),
          "'; end the name with .dump, .lammpstrj, .csv, .xyz or .txt, then .gz or .zst if wanted");
  return TableFormat::csv;
}

std::string format_real(double value, int digits) {
  require(digits >= 0 && digits <= 17, "digits is ", digits, ", but must be at most 17");
  std::array<char, number_room> text{};
  return {text.data(), print_real(text.data(), value, digits)};
}

std::vector<Chunk> format_table(const Executor& exec, const Table& table,
                                const WriteOptions& options) {
  require(options.digits >= 1 && options.digits <= 17, "digits is ", options.digits,
          ", but must be 1 to 17");
  const bool has_cell =
      options.format == TableFormat::lammps_dump || options.format == TableFormat::extended_xyz;
  require(!has_cell || table.frame != nullptr, "format_table: a dump or XYZ file needs the frame");
  require(!table.columns.empty(), "format_table: the table has no columns");
  require(table.selected.empty() || table.selected.size() == table.rows,
          "format_table: the selection must have ", table.rows, " flags");

  const std::vector<TableColumn> columns = arrange_columns(table, options.format);
  std::vector<ColumnPrinter> printers;
  printers.reserve(columns.size());
  for (const TableColumn& column : columns) printers.emplace_back(column, table.rows, options);
  Index written = table.rows;
  for (Index row = 0; row < table.selected.size(); ++row) written -= table.selected(row) ? 0 : 1;

  std::vector<Chunk> chunks(
      static_cast<std::size_t>((table.rows + chunk_rows - 1) / chunk_rows + 1));
  chunks[0] = make_chunk(table_header(table, columns, written, options), options.compression);
  const char separator = options.format == TableFormat::csv ? ',' : ' ';
  const Executor host = exec.host();
  for_each_chunk(Cpu{host}, table.rows, chunk_rows, [&](Index begin, Index end) {
    chunks[static_cast<std::size_t>(begin / chunk_rows + 1)] =
        make_chunk(print_rows(table, printers, separator, begin, end), options.compression);
  });
  return chunks;
}

}  // namespace amorpha::io
