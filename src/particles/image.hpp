#pragma once

#include <amorpha/core/config.hpp>
#include <array>
#include <cstdint>

namespace amorpha::particles {

/// The largest count that Image::packed holds.
inline constexpr int farthest_packed_image = 127;

/// How many of each lattice vector are added to a run of particles.
template <std::size_t D>
struct Image {
  std::array<int, D> counts{};

  [[nodiscard]] AMORPHA_HD bool is_home() const {
    int any = 0;
    for (std::size_t a = 0; a < D; ++a) any |= counts[a];
    return any == 0;
  }

  /// Holds for just one of an image and its opposite.
  [[nodiscard]] AMORPHA_HD bool is_forward() const {
    int last_count = 0;
    for (const int count : counts) last_count = count != 0 ? count : last_count;
    return last_count > 0;
  }

  /// Whether each count is −1, 0 or 1, as all are unless the cell is thinner than the reach.
  [[nodiscard]] AMORPHA_HD bool has_code() const {
    bool small = true;
    for (const int count : counts) small &= count >= -1 && count <= 1;
    return small;
  }

  /// Two bits for each axis; 0 is the home image.
  [[nodiscard]] AMORPHA_HD std::uint8_t code() const {
    unsigned bits = 0;
    for (std::size_t a = 0; a < D; ++a) bits |= (counts[a] & 3U) << (2 * a);
    return static_cast<std::uint8_t>(bits);
  }

  /// A byte for each axis; 0 is the home image.
  [[nodiscard]] AMORPHA_HD std::uint32_t packed() const {
    std::uint32_t bytes = 0;
    for (std::size_t a = 0; a < D; ++a) bytes |= (counts[a] & 0xFFU) << (8 * a);
    return bytes;
  }

  [[nodiscard]] AMORPHA_HD static Image of_packed(std::uint32_t bytes) {
    Image image;
    for (std::size_t a = 0; a < D; ++a)
      image.counts[a] = static_cast<int>(bytes << (24 - 8 * a)) >> 24;
    return image;
  }

  [[nodiscard]] AMORPHA_HD static Image of_code(std::uint32_t code) {
    Image image;
    for (std::size_t a = 0; a < D; ++a) {
      image.counts[a] = static_cast<int>(code << (30 - 2 * a)) >> 30;
    }
    return image;
  }
};

}  // namespace amorpha::particles
