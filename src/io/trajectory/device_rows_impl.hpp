#pragma once

// The rows' ends are found by counting them in segments of the text and summing the counts. Then
// each row has a thread. No thread passes a line feed that ends a row, and the text ends with one.

#include <array>
#include <limits>
#include <span>

#include "core/algorithms.hpp"
#include "io/decimal.hpp"
#include "io/text.hpp"
#include "io/trajectory/row_sinks.hpp"

namespace amorpha::io {

/// The text is followed by spaces up to a multiple of this.
inline constexpr Index text_segment = 64;

template <class Backend>
struct RowKernels {
  static bool parse(Backend backend, View<const char, 1> text, Index rows, const Sinks& sinks);
};

namespace parsing {

/// Calls `visit(place)` for each line feed in a segment that ends a line that is not blank.
template <class Visit>
AMORPHA_HD void for_each_row_end(const char* text, Index segment, Visit visit) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (Index first = segment * text_segment; first < (segment + 1) * text_segment; first += 8) {
    std::uint64_t word = 0;
    __builtin_memcpy(&word, __builtin_assume_aligned(text + first, 8), sizeof word);
    word ^= '\n' * ones;
    // The top bit of each byte that is zero.
    std::uint64_t feeds = ~(((word & 0x7F * ones) + 0x7F * ones) | word | 0x7F * ones);
    for (Index place = first; feeds != 0; ++place, feeds >>= 8U) {
      if ((feeds & 0x80U) == 0) continue;
      Index before = place - 1;
      while (before >= 0 && is_gap(text[before])) --before;
      if (before >= 0 && text[before] != '\n') visit(place);
    }
  }
}

/// Where each row's text begins, which is at the end of the one before. Empty unless there are just
/// so many rows.
template <class Backend>
Array<Index, 1> find_rows(Backend backend, View<const char, 1> padded, Index rows) {
  const char* text = padded.data();
  const Index segments = padded.size() / text_segment;
  Array<Index, 1> by_segment(backend.exec, {segments + 1});
  Index* firsts = by_segment.data();
  for_each(backend, segments + 1, [=] AMORPHA_HD(Index segment) {
    Index count = 0;
    if (segment < segments) for_each_row_end(text, segment, [&](Index) { ++count; });
    firsts[segment] = count;
  });
  exclusive_scan(backend, by_segment.view());
  if (fetch(backend.exec, firsts + segments) != rows) return {};
  Array<Index, 1> by_row(backend.exec, {rows + 1});
  Index* begins = by_row.data();
  for_each(backend, segments, [=] AMORPHA_HD(Index segment) {
    if (segment == 0) begins[0] = 0;
    Index row = firsts[segment];
    for_each_row_end(text, segment, [&](Index place) { begins[++row] = place; });
  });
  return by_row;
}

/// As Sink, but text gets the place of its word.
struct Target {
  Sink::Kind kind;
  std::int32_t column;
  std::int32_t stride;
  void* data;
};

AMORPHA_HD inline const char* read_special(const char* at, double& value) {
  const double sign = *at == '-' ? -1.0 : 1.0;
  at += *at == '-' ? 1 : 0;
  const auto is = [at](char a, char b, char c) {
    return (at[0] | 0x20) == a && (at[1] | 0x20) == b && (at[2] | 0x20) == c;
  };
  const bool is_nan = is('n', 'a', 'n');
  value = std::copysign(
      is_nan ? std::numeric_limits<double>::quiet_NaN() : std::numeric_limits<double>::infinity(),
      sign);
  return is_nan || is('i', 'n', 'f') ? at + 3 : nullptr;
}

/// Null if the word is quoted.
AMORPHA_HD inline const char* pass_word(const char* at) {
  if (*at == '"') return nullptr;
  while (!ends_word(*at)) ++at;
  return at;
}

/// Stores the word at `at` and returns its end, or null.
AMORPHA_HD inline const char* store_word(const Target& target, Index row, const char* text,
                                         const char* at) {
  const Index place = row * target.stride;
  if (target.kind == Sink::Kind::text) {
    static_cast<Index*>(target.data)[place] = at - text;
    return pass_word(at);
  }
  if (target.kind == Sink::Kind::finite || target.kind == Sink::Kind::real) {
    double value = 0.0;
    const char* past = decimal::read_real(at, value);
    if (past == nullptr) past = read_special(at, value);
    static_cast<double*>(target.data)[place] = value;
    return target.kind == Sink::Kind::real || std::abs(value) < largest_length ? past : nullptr;
  }
  std::int64_t value = 0;
  const char* past = decimal::read_integer(at, value);
  if (target.kind == Sink::Kind::integer) {
    static_cast<std::int64_t*>(target.data)[place] = value;
    return past;
  }
  static_cast<std::int32_t*>(target.data)[place] = static_cast<std::int32_t>(value);
  return value == static_cast<std::int32_t>(value) ? past : nullptr;
}

/// Reads some of the columns of a row, and gives 1 if it cannot.
struct ParseRow {
  static constexpr int most_targets = 16;
  const char* text;
  const Index* begins;
  int columns;
  int count = 0;
  std::array<Target, most_targets> targets{};

  AMORPHA_HD int operator()(Index row) const {
    const char* at = text + begins[row];
    while (ends_word(*at)) ++at;
    int next = 0;
    for (int column = 0; column < columns; ++column) {
      if (*at == '\n') return 1;
      const auto is_wanted = [&] { return next < count && targets[next].column == column; };
      const char* past = is_wanted() ? at : pass_word(at);
      while (past != nullptr && is_wanted()) {
        past = store_word(targets[next++], row, text, at);
        if (past != nullptr && !ends_word(*past)) return 1;
      }
      if (past == nullptr) return 1;
      for (at = past; is_gap(*at);) ++at;
    }
    return *at == '\n' ? 0 : 1;
  }
};

/// Codes the words at these places in order of appearance, with a pass for each distinct one.
template <class Backend>
bool code_labels(Backend backend, View<const char, 1> padded, Index* places, Labels& labels) {
  constexpr std::int32_t most_labels = 32;
  constexpr Index longest_label = 64;
  constexpr Index coded = std::numeric_limits<Index>::max();
  const char* text = padded.data();
  std::int32_t* codes = labels.codes.data();
  const Index rows = labels.codes.size();
  Index first = fetch(backend.exec, places);
  for (std::int32_t code = 0; first != coded; ++code) {
    const std::vector<char> word =
        downloaded(backend.exec, text + first, std::min(longest_label, padded.size() - first));
    const auto end = std::ranges::find_if(word, ends_word);
    if (code == most_labels || end == word.end()) return false;
    labels.names.emplace_back(word.begin(), end);
    const auto code_or_give_place = [=] AMORPHA_HD(Index row) -> Index {
      if (places[row] == coded) return coded;
      const char* own = text + places[row];
      const char* label = text + first;
      for (; *own == *label && !ends_word(*label); ++label) ++own;
      if (!ends_word(*own) || !ends_word(*label)) return places[row];
      codes[row] = code;
      return places[row] = coded;
    };
    first = reduce(backend, rows, coded, code_or_give_place, Least{});
  }
  return true;
}

}  // namespace parsing

template <class Backend>
bool RowKernels<Backend>::parse(Backend backend, View<const char, 1> text, Index rows,
                                const Sinks& sinks) {
  const Array<Index, 1> begins = parsing::find_rows(backend, text, rows);
  if (begins.empty()) return false;
  std::vector<std::pair<Array<Index, 1>, Labels*>> words;
  parsing::ParseRow pass{text.data(), begins.data(), static_cast<int>(sinks.back().column) + 1};
  for (const Sink& sink : sinks) {
    void* data = sink.data;
    if (sink.kind == Sink::Kind::text)
      data = words.emplace_back(Array<Index, 1>(backend.exec, {rows}), sink.labels).first.data();
    if (sink.kind != Sink::Kind::skip) {
      pass.targets[pass.count++] = {sink.kind, static_cast<std::int32_t>(sink.column),
                                    static_cast<std::int32_t>(sink.stride), data};
    }
    if (pass.count < pass.most_targets && &sink != &sinks.back()) continue;
    if (reduce(backend, rows, 0, pass, Greatest{}) != 0) return false;
    pass.count = 0;
  }
  for (auto& [places, labels] : words) {
    if (!parsing::code_labels(backend, text, places.data(), *labels)) return false;
  }
  return true;
}

}  // namespace amorpha::io
