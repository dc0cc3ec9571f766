#pragma once

// Words and numbers in LAMMPS's files of tabulated potentials.

#include <amorpha/io/potential_file.hpp>
#include <cmath>

#include "io/line_reader.hpp"
#include "io/text.hpp"

namespace amorpha::io {

/// The words of the next line that has any before its comment; none at the end of the file.
inline Words next_table_words(LineReader& reader) {
  while (const std::optional<std::string_view> line = reader.next_line()) {
    if (reader.place().offset > max_pair_table_bytes) {
      reader.fail("the file is longer than the limit of ", max_pair_table_bytes, " bytes");
    }
    if (line->find('\0') != std::string_view::npos) {
      reader.fail("this is not ASCII or UTF-8 text; if it is UTF-16, save it as UTF-8");
    }
    Words words = split_words(line->substr(0, line->find('#')));
    if (!words.empty()) return words;
  }
  return {};
}

inline double table_number(const LineReader& reader, std::string_view word, std::string_view what) {
  const std::optional<double> value = parse_real(word);
  if (value && std::isfinite(*value)) return *value;
  reader.fail(what, " is ", excerpt(word), ", but must be a finite number",
              word.find(',') != std::string_view::npos ? ", with a decimal point" : "");
}

}  // namespace amorpha::io
