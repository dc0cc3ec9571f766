#pragma once

#include <nanobind/stl/tuple.h>

#include <amorpha/particles/frame.hpp>

#include "arrays.hpp"

namespace amorpha::python {

/// A frame, and the arrays that it borrows.
struct HeldFrame {
  particles::Frame frame;
  std::vector<std::optional<Input>> arrays;

  HeldFrame(const Input& positions, const particles::Cell& cell,
            const std::optional<particles::Cell>& unflipped, const std::optional<Input>& ids,
            const std::optional<Input>& types, const std::optional<Input>& diameters)
      : frame{.positions = positions.dtype() == nb::dtype<float>()
                               ? particles::Positions(view_of<float, 2>(positions))
                               : particles::Positions(view_of<double, 2>(positions)),
              .cell = cell,
              .unflipped = unflipped,
              .ids = view_of<std::int64_t, 1>(ids),
              .types = view_of<std::int32_t, 1>(types),
              .diameters = view_of<double, 1>(diameters)},
        arrays{positions, ids, types, diameters} {}

  /// What local_strain alone needs; see particles::Frame.
  void describe(const std::optional<Input>& images, bool is_unwrapped, bool ids_are_rows,
                bool has_origin, bool cell_is_assumed, std::uint64_t history) {
    arrays.push_back(images);
    frame.images = view_of<std::int32_t, 2>(images);
    frame.is_unwrapped = is_unwrapped;
    frame.ids_are_rows = ids_are_rows;
    frame.has_origin = has_origin;
    frame.cell_is_assumed = cell_is_assumed;
    frame.history = history;
  }
};

template <class... Arrays>
auto results_of(Arrays&... arrays) {
  return std::tuple(result_of(std::move(arrays))...);
}

}  // namespace amorpha::python
