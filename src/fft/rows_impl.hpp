#pragma once

// An array is walked in rows along the axis that is fastest in the output, so a row's place is
// worked out once and not for each element. A few GPU threads, its lanes, share a piece of a row.

#include <type_traits>

#include "core/backend.hpp"
#include "fft/rows.hpp"

namespace amorpha::fft {

template <class Real>
struct Complex {
  Real re, im;
};

/// The host allows std::complex's alignment; a GPU loads both parts at once.
template <class Real>
struct alignas(2 * sizeof(Real)) AlignedComplex {
  Real re, im;
};

struct RowAxis {
  Index extent = 1;       ///< Walked.
  Index from_extent = 1;  ///< Past this, the input is 0.
  Index from_stride = 0;
  Index to_stride = 0;
  Index mirror_stride = 0;  ///< Of the array that is reached at −k.
  Index period = 0;         ///< −k is period − k, or k if this is 0.
  bool is_halved = false;   ///< This is L.
};

/// Where an index k leads, in bytes.
struct RowPlace {
  Index from = 0;
  Index to = 0;
  Index mirror = 0;
  bool has_direct = true;
  bool has_mirror = true;
  bool is_interior = false;

  [[nodiscard]] AMORPHA_HD RowPlace at(const RowAxis& axis, Index k) const {
    const Index minus = axis.period > 0 && k > 0 ? axis.period - k : k;
    return {from + k * axis.from_stride,
            to + k * axis.to_stride,
            mirror + minus * axis.mirror_stride,
            has_direct && k < axis.from_extent,
            has_mirror && minus < axis.from_extent,
            axis.is_halved ? k < minus : is_interior};
  }
};

/// It travels to the GPU as a kernel argument, so nothing is uploaded.
struct Rows {
  const char* from = nullptr;
  char* to = nullptr;
  Element element = Element::float64;
  bool is_blank = false;  ///< The input is empty.
  bool is_tiled = false;  ///< A transposition on a GPU, between `along` and the first of `across`.
  int lane_bits = 0;
  int rank = 0;     ///< Of `across`.
  Index count = 1;  ///< Of rows.
  Index piece = 1;  ///< The most elements in a piece.
  RowAxis along;
  std::array<RowAxis, max_long_axes> across;  ///< The fastest first.
};

template <class Backend>
struct RowKernels {
  static void fold(Backend backend, const Rows& rows, const FoldWeights& weights);
  static void unfold(Backend backend, const Rows& rows, double scale, bool conjugate,
                     bool writes_direct);
  static void frequencies(Backend backend, View<double, 1> result, Index rising, double span);
};

/// Takes the remainder off `value`. Division in 32 bits is several times quicker.
AMORPHA_HD inline Index take_digit(Index& value, Index base) {
  const Index whole = value;
  value = ((whole | base) >> 32) == 0
              ? static_cast<std::uint32_t>(whole) / static_cast<std::uint32_t>(base)
              : whole / base;
  return whole - value * base;
}

/// As walk_rows, for `is_tiled` (rows.cu).
template <class Step>
void walk_tiles(Cuda backend, const Rows& rows, const Step& step);

/// Calls `step.store(place, step.load(place))` for every index. A GPU thread starts several loads
/// before its first store, to keep the memory busy.
template <class Backend, class Step>
void walk_rows(Backend backend, const Rows& rows, const Step& step) {
  if constexpr (std::is_same_v<Backend, Cuda>) {
    if (rows.is_tiled) return walk_tiles(backend, rows, step);
  }
  constexpr Index batch = std::is_same_v<Backend, Cuda> ? 4 : 1;
  const Index pieces = (rows.along.extent + rows.piece - 1) / rows.piece;
  const auto walk_piece = [=] AMORPHA_HD(Index item) {
    const Index lanes = Index{1} << rows.lane_bits;
    Index rest = item >> rows.lane_bits;
    RowPlace row{.has_direct = !rows.is_blank, .has_mirror = !rows.is_blank};
    for (int a = 0; a < rows.rank; ++a) {
      row = row.at(rows.across[a], take_digit(rest, rows.across[a].extent));
    }
    const Index end = std::min(rows.along.extent, (rest + 1) * rows.piece);
    for (Index k = rest * rows.piece + (item & (lanes - 1)); k < end; k += batch * lanes) {
      std::array<typename Step::Loaded, batch> loaded{};
      for (Index u = 0; u < batch; ++u) {
        if (k + u * lanes < end) loaded[u] = step.load(row.at(rows.along, k + u * lanes));
      }
      for (Index u = 0; u < batch; ++u) {
        if (k + u * lanes < end) step.store(row.at(rows.along, k + u * lanes), loaded[u]);
      }
    }
  };
  constexpr Index elements_in_chunk = Index{1} << 15;
  for_each(backend, (rows.count * pieces) << rows.lane_bits, walk_piece,
           elements_in_chunk / rows.piece + 1);
}

/// T is real or complex.
template <class T, class Real>
struct CopyStep {
  using Loaded = T;

  const char* from;
  char* to;
  Real interior, edge;
  Real sign;  ///< Of the imaginary part.

  [[nodiscard]] AMORPHA_HD T load(const RowPlace& place) const {
    return place.has_direct ? *reinterpret_cast<const T*>(from + place.from) : T{};
  }
  AMORPHA_HD void store(const RowPlace& place, const T& value) const {
    const Real weight = place.is_interior ? interior : edge;
    if constexpr (std::is_same_v<T, Real>) {
      *reinterpret_cast<T*>(to + place.to) = weight * value;
    } else {
      *reinterpret_cast<T*>(to + place.to) = {weight * value.re, sign * weight * value.im};
    }
  }
};

template <class T, class Real>
struct FoldStep {
  struct Loaded {
    T direct, mirrored;
  };

  CopyStep<T, Real> copy;
  Real interior, edge;  ///< The weights of the mirror image.

  [[nodiscard]] AMORPHA_HD Loaded load(const RowPlace& place) const {
    const bool is_needed = place.has_mirror && (place.is_interior ? interior : edge) != 0;
    return {copy.load(place),
            is_needed ? *reinterpret_cast<const T*>(copy.from + place.mirror) : T{}};
  }
  AMORPHA_HD void store(const RowPlace& place, const Loaded& loaded) const {
    const Real a = place.is_interior ? copy.interior : copy.edge;
    const Real b = place.is_interior ? interior : edge;
    *reinterpret_cast<T*>(copy.to + place.to) = {
        a * loaded.direct.re + b * loaded.mirrored.re,
        copy.sign * (a * loaded.direct.im - b * loaded.mirrored.im)};
  }
};

/// Reads each bin once and writes it twice.
template <class T, class Real>
struct UnfoldStep {
  using Loaded = T;

  const char* from;
  char* to;
  Real real_scale, imaginary_scale;
  bool writes_direct;

  [[nodiscard]] AMORPHA_HD T load(const RowPlace& place) const {
    return *reinterpret_cast<const T*>(from + place.from);
  }
  AMORPHA_HD void store(const RowPlace& place, const T& value) const {
    const T scaled{real_scale * value.re, imaginary_scale * value.im};
    if (writes_direct) *reinterpret_cast<T*>(to + place.to) = scaled;
    if (place.is_interior) *reinterpret_cast<T*>(to + place.mirror) = {scaled.re, -scaled.im};
  }
};

template <class Backend, class Real>
using ComplexOn =
    std::conditional_t<std::is_same_v<Backend, Cuda>, AlignedComplex<Real>, Complex<Real>>;

template <class Real, class Backend>
void fold_rows(Backend backend, const Rows& rows, const FoldWeights& weights) {
  using T = ComplexOn<Backend, Real>;
  const CopyStep<T, Real> copy{rows.from, rows.to, static_cast<Real>(weights.direct.interior),
                               static_cast<Real>(weights.direct.edge),
                               static_cast<Real>(weights.conjugate ? -1 : 1)};
  if (rows.element == element_of<Real>()) {
    walk_rows(backend, rows, CopyStep<Real, Real>{rows.from, rows.to, copy.interior, copy.edge, 1});
  } else if (weights.mirrored.interior == 0.0 && weights.mirrored.edge == 0.0) {
    walk_rows(backend, rows, copy);
  } else {
    walk_rows(backend, rows,
              FoldStep<T, Real>{copy, static_cast<Real>(weights.mirrored.interior),
                                static_cast<Real>(weights.mirrored.edge)});
  }
}

template <class Backend>
void RowKernels<Backend>::fold(Backend backend, const Rows& rows, const FoldWeights& weights) {
  if (rows.element == Element::float32 || rows.element == Element::complex64) {
    fold_rows<float>(backend, rows, weights);
  } else {
    fold_rows<double>(backend, rows, weights);
  }
}

template <class Backend>
void RowKernels<Backend>::unfold(Backend backend, const Rows& rows, double scale, bool conjugate,
                                 bool writes_direct) {
  const double signed_scale = conjugate ? -scale : scale;
  if (rows.element == Element::complex64) {
    walk_rows(backend, rows,
              UnfoldStep<ComplexOn<Backend, float>, float>{
                  rows.from, rows.to, static_cast<float>(scale), static_cast<float>(signed_scale),
                  writes_direct});
  } else {
    walk_rows(backend, rows,
              UnfoldStep<ComplexOn<Backend, double>, double>{rows.from, rows.to, scale,
                                                             signed_scale, writes_direct});
  }
}

template <class Backend>
void RowKernels<Backend>::frequencies(Backend backend, View<double, 1> result, Index rising,
                                      double span) {
  for_each(backend, result.size(), [=] AMORPHA_HD(Index i) {
    result(i) = static_cast<double>(i < rising ? i : i - result.size()) / span;
  });
}

}  // namespace amorpha::fft
