#include "io/trajectory/host_rows.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "core/cpu_backend.hpp"
#include "core/widest.hpp"
#include "io/number_scan.hpp"
#include "io/trajectory/word_starts.hpp"

namespace amorpha::io {
namespace {

/// The word at `at`, which may be quoted; empty at the end of the line.
std::string_view word_at(const char* at, const char* end) {
  const char* past = at + (*at == '"' ? quoted_length({at, end}) : 0);
  while (!ends_word(*past)) ++past;
  return {at, past};
}

/// Calls `visit(row, line, start)` for each row of a piece; it returns where the row ends.
template <class Visit>
void for_each_row(const RowPiece& piece, Visit visit) {
  const char* end = piece.text.data() + piece.text.size();
  Index row = piece.first_row;
  Index line = piece.first_line;
  for (const char* at = piece.text.data(); at < end; ++at, ++line) {
    at = skip_gaps(at);
    if (*at != '\n') at = visit(row++, line, at);
  }
}

/// Gives each distinct word a code, in order of appearance.
class Dictionary {
 public:
  std::int32_t code_of(std::string_view word) {
    constexpr std::size_t few = 8;  // Up to here comparing beats hashing.
    for (std::size_t code = 0; code < std::min(few, words_.size()); ++code) {
      if (words_[code] == word) return static_cast<std::int32_t>(code);
    }
    const auto [entry, is_new] = codes_.emplace(word, static_cast<std::int32_t>(words_.size()));
    if (is_new) words_.push_back(word);
    return entry->second;
  }
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }

 private:
  std::vector<std::string_view> words_;
  std::unordered_map<std::string_view, std::int32_t> codes_;
};

/// `lenient` reads the spellings that std::from_chars does not.
template <class T, class Lenient>
const char* read_number(const char* at, const char* end, T& value, Lenient lenient) {
  const auto [past, error] = std::from_chars(at, end, value);
  if (error == std::errc{} && ends_word(*past)) return past;
  const std::string_view word = word_at(at, end);
  const std::optional<T> parsed = lenient(word);
  value = parsed.value_or(0);
  return parsed ? at + word.size() : nullptr;
}

template <Simd level, class T>
const char* scan(const char* at, T& value) {
#if AMORPHA_X86
  if constexpr (level == Simd::avx2 && std::is_same_v<T, double>) {
    if (const char* past = scan_number_avx2(at, value)) return past;
  }
#endif
  return scan_number(at, value);
}

}  // namespace

Words words_of_row(std::string_view text) {
  Words words;
  const char* end = text.data() + text.size();
  for (const char* at = skip_gaps(&text.front()); *at != '\n';
       at = skip_gaps(at + words.back().size())) {
    words.push_back(word_at(at, end));
  }
  return words;
}

class HostRows::PieceParser {
 public:
  /// One for each sink; only those for text are used.
  [[nodiscard]] const std::vector<Dictionary>& dictionaries() const { return dictionaries_; }

  void parse(const HostRows& rows, const RowPiece& piece, std::span<const Sink> sinks) {
    if (std::ranges::count(sinks, Sink::Kind::text, &Sink::kind) > 0)
      dictionaries_.resize(sinks.size());
    bool is_done = false;
    if (simd_level() >= Simd::avx2) {
      with_avx2([&] { is_done = parse_by_column<Simd::avx2>(piece, sinks); });
    } else {
      is_done = parse_by_column<Simd::portable>(piece, sinks);
    }
    if (!is_done) parse_by_row(rows, piece, sinks);
  }

 private:
  /// False for any error, blank line or quoted word.
  template <Simd level>
  bool parse_by_column(const RowPiece& piece, std::span<const Sink> sinks) {
    WordStarts words;
    if (!words.find(piece.text, sinks.back().column + 1)) return false;
    for (std::size_t k = 0; k < sinks.size(); ++k) {
      using Kind = Sink::Kind;
      const Kind kind = sinks[k].kind;
      if (kind == Kind::skip) continue;
      const bool is_real = kind == Kind::finite || kind == Kind::real;
      const bool fits = is_real ? parse_column<level, double>(piece, words, sinks[k], k)
                        : kind == Kind::integer
                            ? parse_column<level, std::int64_t>(piece, words, sinks[k], k)
                            : parse_column<level, std::int32_t>(piece, words, sinks[k], k);
      if (!fits) return false;
    }
    return true;
  }

  /// The numbers that scan_number takes are in range for any column.
  template <Simd level, class Stored>
  bool parse_column(const RowPiece& piece, const WordStarts& words, const Sink sink,
                    std::size_t number) {
    const char* text = piece.text.data();
    const char* end = text + piece.text.size();
    const char* past_scanning = sink.kind == Sink::Kind::text ? text : end;
    Stored* to = static_cast<Stored*>(sink.data) + piece.first_row * sink.stride;
    for (std::size_t row = 0; row < words.rows(); ++row) {
      const char* at = text + words.at(row, sink.column);
      std::conditional_t<std::is_integral_v<Stored>, std::int64_t, double> value{};
      // No scanner takes a word of over 17 characters.
      const bool is_long =
          words.at(row, sink.column + 1) - words.at(row, sink.column) > 18 && at[17] > ' ';
      const bool may_be_short = past_scanning - at >= scan_room && !is_long;
      const char* past = may_be_short ? scan<level>(at, value) : nullptr;
      if (past != nullptr && ends_word(*past)) {
        to[row * sink.stride] = static_cast<Stored>(value);
      } else if (store(sink, number, piece.first_row + Index(row), at, end) == nullptr) {
        return false;
      }
    }
    return true;
  }

  void parse_by_row(const HostRows& rows, const RowPiece& piece, std::span<const Sink> sinks) {
    const char* end = piece.text.data() + piece.text.size();
    for_each_row(piece, [&](Index row, Index line, const char* start) {
      const char* at = start;
      for (std::size_t k = 0; k < sinks.size(); ++k) {
        const char* past = store(sinks[k], k, row, at, end);
        if (past == nullptr) rows.refuse_row(line, {start, end}, &sinks[k]);
        if (sinks[k].is_last_of_column) at = skip_gaps(past);
      }
      if (*at != '\n') rows.refuse_row(line, {start, end}, nullptr);
      return at;
    });
  }

  /// Stores the word at `at` and returns its end, or null if it does not fit the column.
  [[gnu::noinline]] const char* store(const Sink& sink, std::size_t number, Index row,
                                      const char* at, const char* end) {
    if (sink.kind == Sink::Kind::text || sink.kind == Sink::Kind::skip) {
      const std::string_view word = word_at(at, end);
      if (sink.kind == Sink::Kind::text) {
        static_cast<std::int32_t*>(sink.data)[row] = dictionaries_[number].code_of(word);
      }
      return word.empty() ? nullptr : at + word.size();
    }
    if (sink.kind == Sink::Kind::finite || sink.kind == Sink::Kind::real) {
      double& value = static_cast<double*>(sink.data)[row * sink.stride];
      const char* past = read_number(at, end, value, parse_real);
      return sink.kind == Sink::Kind::real || std::abs(value) < largest_length ? past : nullptr;
    }
    std::int64_t value = 0;
    const char* past = read_number(at, end, value, parse_integer);
    if (sink.kind == Sink::Kind::integer) {
      static_cast<std::int64_t*>(sink.data)[row] = value;
      return past;
    }
    static_cast<std::int32_t*>(sink.data)[row * sink.stride] = static_cast<std::int32_t>(value);
    return std::in_range<std::int32_t>(value) ? past : nullptr;
  }

  std::vector<Dictionary> dictionaries_;
};

HostRows::HostRows(const Executor& exec, const Rows& rows, const RowLayout& layout)
    : exec_(exec), rows_(rows), layout_(layout) {
  if (rows.stored) loaded_ = load_pieces(exec, *rows.stored);
}

void HostRows::parse(const Sinks& sinks) const {
  const std::vector<RowPiece>& all = pieces();
  std::vector<PieceParser> parsers(all.size());
  for_each_chunk(Cpu{exec_}, std::ssize(all), 1,
                 [&](Index piece, Index) { parsers[piece].parse(*this, all[piece], sinks); });

  // Each piece's own codes are replaced by the frame's.
  for (std::size_t k = 0; k < sinks.size(); ++k) {
    if (sinks[k].kind != Sink::Kind::text) continue;
    Dictionary merged;
    std::vector<std::int32_t> recode;
    auto* codes = static_cast<std::int32_t*>(sinks[k].data);
    for (std::size_t piece = 0; piece < all.size(); ++piece) {
      recode.clear();
      for (const auto word : parsers[piece].dictionaries()[k].words())
        recode.push_back(merged.code_of(word));
      const Index end = piece + 1 == all.size() ? rows_.count : all[piece + 1].first_row;
      for (Index row = all[piece].first_row; row < end; ++row) {
        codes[row] = recode[static_cast<std::size_t>(codes[row])];
      }
    }
    for (const auto word : merged.words()) sinks[k].labels->names.push_back(without_quotes(word));
  }
}

Index HostRows::true_line(Index line) const {
  return rows_.stored ? line - rows_.stored->begin.line + rows_.stored->count_lines_before(exec_)
                      : line;
}

Index HostRows::line_of(Index row) const {
  const auto after = std::ranges::upper_bound(pieces(), row, {}, &RowPiece::first_row);
  const RowPiece& piece = *(after - 1);
  Index found = 0;
  for_each_row(piece, [&](Index each, Index line, const char* at) {
    if (each == row) found = line;
    return std::find(at, piece.text.data() + piece.text.size(), '\n');
  });
  return true_line(found);
}

void HostRows::refuse_row(Index line, std::string_view text, const Sink* sink) const {
  const Words words = words_of_row(text);
  const std::string place = concat(rows_.path, ":", true_line(line), ": ");
  if (sink == nullptr || words.size() != layout_.columns.size()) {
    throw FormatError(concat(place, "the row has ", words.size(), " fields, but there are ",
                             layout_.columns.size(),
                             " columns: ", excerpt(text.substr(0, text.find('\n')))));
  }
  constexpr std::array<std::string_view, 4> expected{
      "a finite number", "a number", "an integer below 2^63", "an integer below 2^31"};
  const std::string word = without_quotes(words[sink->column]);
  std::string advice;
  if (word.find(',') != std::string::npos) {
    advice = "; write decimals with a point, and no thousands separator";
  } else if (sink->kind == Sink::Kind::finite && std::isfinite(parse_real(word).value_or(NAN))) {
    advice = concat(" below ", largest_length);
  }
  throw FormatError(concat(place, excerpt(layout_.columns[sink->column].name), " is ",
                           word.empty() ? "empty" : excerpt(words[sink->column]), ", but must be ",
                           expected.at(static_cast<std::size_t>(sink->kind)), advice));
}

}  // namespace amorpha::io
