#pragma once

// A frame's partial sums are one list of numbers, so that they add up and travel as they are.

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
