#include "io/matrix_market/entries.hpp"

#include <algorithm>
#include <charconv>
#include <exception>
#include <mutex>

#include "core/cpu_backend.hpp"
#include "io/last_row.hpp"
#include "io/line_reader.hpp"
#include "io/number_scan.hpp"
#include "io/text.hpp"

namespace amorpha::io {
namespace {

/// Whole lines, and then room for the scanners to read past them.
struct Lines {
  std::string text;
  Index first = 0;
  Index count = 0;
};

/// There are none at the end of the file.
Lines take_lines(LineReader& reader) {
  const std::string_view text = reader.preview();
  if (text.empty()) return {};
  std::uint32_t count = 0;  // Narrower than std::count's, so a vector holds more.
  for (const char c : text) count += c == '\n' ? 1U : 0U;
  const Place start = reader.place();
  Lines lines{.text = {}, .first = start.line + 1, .count = count};
  lines.text.reserve(text.size() + scan_room);
  lines.text.append(text).append(scan_room, '\0');
  reader.seek({.offset = start.offset + text.size(), .line = start.line + count});
  return lines;
}

class EntryParser {
 public:
  EntryParser(const MarketHeader& header, std::string_view path) : header_(header), path_(path) {}

  /// If it throws, `piece` has the entries before the fault.
  void parse(const Lines& lines, MarketPiece& piece) {
    piece.values.reserve(static_cast<std::size_t>(lines.count));
    if (!header_.is_dense) piece.positions.reserve(static_cast<std::size_t>(lines.count));
    const char* end = lines.text.data() + lines.text.size() - scan_room;
    Index previous_line = -1;
    line_ = lines.first;
    for (const char* at = lines.text.data(); at < end; ++at, ++line_) {
      at = skip_gaps(at);
      if (*at == '\n' || *at == '%') {
        at = std::find(at, end, '\n');
        continue;
      }
      Entry entry;
      const char* line_end = scan_plain(at, end, entry);
      if (line_end == nullptr) {
        line_end = std::find(at, end, '\n');
        entry = parse_any({at, line_end});
      }
      at = line_end;
      if (!header_.is_dense) add_position(entry, piece);
      if (line_ != previous_line + 1) piece.runs.push_back({piece.size(), line_});
      previous_line = line_;
      piece.values.push_back(entry.value);
      if (header_.is_complex()) piece.imaginary_parts.push_back(entry.imaginary);
    }
    if (2 * piece.size() < lines.count) {
      piece.values.shrink_to_fit();
      piece.positions.shrink_to_fit();
    }
  }

 private:
  /// As in the file, so counted from 1.
  struct Entry {
    std::int64_t row = 0;
    std::int64_t column = 0;
    double value = 1.0;
    double imaginary = 0.0;
  };

  /// Reads the usual spellings, and returns the line's end; null for all else.
  const char* scan_plain(const char* at, const char* end, Entry& entry) const {
    const auto scan = [&](auto& number) {
      const char* past = scan_number(at, number);
      if (past == nullptr || !ends_word(*past)) {
        const std::from_chars_result result = std::from_chars(at, end, number);
        past = result.ptr;
        if (result.ec != std::errc{} || !ends_word(*past)) return false;
      }
      at = skip_gaps(past);
      return true;
    };
    if (!header_.is_dense && !(scan(entry.row) && scan(entry.column))) return nullptr;
    if (header_.field == MarketField::real && !scan(entry.value)) return nullptr;
    if (header_.is_complex() && !(scan(entry.value) && scan(entry.imaginary))) return nullptr;
    if (header_.field == MarketField::integer) {
      std::int64_t whole = 0;
      if (!scan(whole) || !is_exact(whole)) return nullptr;
      entry.value = static_cast<double>(whole);
    }
    return *at == '\n' ? at : nullptr;
  }

  static bool is_exact(std::int64_t whole) {
    const auto rounded = static_cast<double>(whole);
    return rounded < 0x1p63 && static_cast<std::int64_t>(rounded) == whole;
  }

  [[nodiscard, gnu::noinline]] Entry parse_any(std::string_view line) const {
    const Words words = market_words(line);
    const bool is_pattern = header_.field == MarketField::pattern;
    const std::size_t indices = header_.is_dense ? 0 : 2;
    const std::size_t expected = indices + (header_.is_complex() ? 2 : 1);
    // Some published patterns list weights too. The banner decides, as it does in SciPy.
    if (words.size() != expected && !(is_pattern && words.size() == indices)) {
      fail("the line is ", excerpt(line), ", but must have ", fields_text());
    }
    Entry entry;
    if (!header_.is_dense) {
      entry.row = accepted(parse_integer(words[0]), "row", words[0], "an integer");
      entry.column = accepted(parse_integer(words[1]), "column", words[1], "an integer");
    }
    const std::string_view word = words.back();
    const auto real = [&](std::string_view text) {
      return accepted(parse_real(text), "value", text, "a number in the range of float64");
    };
    if (is_pattern) {
      if (words.size() > indices) real(word);
    } else if (header_.field != MarketField::integer) {
      entry.value = real(words[indices]);
      if (header_.is_complex()) entry.imaginary = real(word);
    } else {
      std::optional<std::int64_t> whole = parse_integer(word);
      if (whole && !is_exact(*whole)) whole.reset();
      entry.value = static_cast<double>(
          accepted(whole, "value", word, "an integer that float64 and int64 hold exactly"));
    }
    return entry;
  }

  [[nodiscard]] const char* fields_text() const {
    if (header_.field == MarketField::pattern) return "a row and a column";
    if (header_.is_complex()) {
      return header_.is_dense ? "a real and an imaginary part"
                              : "a row, a column, and a real and an imaginary part";
    }
    return header_.is_dense ? "one value" : "a row, a column and a value";
  }

  template <class T>
  [[nodiscard]] T accepted(std::optional<T> number, const char* what, std::string_view word,
                           const char* wanted) const {
    if (number) return *number;
    const bool has_comma = word.find(',') != std::string_view::npos;
    fail("the ", what, " is ", excerpt(word), ", but must be ", wanted,
         has_comma ? "; write decimals with a point, and no thousands separator" : "");
  }

  void add_position(const Entry& entry, MarketPiece& piece) const {
    const auto index = [&](std::int64_t number, Index count, const char* what) {
      if (number < 1 || number > count) {
        fail("the ", what, " is ", number, ", but the matrix has ", count, " ", what,
             "s; indices start at 1");
      }
      return static_cast<std::int32_t>(number - 1);
    };
    const MarketPosition position{index(entry.row, header_.shape.rows, "row"),
                                  index(entry.column, header_.shape.columns, "column")};
    if (header_.is_skew() && entry.row == entry.column &&
        (entry.value != 0.0 || entry.imaginary != 0.0)) {
      fail("the value is ", header_.is_complex() ? "not 0" : concat(entry.value),
           ", but a skew-symmetric matrix has zeros on its diagonal");
    }
    if (header_.is_hermitian() && entry.row == entry.column && entry.imaginary != 0.0) {
      fail("the imaginary part is ", entry.imaginary,
           ", but a hermitian matrix has a real diagonal");
    }
    piece.positions.push_back(position);
    piece.below += entry.row > entry.column ? 1 : 0;
    piece.above += entry.row < entry.column ? 1 : 0;
  }

  template <class... Parts>
  [[noreturn, gnu::noinline]] void fail(const Parts&... parts) const {
    throw FormatError(concat(path_, ":", line_, ": ", parts...));
  }

  MarketHeader header_;
  std::string_view path_;
  Index line_ = 0;
};

struct Outcome {
  MarketPiece piece;
  std::exception_ptr fault;
};

/// Reads up to `most` pieces, and none at the end of the file. Threads take turns at the file, so
/// one reads or decompresses while the others parse.
std::vector<Outcome> read_batch(const Executor& host, LineReader& reader,
                                const MarketHeader& header, Index most) {
  std::vector<Outcome> outcomes(static_cast<std::size_t>(most));
  std::mutex mutex;
  std::size_t taken = 0;
  bool is_over = false;
  for_each_chunk(Cpu{host}, most, 1, [&](Index, Index) {
    std::unique_lock lock(mutex);
    if (is_over) return;
    Outcome& outcome = outcomes[taken++];
    try {
      const Lines lines = take_lines(reader);
      if (lines.count == 0) {
        is_over = true;
        --taken;
        return;
      }
      lock.unlock();
      MarketPiece piece;  // Neighbours in `outcomes` would share cache lines.
      try {
        EntryParser(header, reader.path()).parse(lines, piece);
      } catch (const FormatError&) {
        outcome.fault = std::current_exception();
      }
      outcome.piece = std::move(piece);
    } catch (...) {
      outcome.fault = std::current_exception();
      if (lock.owns_lock()) is_over = true;  // A reader that has failed is not asked again.
    }
  });
  outcomes.resize(taken);
  return outcomes;
}

/// Given both (i, j) and (j, i), mirroring would double them. One triangle or a mixture is fine.
void refuse_mirror_images(const std::vector<MarketPiece>& pieces, const MarketHeader& header,
                          const std::string& path) {
  if (std::ranges::none_of(pieces, &MarketPiece::below) ||
      std::ranges::none_of(pieces, &MarketPiece::above)) {
    return;
  }
  // The key is the larger index, the smaller, and whether the entry is above the diagonal.
  std::vector<std::pair<std::uint64_t, Index>> keys_and_lines;
  for (const MarketPiece& piece : pieces) {
    Index entry = 0;
    for (const auto [row, column] : piece.positions) {
      const auto larger = static_cast<std::uint64_t>(std::max(row, column));
      const auto smaller = static_cast<std::uint64_t>(std::min(row, column));
      keys_and_lines.emplace_back(larger << 32U | smaller << 1U | (row < column ? 1U : 0U),
                                  piece.line_of(entry++));
    }
  }
  std::ranges::sort(keys_and_lines);
  const auto twin = std::ranges::adjacent_find(
      keys_and_lines, [](const auto& a, const auto& b) { return (a.first ^ b.first) == 1; });
  if (twin == keys_and_lines.end()) return;
  const auto [earlier, later] = std::minmax(twin[0].second, twin[1].second);
  throw FormatError(concat(path, ":", later, ": the entry mirrors that of line ", earlier,
                           ", but a ", name_of(header.symmetry), " file gives only one of (i, j) ",
                           "and (j, i); if it holds the whole matrix, call it general"));
}

/// The last line has no line end.
void refuse_cut_last_entry(const LineReader& reader, const MarketHeader& header,
                           const MarketPiece& piece) {
  // An index is whole if one more digit would take it out of the matrix.
  if (header.field == MarketField::pattern &&
      10 * (Index{piece.positions.back().column} + 1) > header.shape.columns) {
    return;
  }
  const LastField last(reader.recent_text(), header.entries, [](std::string_view line) {
    const Words words = market_words(line);
    return std::vector<std::string>(words.begin(), words.end());
  });
  if (last.is_clearly_whole()) return;
  reader.fail(
      "the last line has no line end, so its number may be cut short; if it is whole, add one");
}

}  // namespace

Index MarketPiece::line_of(Index entry) const {
  const Run& run = *(std::ranges::upper_bound(runs, entry, {}, &Run::first_entry) - 1);
  return run.first_line + entry - run.first_entry;
}

std::vector<MarketPiece> read_market_entries(const Executor& host, LineReader& reader,
                                             const MarketHeader& header) {
  constexpr Index pieces_per_thread = 16;
  std::vector<MarketPiece> pieces;
  Index found = 0;
  // Batches grow, so that a small file starts no threads.
  for (Index most = 1; !reader.preview().empty();
       most = std::min(2 * most, pieces_per_thread * host.threads())) {
    for (auto& [piece, fault] : read_batch(host, reader, header, most)) {
      if (piece.size() > header.entries - found) {
        throw FormatError(concat(reader.path(), ":", piece.line_of(header.entries - found),
                                 ": there are more entries than the ", header.entries,
                                 " that the header says"));
      }
      if (fault) std::rethrow_exception(fault);
      found += piece.size();
      pieces.push_back(std::move(piece));
    }
  }
  if (found < header.entries) {
    reader.fail("the file ends after ", found, " of its ", header.entries, " entries");
  }
  if (reader.stream().was_cut_off()) reader.fail("the compressed data are cut off");
  if (reader.is_unterminated() && !pieces.empty() && pieces.back().size() > 0) {
    refuse_cut_last_entry(reader, header, pieces.back());
  }
  if (header.is_mirrored()) refuse_mirror_images(pieces, header, reader.path());
  return pieces;
}

}  // namespace amorpha::io
