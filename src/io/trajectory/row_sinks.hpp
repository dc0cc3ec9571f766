#pragma once

// Where the words of a frame's rows go, on either device.

#include <amorpha/io/snapshot.hpp>
#include <cstdint>
#include <vector>

namespace amorpha::io {

/// Bounds coordinates and sizes, so that their squares are finite.
inline constexpr double largest_length = 1e150;

/// What to do with one column of each row.
struct Sink {
  enum class Kind : std::uint8_t { finite, real, integer, code, text, skip } kind;
  std::size_t column;
  void* data;
  Index stride = 1;
  bool is_last_of_column = true;
  Labels* labels = nullptr;  ///< For text, which `data` gets the codes of.
};

/// Every column has one or more, and they are in the order of a row.
using Sinks = std::vector<Sink>;

}  // namespace amorpha::io
