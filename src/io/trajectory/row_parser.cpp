#include "io/trajectory/row_parser.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "core/cpu_backend.hpp"
#include "io/number_scan.hpp"
#include "io/text.hpp"
#include "io/trajectory/column_roles.hpp"
#include "io/trajectory/duplicate_ids.hpp"
#include "io/trajectory/images.hpp"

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

Words words_of_row(const char* at, const char* end) {
  Words words;
  for (at = skip_gaps(at); *at != '\n'; at = skip_gaps(at + words.back().size())) {
    words.push_back(word_at(at, end));
  }
  return words;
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

/// What to do with one column of each row.
struct Sink {
  enum class Kind : std::uint8_t { finite, real, integer, code, text, skip } kind;
  std::size_t column;
  void* data;
  Index stride = 1;
  bool is_last_of_column = true;
  Labels* labels = nullptr;               ///< For text.
  std::vector<Dictionary> by_piece = {};  ///< For text.
};

class RowParser {
 public:
  RowParser(const Executor& exec, const Rows& rows, const RowLayout& layout)
      : exec_(exec), rows_(rows), layout_(layout) {
    if (rows.pieces.empty()) return;
    const RowPiece& first = rows.pieces.front();
    const char* end = first.text.data() + first.text.size();
    first_row_ = words_of_row(first.text.data() + first.text.find_first_not_of(" \t\r\n"), end);
  }

  Snapshot parse(const ParseOptions& options, const particles::Cell& cell) {
    const ColumnRoles roles = assign_roles(layout_, options);
    Snapshot frame;
    add_sinks(roles, frame);
    order_sinks();
    for_each_chunk(Cpu{exec_}, std::ssize(rows_.pieces), 1,
                   [&](Index piece, Index) { parse_piece(static_cast<std::size_t>(piece)); });
    for (Sink& sink : sinks_) {
      if (sink.kind == Sink::Kind::text) merge_dictionaries(sink);
    }
    finish_columns(roles, cell, frame);
    frame.is_unwrapped = options.images && roles.is_unwrapped;
    if (roles.unwrapped[0]) {
      frame.images = images_between(exec_, frame.positions.view(), unwrapped_.view(), cell,
                                    roles.unwrapped_is_scaled);
    }
    return frame;
  }

 private:
  [[nodiscard]] ValueKind kind_of(std::size_t column) const {
    const ValueKind declared = layout_.columns[column].kind;
    if (declared != ValueKind::like_first_row) return declared;
    const bool is_number = column >= first_row_.size() || parse_real(first_row_[column]);
    return is_number ? ValueKind::real : ValueKind::text;
  }

  void add_labels(std::size_t column, bool is_text, Labels& labels) {
    labels.codes = Array<std::int32_t, 1>(exec_, {rows_.count});
    sinks_.push_back({.kind = is_text ? Sink::Kind::text : Sink::Kind::code,
                      .column = column,
                      .data = labels.codes.data(),
                      .labels = &labels,
                      .by_piece = std::vector<Dictionary>(is_text ? rows_.pieces.size() : 0)});
  }

  template <class T>
  Array<T, 1> add_numbers(std::size_t column, Sink::Kind kind) {
    Array<T, 1> values(exec_, {rows_.count});
    sinks_.push_back({.kind = kind, .column = column, .data = values.data()});
    return values;
  }

  template <class T>
  Array<T, 2> add_axes(const ColumnRoles::Axes& axes, Sink::Kind kind) {
    const Index width = axes[2] ? 3 : 2;
    Array<T, 2> values(exec_, {rows_.count, width});
    for (Index a = 0; a < width && rows_.count > 0; ++a) {
      sinks_.push_back({kind, axes[a].value_or(0), values.data() + a, width});
    }
    return values;
  }

  void add_sinks(const ColumnRoles& roles, Snapshot& frame) {
    using Kind = Sink::Kind;
    frame.positions = Array<double, 2>(exec_, {rows_.count, 3});
    for (std::size_t a = 0; a < 3 && rows_.count > 0; ++a) {
      if (const auto column = roles.position[a]) {
        sinks_.push_back({Kind::finite, *column, frame.positions.data() + a, 3});
      }
    }
    if (roles.images[0]) frame.images = add_axes<std::int32_t>(roles.images, Kind::code);
    if (roles.unwrapped[0]) unwrapped_ = add_axes<double>(roles.unwrapped, Kind::finite);
    if (roles.id) frame.ids = add_numbers<std::int64_t>(*roles.id, Kind::integer);
    if (roles.type) add_labels(*roles.type, kind_of(*roles.type) == ValueKind::text, frame.types);
    if (roles.size) frame.diameters = add_numbers<double>(*roles.size, Kind::finite);
    frame.columns.reserve(roles.carried.size());  // Sinks point into it.
    for (const std::size_t k : roles.carried) {
      Column& column = frame.columns.emplace_back(Column{layout_.columns[k].name, {}});
      if (kind_of(k) == ValueKind::text) {
        add_labels(k, true, column.values.emplace<Labels>());
      } else if (kind_of(k) == ValueKind::integer) {
        column.values = add_numbers<std::int64_t>(k, Kind::integer);
      } else {
        column.values = add_numbers<double>(k, Kind::real);
      }
    }
  }

  /// Gives every column a sink, and puts them in the order of a row.
  void order_sinks() {
    std::vector<bool> is_read(layout_.columns.size());
    for (const Sink& sink : sinks_) is_read[sink.column] = true;
    for (std::size_t k = 0; k < is_read.size(); ++k) {
      if (!is_read[k]) sinks_.push_back({Sink::Kind::skip, k, nullptr});
    }
    std::ranges::sort(sinks_, {}, &Sink::column);
    for (std::size_t k = 1; k < sinks_.size(); ++k) {
      sinks_[k - 1].is_last_of_column = sinks_[k - 1].column != sinks_[k].column;
    }
  }

  /// Stores the word at `at` and returns its end, or null if it does not fit the column.
  [[gnu::noinline]] static const char* store(Sink& sink, std::size_t piece, Index row,
                                             const char* at, const char* end) {
    if (sink.kind == Sink::Kind::text || sink.kind == Sink::Kind::skip) {
      const std::string_view word = word_at(at, end);
      if (sink.kind == Sink::Kind::text) {
        static_cast<std::int32_t*>(sink.data)[row] = sink.by_piece[piece].code_of(word);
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

  /// `lenient` reads the spellings that std::from_chars does not.
  template <class T, class Lenient>
  static const char* read_number(const char* at, const char* end, T& value, Lenient lenient) {
    const auto [past, error] = std::from_chars(at, end, value);
    if (error == std::errc{} && ends_word(*past)) return past;
    const std::string_view word = word_at(at, end);
    const std::optional<T> parsed = lenient(word);
    value = parsed.value_or(0);
    return parsed ? at + word.size() : nullptr;
  }

  /// Stores the short decimal that `at` starts with, which is in range for any column, and returns
  /// its end; null if there is none.
  static const char* store_short(const Sink& sink, Index row, const char* at) {
    if (sink.kind == Sink::Kind::finite || sink.kind == Sink::Kind::real) {
      return scan_number(at, static_cast<double*>(sink.data)[row * sink.stride]);
    }
    if (sink.kind == Sink::Kind::text || sink.kind == Sink::Kind::skip) return nullptr;
    std::int64_t value = 0;
    const char* past = scan_number(at, value);
    if (sink.kind == Sink::Kind::integer) {
      static_cast<std::int64_t*>(sink.data)[row] = value;
    } else {
      static_cast<std::int32_t*>(sink.data)[row * sink.stride] = static_cast<std::int32_t>(value);
    }
    return past;
  }

  void parse_piece(std::size_t piece) {
    const std::string& text = rows_.pieces[piece].text;
    const char* end = text.data() + text.size();
    const std::span sinks(sinks_);
    for_each_row(rows_.pieces[piece], [=, this](Index row, Index line, const char* start) {
      const char* at = start;
      for (Sink& sink : sinks) {
        const char* past = end - at >= scan_room ? store_short(sink, row, at) : nullptr;
        if (past == nullptr || !ends_word(*past)) {
          past = store(sink, piece, row, at, end);
          if (past == nullptr) refuse_row(line, start, end, &sink);
        }
        if (sink.is_last_of_column) at = *past == ' ' && past[1] > ' ' ? past + 1 : skip_gaps(past);
      }
      if (*at != '\n') refuse_row(line, start, end, nullptr);
      return at;
    });
  }

  [[noreturn]] void refuse_row(Index line, const char* start, const char* end,
                               const Sink* sink) const {
    const Words words = words_of_row(start, end);
    const std::string place = concat(rows_.path, ":", line, ": ");
    if (sink == nullptr || words.size() != layout_.columns.size()) {
      throw FormatError(concat(place, "the row has ", words.size(), " fields, but there are ",
                               layout_.columns.size(),
                               " columns: ", excerpt({start, std::find(start, end, '\n')})));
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
                             word.empty() ? "empty" : excerpt(words[sink->column]),
                             ", but must be ", expected.at(static_cast<std::size_t>(sink->kind)),
                             advice));
  }

  /// Replaces each piece's own codes by the frame's.
  void merge_dictionaries(const Sink& sink) const {
    Dictionary merged;
    std::vector<std::int32_t> recode;
    for (std::size_t piece = 0; piece < rows_.pieces.size(); ++piece) {
      recode.clear();
      for (const auto word : sink.by_piece[piece].words()) recode.push_back(merged.code_of(word));
      const bool is_last = piece + 1 == rows_.pieces.size();
      const Index end = is_last ? rows_.count : rows_.pieces[piece + 1].first_row;
      std::int32_t* codes = sink.labels->codes.data();
      for (Index row = rows_.pieces[piece].first_row; row < end; ++row) {
        codes[row] = recode[static_cast<std::size_t>(codes[row])];
      }
    }
    for (const auto word : merged.words()) sink.labels->names.push_back(without_quotes(word));
  }

  [[nodiscard]] Index line_of(Index wanted) const {
    const auto after = std::ranges::upper_bound(rows_.pieces, wanted, {}, &RowPiece::first_row);
    const RowPiece& piece = *(after - 1);
    Index found = 0;
    for_each_row(piece, [&](Index row, Index line, const char* at) {
      if (row == wanted) found = line;
      return std::find(at, piece.text.data() + piece.text.size(), '\n');
    });
    return found;
  }

  void finish_columns(const ColumnRoles& roles, const particles::Cell& cell,
                      Snapshot& frame) const {
    frame.has_ids = roles.id.has_value();
    frame.types_are_species = roles.type_is_species && !frame.types.names.empty();
    if (const auto twins = find_duplicate_ids(exec_, frame.ids.view())) {
      throw FormatError(concat(rows_.path, ":", line_of(twins->second), ": duplicate id ",
                               frame.ids(twins->second), ", which line ", line_of(twins->first),
                               " has too"));
    }
    for (Index row = 0; row < frame.diameters.size(); ++row) {
      if (frame.diameters(row) <= 0.0) {
        throw FormatError(concat(rows_.path, ":", line_of(row), ": the particle's size is ",
                                 frame.diameters(row), ", but must be positive"));
      }
      if (roles.size_is_radius) frame.diameters(row) *= 2.0;
    }
    const bool has_z = roles.position[2].has_value();
    frame.is_planar = !has_z;
    if (has_z && !roles.is_scaled) return;
    double* positions = frame.positions.data();
    for_each(Cpu{exec_}, rows_.count, [&, positions](Index row) {
      double* x = positions + 3 * row;
      if (!has_z) x[2] = 0.0;
      if (!roles.is_scaled) return;
      const std::array s{x[0], x[1], x[2]};
      for (std::size_t b = 0; b < 3; ++b) {
        x[b] = cell.origin[b] +
               (s[0] * cell.vectors[0][b] + s[1] * cell.vectors[1][b] + s[2] * cell.vectors[2][b]);
      }
    });
  }

  const Executor& exec_;
  const Rows& rows_;
  const RowLayout& layout_;
  Words first_row_;
  std::vector<Sink> sinks_;
  Array<double, 2> unwrapped_;
};

}  // namespace

RawFrame::Parser row_parser(Rows rows, RowLayout layout, const particles::Cell& cell) {
  return [rows = std::make_shared<const Rows>(std::move(rows)), layout = std::move(layout), cell](
             const Executor& exec, const ParseOptions& options) {
    return RowParser(exec, *rows, layout).parse(options, cell);
  };
}

}  // namespace amorpha::io
