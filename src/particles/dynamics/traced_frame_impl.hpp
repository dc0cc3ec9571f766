#pragma once

#include "core/algorithms.hpp"
#include "core/atomic.hpp"
#include "particles/dynamics/traced_frame.hpp"
#include "particles/sorted_rows.hpp"

namespace amorpha::particles {

/// What gathering a frame by id finds.
struct Gathered {
  std::uint64_t roster = 0;
  std::uint64_t row_types = 0;
  bool has_twins = false;
  bool has_bad_position = false;
  bool has_bad_type = false;
  std::array<bool, 5> spare{};  ///< Padding would be copied from the GPU unwritten.

  [[nodiscard]] AMORPHA_HD Gathered merged(const Gathered& other) const {
    return {roster + other.roster, row_types + other.row_types, has_twins || other.has_twins,
            has_bad_position || other.has_bad_position, has_bad_type || other.has_bad_type};
  }
};

template <class Backend>
struct TracingKernels {
  /// Fills in the coordinates, ids, rows and types. `back` is the inverse of the frame's map.
  static Gathered gather(Backend backend, const Frame& frame, View<const std::int32_t, 1> types,
                         int type_count, const CellMatrix& back, TracedFrame& traced);
  static void find_pilots(Backend backend, TracedFrame& traced);
  /// (n, dimension): the coordinates times the map.
  static Array<double, 2> positions(Backend backend, const Array<double, 2>& coordinates,
                                    const CellMatrix& map);
  /// The variances of two frames' coordinates, and of the steps between them.
  static Vector<3> variances(Backend backend, const Array<double, 2>& earlier,
                             const Array<double, 2>& later);
  /// Turns the neighbours from rows into places.
  static void renumber_neighbors(Backend backend, TracedFrame& traced);
};

namespace tracing {

/// Mixes the bits of a term of a hash that does not depend on the order of its terms.
AMORPHA_HD constexpr std::uint64_t mixed(std::uint64_t bits) {
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 29U)) * 0x9e3779b97f4a7c15U + 1U;
  return bits ^ (bits >> 32U);
}

/// With `keys` if the ids have gaps. A twin leaves a row of −1, or two equal keys.
template <class Backend>
SortedRows order_by_id(Backend backend, View<const std::int64_t, 1> ids, Index n,
                       std::int64_t& lowest) {
  const auto id_of = [=] AMORPHA_HD(Index row) -> std::int64_t {
    return ids.empty() ? row + 1 : ids(row);
  };
  const auto range_of = [=] AMORPHA_HD(Index row) -> Range<std::int64_t> {
    return {id_of(row), id_of(row)};
  };
  const Range<std::int64_t> range =
      ids.empty() ? Range<std::int64_t>{1, n}
                  : reduce(backend, n, Range<std::int64_t>{}, range_of, Merge{});
  lowest = range.low;
  // Unsigned differences cannot overflow.
  const auto low = static_cast<std::uint64_t>(range.low);
  const std::uint64_t span = static_cast<std::uint64_t>(range.high) - low;
  const auto key_of = [=] AMORPHA_HD(Index row) -> std::uint64_t {
    return static_cast<std::uint64_t>(id_of(row)) - low;
  };
  if (span != static_cast<std::uint64_t>(n - 1)) return sort_rows(backend, n, span, key_of);
  SortedRows order{{}, Array<std::int32_t, 1>(backend.exec, {n})};
  fill(backend, order.rows, -1);
  std::int32_t* rows = order.rows.data();
  for_each(backend, n, [=] AMORPHA_HD(Index row) {
    atomic_store(rows + key_of(row), static_cast<std::int32_t>(row));
  });
  return order;
}

template <std::size_t D, class Backend>
Gathered gather(Backend backend, const Frame& frame, View<const std::int32_t, 1> types,
                int type_count, Matrix<D> back, TracedFrame& traced) {
  const Executor& exec = backend.exec;
  const Index n = frame.positions.size();
  traced.coordinates = Array<double, 2>(exec, {static_cast<Index>(D), n});
  traced.types = Array<std::uint8_t, 1>(exec, {type_count > 0 ? n : 0});
  const auto sorted_ids = std::make_shared<Array<std::uint64_t, 1>>(exec, std::array{n});
  traced.ids = sorted_ids;
  if (n == 0) return {};
  std::int64_t lowest = 0;
  SortedRows order = order_by_id(backend, frame.ids, n, lowest);
  traced.rows = std::move(order.rows);

  const std::uint64_t bias = static_cast<std::uint64_t>(lowest) ^ (std::uint64_t{1} << 63U);
  const std::uint64_t* keys = order.keys.data();
  const std::int32_t* rows = traced.rows.data();
  const Positions positions = frame.positions;
  const View<const std::int32_t, 2> images = frame.images;
  const View<const std::int32_t, 1> codes = frame.types.empty() ? types : frame.types;
  const bool hashes_types = frame.ids_are_rows && !codes.empty();
  const Matrix<D> vectors = head<D>(frame.cell.vectors);
  const Vector<D> origin = head<D>(frame.unflipped.value_or(frame.cell).origin);
  double* coordinates = traced.coordinates.data();
  std::uint64_t* ids = sorted_ids->data();
  std::uint8_t* kinds = traced.types.data();
  const auto gather_one = [=] AMORPHA_HD(Index place) -> Gathered {
    Gathered found;
    const Index row = rows[place];
    found.has_twins = row < 0 || (keys != nullptr && place > 0 && keys[place] == keys[place - 1]);
    if (found.has_twins) return found;
    const std::uint64_t id =
        bias + (keys == nullptr ? static_cast<std::uint64_t>(place) : keys[place]);
    ids[place] = id;
    found.roster = mixed(id);
    if (hashes_types && row > 0 && codes(row) != codes(row - 1)) found.row_types = found.roster;
    if (kinds != nullptr) {
      found.has_bad_type = types(row) < 0 || types(row) >= type_count;
      kinds[place] = static_cast<std::uint8_t>(types(row));
    }
    Vector<D> x = position_of<D>(positions, row) - origin;
    if (images.extent(0) > 0) {
      Vector<D> counts{};
      for (std::size_t a = 0; a < D; ++a) counts[a] = images(row, a);
      x = x + times(counts, vectors);
    }
    found.has_bad_position = !(dot(x, x) < 1e120);
    store_planar(coordinates, n, place, times(x, back));
    return found;
  };
  return reduce(backend, n, Gathered{}, gather_one, Merge{});
}

}  // namespace tracing

template <class Backend>
Gathered TracingKernels<Backend>::gather(Backend backend, const Frame& frame,
                                         View<const std::int32_t, 1> types, int type_count,
                                         const CellMatrix& back, TracedFrame& traced) {
  return in_plane_or_space(frame.cell.dimension, [&](auto dimension) {
    constexpr std::size_t D = decltype(dimension)::value;
    return tracing::gather<D>(backend, frame, types, type_count, head<D>(back), traced);
  });
}

template <class Backend>
void TracingKernels<Backend>::find_pilots(Backend backend, TracedFrame& traced) {
  const Index count = std::ssize(traced.header.pilots);
  Array<Pilot, 1> found(backend.exec, {count});
  Pilot* pilots = found.data();
  const View<const double, 2> coordinates = traced.coordinates.view();
  const std::uint64_t* ids = traced.ids->data();
  for_each(backend, count, [=] AMORPHA_HD(Index k) {
    const Index place = k * coordinates.extent(1) / count;
    pilots[k] = {ids[place], {}};
    for (Index a = 0; a < coordinates.extent(0); ++a)
      pilots[k].coordinates[a] = coordinates(a, place);
  });
  std::ranges::copy(downloaded(backend.exec, pilots, count), traced.header.pilots.begin());
}

template <class Backend>
Array<double, 2> TracingKernels<Backend>::positions(Backend backend,
                                                    const Array<double, 2>& coordinates,
                                                    const CellMatrix& map) {
  const View<const double, 2> from = coordinates.view();
  Array<double, 2> result(backend.exec, {from.extent(1), from.extent(0)});
  const View<double, 2> to = result.view();
  const Matrix<3> carry = head<3>(map);
  for_each(backend, to.extent(0), [=] AMORPHA_HD(Index place) {
    Vector<3> x{};
    for (Index a = 0; a < to.extent(1); ++a) x[a] = from(a, place);
    x = times(x, carry);
    for (Index a = 0; a < to.extent(1); ++a) to(place, a) = x[a];
  });
  return result;
}

template <class Backend>
Vector<3> TracingKernels<Backend>::variances(Backend backend, const Array<double, 2>& earlier,
                                             const Array<double, 2>& later) {
  const View<const double, 2> from = earlier.view();
  const View<const double, 2> to = later.view();
  const Index n = to.extent(1);
  const auto add = [] AMORPHA_HD(const Vector<3>& a, const Vector<3>& b) -> Vector<3> {
    return a + b;
  };
  Vector<3> total{};
  for (Index a = 0; a < to.extent(0); ++a) {
    const auto values = [=] AMORPHA_HD(Index place) -> Vector<3> {
      return {from(a, place), to(a, place), to(a, place) - from(a, place)};
    };
    const double weight = 1.0 / static_cast<double>(n);
    const Vector<3> mean = weight * ordered_reduce(backend, n, Vector<3>{}, values, add);
    const auto squares = [=] AMORPHA_HD(Index place) -> Vector<3> {
      const Vector<3> off = values(place) - mean;
      return {off[0] * off[0], off[1] * off[1], off[2] * off[2]};
    };
    total = total + weight * ordered_reduce(backend, n, Vector<3>{}, squares, add);
  }
  return total;
}

template <class Backend>
void TracingKernels<Backend>::renumber_neighbors(Backend backend, TracedFrame& traced) {
  Array<std::int32_t, 1> by_row(backend.exec, {traced.size()});
  std::int32_t* places = by_row.data();
  const std::int32_t* rows = traced.rows.data();
  for_each(backend, traced.size(),
           [=] AMORPHA_HD(Index place) { places[rows[place]] = static_cast<std::int32_t>(place); });
  std::int32_t* neighbors = traced.neighbors.data();
  for_each(backend, traced.neighbors.size(),
           [=] AMORPHA_HD(Index bond) { neighbors[bond] = places[neighbors[bond]]; });
}

}  // namespace amorpha::particles
