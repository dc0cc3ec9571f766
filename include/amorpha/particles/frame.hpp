#pragma once

#include <amorpha/core/view.hpp>
#include <amorpha/particles/cell.hpp>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace amorpha::particles {

/// The most particles in a frame, since rows are counted in 32 bits.
inline constexpr Index max_particles = 2'000'000'000;

/// Borrows (n, dimension) coordinates in float32 or float64 and reads them as float64.
class Positions {
 public:
  Positions() = default;

  template <class T>
    requires std::is_same_v<const T, const double> || std::is_same_v<const T, const float>
  Positions(View<T, 2> view)  // NOLINT(google-explicit-constructor)
      : bytes_(reinterpret_cast<const char*>(view.data()), view.shape(), view.strides(),
               view.device()),
        is_single_(sizeof(T) == sizeof(float)) {}

  template <class Axis>
  AMORPHA_HD double operator()(Index row, Axis axis) const {
    const char* element = &bytes_(row, axis);
    return is_single_ ? static_cast<double>(*reinterpret_cast<const float*>(element))
                      : *reinterpret_cast<const double*>(element);
  }

  [[nodiscard]] AMORPHA_HD const void* address(Index row) const { return &bytes_(row, 0); }
  [[nodiscard]] AMORPHA_HD Index size() const { return bytes_.extent(0); }
  [[nodiscard]] Index dimension() const { return bytes_.extent(1); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] Device device() const { return bytes_.device(); }

 private:
  View<const char, 2> bytes_;
  bool is_single_ = false;
};

/// Borrows one configuration. Only the positions and the cell are required.
struct Frame {
  Positions positions;  ///< May lie any distance outside the cell.
  Cell cell;            ///< As stored.
  /// The same lattice with box flips undone (see FlipTracker), if it differs from `cell`.
  std::optional<Cell> unflipped = std::nullopt;
  View<const std::int64_t, 1> ids = {};    ///< Unique, in any order.
  View<const std::int32_t, 1> types = {};  ///< For cutoffs by pair of types.
  View<const double, 1> diameters = {};    ///< For the diameter rules.

  // The rest tells local_strain how much of the above is known.

  /// (n, dimension), or empty: positions + images · cell is continuous in time.
  View<const std::int32_t, 2> images = {};
  bool is_unwrapped = false;     ///< The positions are continuous in time as they stand.
  bool ids_are_rows = false;     ///< The ids only number the rows of a file that has none.
  bool has_origin = true;        ///< The cell's origin is the simulation's, and not a stand-in.
  bool cell_is_assumed = false;  ///< The cell did not come with the positions.
  /// Frames whose flips were followed through one run share a number other than 0.
  std::uint64_t history = 0;
};

}  // namespace amorpha::particles
