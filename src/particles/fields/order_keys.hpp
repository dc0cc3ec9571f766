#pragma once

#include <amorpha/core/config.hpp>
#include <cstdint>
#include <cstring>

namespace amorpha::particles {

/// Above that of every number.
inline constexpr std::uint64_t no_order_key = ~std::uint64_t{0};

/// An integer that rises with the value, which is not NaN. Both zeros have the same.
AMORPHA_HD inline std::uint64_t order_key(double value) {
  value += 0.0;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits >> 63U != 0 ? ~bits : bits | std::uint64_t{1} << 63U;
}

}  // namespace amorpha::particles
