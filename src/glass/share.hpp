#pragma once

// A frame's share of an average is one list of numbers, so that it adds up and travels as it is.

#include <span>

namespace amorpha::glass {

/// Cuts the first `size` numbers off `rest`.
template <class Number>
std::span<Number> take_block(std::span<Number>& rest, std::size_t size) {
  const std::span<Number> block = rest.first(size);
  rest = rest.subspan(size);
  return block;
}

}  // namespace amorpha::glass
