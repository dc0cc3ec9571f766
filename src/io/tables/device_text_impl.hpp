#pragma once

// Each row has a thread, which prints it twice: for its length, and then in its place.

#include <optional>

#include "core/algorithms.hpp"
#include "io/decimal_print.hpp"
#include "io/tables/cell_source.hpp"

namespace amorpha::io {

struct PrintedColumn {
  CellSource source;
  std::int32_t digits = 0;
  std::int32_t first_label = 0;  ///< Among those of all columns.
};

struct RowPrinter {
  View<const PrintedColumn, 1> columns;
  View<const bool, 1> selected;
  const char* labels;
  const Index* label_starts;
  char separator;

  /// Calls `put(text, length)` for each part of the row. False if it has a rare number.
  template <class Put>
  [[nodiscard]] AMORPHA_HD bool print(Index row, Put put) const {
    if (!selected.empty() && !selected(row)) return true;
    for (Index k = 0; k < columns.size(); ++k) {
      const auto& [source, digits, first_label] = columns(k);
      std::array<char, 32> text;  // NOLINT(*-member-init)
      char* end = text.data();
      if (source.kind == CellSource::Kind::label) {
        const Index* start = label_starts + first_label + source.integer(row);
        put(labels + start[0], start[1] - start[0]);
      } else if (source.kind == CellSource::Kind::real) {
        end = decimal::print_real(end, source.at<double>(row), digits);
        if (end == nullptr) return false;
      } else {
        end = decimal::print_integer(end, source.integer(row));
      }
      *end++ = k + 1 < columns.size() ? separator : '\n';
      put(text.data(), end - text.data());
    }
    return true;
  }
};

struct PrintedRows {
  Array<char, 1> text;
  std::vector<Index> chunk_starts;  ///< Then the end.
};

template <class Backend>
struct TextKernels {
  static std::optional<PrintedRows> print(Backend backend, RowPrinter printer, Index rows,
                                          Index rows_in_chunk);
};

template <class Backend>
std::optional<PrintedRows> TextKernels<Backend>::print(Backend backend, RowPrinter printer,
                                                       Index rows, Index rows_in_chunk) {
  const Executor& exec = backend.exec;
  Array<Index, 1> by_row(exec, {rows + 1});
  Index* starts = by_row.data();
  const auto measure = [=] AMORPHA_HD(Index row) -> int {
    Index length = 0;
    const bool is_usual =
        row == rows || printer.print(row, [&](const char*, Index count) { length += count; });
    starts[row] = length;
    return is_usual ? 0 : 1;
  };
  if (reduce(backend, rows + 1, 0, measure, Greatest{}) != 0) return std::nullopt;
  exclusive_scan(backend, by_row.view());

  Array<Index, 1> by_chunk(exec, {(rows + rows_in_chunk - 1) / rows_in_chunk + 1});
  Index* chunk_starts = by_chunk.data();
  for_each(backend, by_chunk.size(), [=] AMORPHA_HD(Index chunk) {
    chunk_starts[chunk] = starts[Least{}(chunk * rows_in_chunk, rows)];
  });
  PrintedRows printed{.text = {}, .chunk_starts = downloaded(exec, chunk_starts, by_chunk.size())};
  printed.text = Array<char, 1>(exec, {printed.chunk_starts.back()});
  char* text = printed.text.data();
  for_each(backend, rows, [=] AMORPHA_HD(Index row) {
    char* out = text + starts[row];
    const auto put = [&](const char* part, Index count) {
      for (Index k = 0; k < count; ++k) *out++ = part[k];
    };
    static_cast<void>(printer.print(row, put));
  });
  return printed;
}

}  // namespace amorpha::io
