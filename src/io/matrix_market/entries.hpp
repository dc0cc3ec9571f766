#pragma once

// The lines of numbers in a Matrix Market file, parsed and checked.

#include <cstdint>
#include <vector>

#include "io/matrix_market/header.hpp"

namespace amorpha::io {

/// Counted from 0.
struct MarketPosition {
  std::int32_t row;
  std::int32_t column;
};

/// The entries in one stretch of the file.
struct MarketPiece {
  std::vector<MarketPosition> positions;  ///< Empty in an array file.
  std::vector<double> values;
  std::vector<double> imaginary_parts;  ///< Empty unless the file is complex.
  Index below = 0;                      ///< Entries below the diagonal.
  Index above = 0;

  /// Entries on consecutive lines.
  struct Run {
    Index first_entry;
    Index first_line;
  };
  std::vector<Run> runs;

  [[nodiscard]] Index size() const { return std::ssize(values); }
  [[nodiscard]] Index line_of(Index entry) const;
};

/// Reads the rest of the file on the threads of `host`. It has as many entries as the header says,
/// all inside the matrix.
/// @throws FormatError for the first line at fault.
[[nodiscard]] std::vector<MarketPiece> read_market_entries(const Executor& host, LineReader& reader,
                                                           const MarketHeader& header);

}  // namespace amorpha::io
