#include "io/matrix_market/header.hpp"

#include <algorithm>
#include <amorpha/io/input_file.hpp>
#include <array>

#include "io/line_reader.hpp"
#include "io/text.hpp"

namespace amorpha::io {
namespace {

using Names = std::array<std::string_view, 4>;
constexpr Names field_names{"real", "integer", "pattern", "complex"};
constexpr Names symmetry_names{"general", "symmetric", "skew-symmetric", "hermitian"};

template <class Choice>
Choice choice_of(const LineReader& reader, std::string_view what, std::string_view word,
                 const Names& names) {
  const auto* found = std::ranges::find(names, word);
  if (found == names.end()) {
    reader.fail("the ", what, " is ", excerpt(word), ", but must be ", names[0], ", ", names[1],
                ", ", names[2], " or ", names[3]);
  }
  return static_cast<Choice>(found - names.begin());
}

MarketHeader read_banner(LineReader& reader) {
  const std::optional<std::string_view> line = reader.next_filled_line();
  if (!line) throw FormatError(reader.path() + ":1: the file is empty");
  if (line->find('\r') != std::string_view::npos) reader.fail("lines must end with LF or CRLF");
  const std::string lowered = lower_case(*line);
  const Words words = split_words(lowered);
  // A banner that went through printf has lost one percent sign.
  if (words.size() != 5 || (words[0] != "%%matrixmarket" && words[0] != "%matrixmarket") ||
      words[1] != "matrix") {
    reader.fail("the file starts with ", excerpt(*line),
                ", but needs a line like '%%MatrixMarket matrix coordinate real general'");
  }
  if (words[2] != "coordinate" && words[2] != "array") {
    reader.fail("the format is ", excerpt(words[2]), ", but must be coordinate or array");
  }
  // SciPy knows these two beside the standard's.
  std::string_view field = words[3];
  if (field == "double") field = "real";
  if (field == "unsigned-integer") field = "integer";
  const MarketHeader header{
      .is_dense = words[2] == "array",
      .field = choice_of<MarketField>(reader, "field", field, field_names),
      .symmetry = choice_of<MarketSymmetry>(reader, "symmetry", words[4], symmetry_names)};
  if (header.is_dense && header.field == MarketField::pattern) {
    reader.fail("an array file has values, so its field cannot be pattern");
  }
  return header;
}

/// Rows, columns and, in a coordinate file, entries.
std::array<Index, 3> read_sizes(LineReader& reader, bool is_dense) {
  std::optional<std::string_view> line = reader.next_filled_line();
  while (line && line->starts_with('%')) line = reader.next_filled_line();
  if (!line) reader.fail("the file ends before the size line");
  const Words words = market_words(*line);
  std::array<Index, 3> sizes{};
  bool is_good = words.size() == (is_dense ? 2U : 3U);
  for (std::size_t k = 0; is_good && k < words.size(); ++k) {
    sizes.at(k) = parse_integer(words[k]).value_or(-1);
    is_good = sizes.at(k) >= 0;
  }
  if (!is_good) {
    reader.fail("the size line is ", excerpt(*line), ", but must count the ",
                is_dense ? "rows and columns" : "rows, columns and entries");
  }
  return sizes;
}

}  // namespace

std::string_view name_of(MarketSymmetry symmetry) {
  return symmetry_names.at(static_cast<std::size_t>(symmetry));
}

std::vector<std::string_view> market_words(std::string_view line) {
  Words words = split_words(line);
  const auto is_comment = [](std::string_view word) { return word.starts_with('%'); };
  words.erase(std::ranges::find_if(words, is_comment), words.end());
  return words;
}

MarketHeader read_market_header(LineReader& reader) {
  MarketHeader header = read_banner(reader);
  const auto [rows, columns, entries] = read_sizes(reader, header.is_dense);
  if (std::max(rows, columns) > max_market_side) {
    reader.fail("the matrix is ", rows, " × ", columns, ", but the limit is ", max_market_side,
                " rows and columns");
  }
  if (header.is_mirrored() && rows != columns) {
    reader.fail("the matrix is ", rows, " × ", columns, ", but a ", name_of(header.symmetry),
                " one must be square");
  }
  if (!header.is_dense && rows - entries > max_market_spare_rows) {
    reader.fail("the matrix has ", rows, " rows for ", entries, " entries, but the limit is ",
                max_market_spare_rows, " more rows than entries, as empty rows take memory too");
  }
  header.shape = {rows, columns};
  header.entries = entries;
  if (header.is_dense) {
    header.entries =
        header.is_mirrored() ? rows * (rows + (header.is_skew() ? -1 : 1)) / 2 : rows * columns;
  }
  return header;
}

std::string market_header_text(const MarketHeader& header, std::string_view comment) {
  std::string text = concat("%%MatrixMarket matrix ", header.is_dense ? "array " : "coordinate ",
                            field_names.at(static_cast<std::size_t>(header.field)), " ",
                            name_of(header.symmetry), "\n");
  while (!comment.empty()) {
    // Some readers end a line at a lone carriage return.
    const std::string_view line = comment.substr(0, comment.find_first_of("\r\n"));
    require(std::ssize(line) < max_line_length, "write_matrix_market: a line of the comment has ",
            line.size(), " bytes, but must have fewer than ", max_line_length);
    text.append("%").append(line).append("\n");
    comment.remove_prefix(line.size());
    if (comment.starts_with('\r')) comment.remove_prefix(1);
    if (comment.starts_with('\n')) comment.remove_prefix(1);
  }
  text += concat(header.shape.rows, " ", header.shape.columns);
  return text + (header.is_dense ? "\n" : concat(" ", header.entries, "\n"));
}

}  // namespace amorpha::io
