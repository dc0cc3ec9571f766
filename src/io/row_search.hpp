#pragma once

// Finds where a frame's rows end in a plain file, without going through them in order.

#include "io/rows.hpp"

namespace amorpha::io {

/// How long the rows of the last frames were, which foretells the length of the next.
class RowPace {
 public:
  void note(Place begin, Place end, Index count);

  /// Nothing unless the last two frames agree.
  [[nodiscard]] std::optional<double> row_bytes() const {
    return (were_steady_ & 1U) != 0 ? std::optional(row_bytes_) : std::nullopt;
  }

  /// Whether row_bytes() may have been used for one of the last two frames.
  [[nodiscard]] bool has_leapt() const { return (were_steady_ & 6U) != 0; }

 private:
  double row_bytes_ = 0.0;
  unsigned were_steady_ = 0;  ///< A bit for each frame, the lowest for the last.
};

/// What a reader is told of the frame that it is about to find.
struct Forecast {
  RowPace* pace = nullptr;                  ///< Is kept up.
  std::optional<Place> end = std::nullopt;  ///< If the frame was found before.
  /// Another file follows. Else the file's last frame may be cut off, so it must be counted.
  bool may_end_file = false;
};

/// Looks for the next frame close to where the pace puts it. It must open with the same line as
/// this one, `opening`, with its line feed. Nothing if anything is unusual.
[[nodiscard]] std::optional<Place> leap_over_rows(const File& file, Place begin,
                                                  const RowShape& shape, std::string_view opening,
                                                  const Forecast& forecast);

/// Counts lines on all threads from `from`, the start of a row, as long as each is a plain row.
/// Gives the start of a later one, well before the last of `rows` that are about `row_bytes` long.
[[nodiscard]] Place pass_plain_rows(const Executor& exec, const File& file, Place from, Index rows,
                                    double row_bytes, std::string_view sentinel);

}  // namespace amorpha::io
