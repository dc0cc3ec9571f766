#include "io/row_search.hpp"

#include <cmath>

#include "core/cpu_backend.hpp"
#include "io/line_census.hpp"
#include "io/text.hpp"

namespace amorpha::io {
namespace {

/// How far a frame's end may lie from where it is expected. The number of digits varies at random,
/// and drifts as the cell does.
double leeway_of(double bytes) { return 1024.0 + bytes / 256.0; }

std::string text_at(const File& file, std::uint64_t offset, std::uint64_t length) {
  std::string text(length, '\0');
  text.resize(file.read_at(offset, text));
  return text;
}

/// Whether the text from the line feed before the rows looks like rows of about this length.
bool starts_as_foretold(std::string_view text, const RowShape& shape, std::string_view opening,
                        double row_bytes) {
  const auto lines = static_cast<double>(survey_lines(text, shape.sentinel).line_ends);
  return text.find(opening) == std::string_view::npos &&
         (lines - 1.0) * row_bytes < 1.5 * static_cast<double>(text.size());
}

/// Whether the text ends with a whole row.
bool ends_with_row(std::string_view text, const RowShape& shape) {
  if (!text.ends_with('\n')) return false;
  text.remove_suffix(1);
  const std::size_t before = text.rfind('\n');
  const std::string_view line = trimmed(text.substr(before + 1));
  return before != std::string_view::npos && !line.starts_with('#') && !shape.is_sentinel(line) &&
         split_words(line).size() == shape.columns;
}

}  // namespace

void RowPace::note(Place begin, Place end, Index count) {
  if (count == 0) return;
  const auto rows = static_cast<double>(count);
  const auto bytes = static_cast<double>(end.offset - begin.offset);
  const bool is_steady =
      end.line - begin.line == count && std::abs(bytes - rows * row_bytes_) < leeway_of(bytes);
  were_steady_ = were_steady_ << 1U | (is_steady ? 1U : 0U);
  row_bytes_ = bytes / rows;
}

// A frame can hide in the leap only if the one before it is short by just its length. That one has
// then lost rows, which shows when it is parsed, or has much shorter ones, which shows at its
// start.
std::optional<Place> leap_over_rows(const File& file, Place begin, const RowShape& shape,
                                    std::string_view opening, const Forecast& forecast) {
  constexpr double shortest_leap = 16384.0;
  const double row_bytes = forecast.pace->row_bytes().value_or(0.0);
  const double bytes = row_bytes * static_cast<double>(shape.count);
  if (bytes < shortest_leap || shape.columns < 2 ||
      trimmed(opening.substr(0, opening.find('\n'))).empty())
    return std::nullopt;
  const auto leeway = static_cast<std::uint64_t>(leeway_of(bytes) + row_bytes);
  const std::string next_opening = '\n' + std::string(opening);
  if (2.0 * static_cast<double>(leeway) > bytes ||
      !starts_as_foretold(text_at(file, begin.offset - 1, 2 * leeway), shape, next_opening,
                          row_bytes))
    return std::nullopt;

  const std::uint64_t first = begin.offset + static_cast<std::uint64_t>(bytes) - leeway;
  std::string window = text_at(file, first, 2 * leeway);
  const std::size_t found = window.find(next_opening);
  if (found != std::string::npos) {
    window.resize(found + 1);
  } else if (!forecast.may_end_file || window.size() == 2 * leeway) {
    return std::nullopt;
  }
  if (!ends_with_row(window, shape)) return std::nullopt;
  return Place{first + window.size(), begin.line + shape.count};
}

Place pass_plain_rows(const Executor& exec, const File& file, Place from, Index rows,
                      double row_bytes, std::string_view sentinel) {
  constexpr Index block_bytes = Index{1} << 18;
  constexpr Index most_blocks = 4096;
  struct Block {
    LineCensus census;
    std::uint64_t last_start = 0;  ///< Of a line.
  };
  // The last rows are left to the reader, which judges a cut-off one by those before it.
  const Index last_line = from.line + rows - static_cast<Index>(8192.0 / row_bytes) - 2;
  for (;;) {
    const double bytes =
        std::min(static_cast<double>(last_line - from.line) * row_bytes,
                 static_cast<double>(file.size()) - static_cast<double>(from.offset) - 8192.0);
    const Index count = std::min(static_cast<Index>(bytes) / block_bytes, most_blocks);
    if (count < 4) return from;
    std::vector<Block> blocks(count);
    for_each_chunk(Cpu{exec}, count, 1, [&](Index k, Index) {
      const std::uint64_t first = from.offset - 1 + k * block_bytes;
      const std::string text = text_at(file, first, block_bytes + 1);
      const std::string_view own = std::string_view(text).substr(0, block_bytes);
      blocks[k] = {survey_lines(own, sentinel), first + own.rfind('\n') + 1};
    });
    Index line = from.line - 1;
    for (const auto& [census, last_start] : blocks) {
      line += census.line_ends;
      if (census.has_odd_start || census.line_ends == 0 || line > last_line) return from;
      from = {last_start, line};
    }
  }
}

}  // namespace amorpha::io
