#pragma once

#include <amorpha/core/config.hpp>
#include <array>
#include <cstdint>

namespace amorpha::random {

/// Threefry-2x64 with 20 rounds (Salmon et al., SC 2011), compiled into the library for the host.
/// It has the interface of Random123's `r123::Threefry2x64`, which device code uses in its place.
struct Threefry {
  using ctr_type = std::array<std::uint64_t, 2>;
  using key_type = std::array<std::uint64_t, 2>;

  [[nodiscard]] ctr_type operator()(ctr_type counter, key_type key) const;
};

/// The stream that serves one of `items` items in one phase of a computation.
AMORPHA_HD inline std::uint64_t stream_number(Index item, Index phase, Index items) {
  return static_cast<std::uint64_t>(item + items * phase);
}

/// One of 2⁶⁴ independent sequences under a seed. Draw c, counted from 1, is the first word of the
/// counter (number, c) enciphered with the key (0, seed). To save a stream, save its count.
template <class Cipher = Threefry>
struct Stream {
  std::uint64_t seed = 0;
  std::uint64_t number = 0;
  std::uint64_t count = 0;  ///< Draws made so far.

  /// 64 random bits.
  AMORPHA_HD std::uint64_t operator()() {
    ++count;
    return Cipher{}(typename Cipher::ctr_type{{number, count}},
                    typename Cipher::key_type{{0, seed}})[0];
  }
};

}  // namespace amorpha::random
