#pragma once

// The banner, comments and size line of a Matrix Market file.

#include <amorpha/io/matrix_market.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::io {

class LineReader;

struct MarketHeader {
  bool is_dense = false;
  MarketField field = MarketField::real;
  MarketSymmetry symmetry = MarketSymmetry::general;
  sparse::Shape shape = {};
  Index entries = 0;  ///< The lines of numbers that follow.

  [[nodiscard]] bool is_complex() const { return field == MarketField::complex; }
  [[nodiscard]] bool is_hermitian() const { return symmetry == MarketSymmetry::hermitian; }
  [[nodiscard]] bool is_mirrored() const { return symmetry != MarketSymmetry::general; }
  [[nodiscard]] bool is_skew() const { return symmetry == MarketSymmetry::skew_symmetric; }

  /// The number at (j, i), given that at (i, j).
  [[nodiscard]] double mirror(double value) const { return is_skew() ? -value : value; }
  [[nodiscard]] std::complex<double> mirror(std::complex<double> value) const {
    if (is_hermitian()) return std::conj(value);
    return is_skew() ? -value : value;
  }

  /// Where a column's part of the file starts.
  [[nodiscard]] Index first_row(Index column) const {
    return is_mirrored() ? column + (is_skew() ? 1 : 0) : 0;
  }
};

[[nodiscard]] std::string_view name_of(MarketSymmetry symmetry);

/// Reads through the size line.
/// @throws FormatError
[[nodiscard]] MarketHeader read_market_header(LineReader& reader);

[[nodiscard]] std::string market_header_text(const MarketHeader& header, std::string_view comment);

/// The words of a line, up to a comment.
[[nodiscard]] std::vector<std::string_view> market_words(std::string_view line);

}  // namespace amorpha::io
