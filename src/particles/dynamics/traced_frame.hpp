#pragma once

#include <amorpha/particles/dynamics.hpp>

#include "particles/lattice.hpp"

namespace amorpha::particles {

/// One of a few particles, spread over a frame, by which a shift of the whole frame shows.
struct Pilot {
  std::uint64_t id = 0;
  Vector<3> coordinates{};
};

/// What a TracedFrame says besides its arrays.
struct TracedHeader {
  Index index = 0;
  std::optional<std::int64_t> step = std::nullopt;
  std::optional<double> time = std::nullopt;
  Cell stored = {};             ///< As material_cell() gives it.
  CellMatrix map = {};          ///< Carries row vectors from the run's first cell to this frame's.
  std::uint64_t roster = 0;     ///< A hash of the ids.
  std::uint64_t row_types = 0;  ///< A hash of where the type changes, if `rows_may_move`.
  std::array<Pilot, 16> pilots = {};  ///< A small frame repeats some.
  bool is_recorded = false;           ///< The frame's own record has unwrapped the coordinates.
  bool is_matched_by_row = false;
  bool rows_may_move = false;
  bool is_followed = false;  ///< An Unwrapper has had it.
};

/// The particles stand in the order of their ids, and a "place" is one in that order.
struct TracedFrame {
  TracedHeader header;
  std::string name;  ///< For messages.
  /// (dimension, n): carried back to the run's first cell, so that the non-affine displacement to a
  /// later frame is the change in these times its `map`.
  Array<double, 2> coordinates;
  /// (n): rising, and biased to be unsigned. Frames with one roster may share them.
  std::shared_ptr<const Array<std::uint64_t, 1>> ids;
  Array<std::uint8_t, 1> types;  ///< (n), or empty.

  // For the cage: the places of the neighbours of place k start at offsets(rows(k)).
  Array<std::int32_t, 1> rows;
  Array<Index, 1> offsets;
  Array<std::int32_t, 1> neighbors;

  Vector<3> shift{};     ///< Of the whole frame, which the Unwrapper takes off.
  double bytes = 0.0;    ///< That it adds to a window of frames.
  Vector<3> centroid{};  ///< Of the coordinates, once it is in a window.

  [[nodiscard]] Index size() const { return coordinates.extent(1); }
};

using TracedFrames = std::span<const std::shared_ptr<TracedFrame>>;

/// See DynamicsAverage::trace. `first` is a material cell.
[[nodiscard]] TracedFrame trace_frame(const Executor& exec, const Frame& frame, Stamp stamp,
                                      View<const std::int32_t, 1> types, const Cell& first,
                                      const DynamicsOptions& options);

/// Calls `run` with the dimension, 2 or 3, as a `std::integral_constant`.
template <class Run>
decltype(auto) in_plane_or_space(Index dimension, Run run) {
  if (dimension == 2) return run(std::integral_constant<std::size_t, 2>{});
  return run(std::integral_constant<std::size_t, 3>{});
}

/// One of `n` vectors that lie in a plane for each axis.
template <std::size_t D>
AMORPHA_HD Vector<D> planar_at(const double* planes, Index n, Index place) {
  Vector<D> v{};
  for (std::size_t a = 0; a < D; ++a) v[a] = planes[static_cast<Index>(a) * n + place];
  return v;
}

template <std::size_t D>
AMORPHA_HD void store_planar(double* planes, Index n, Index place, const Vector<D>& v) {
  for (std::size_t a = 0; a < D; ++a) planes[static_cast<Index>(a) * n + place] = v[a];
}

}  // namespace amorpha::particles
