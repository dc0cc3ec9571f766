#pragma once

// The passes that move a spectrum without transforming it. Nothing here checks its arguments.

#include <amorpha/core/array.hpp>
#include <amorpha/fft/operand.hpp>

namespace amorpha::fft {

/// Says what −k is, and which bins are interior. The default has no axes and no interior.
struct Symmetry {
  Axes axes = {};    ///< Counted from 0; the last is L.
  Shape shape = {};  ///< Of the full spectrum.

  [[nodiscard]] Shape half_shape() const;
};

/// A factor for the interior bins, and one for the rest.
struct BinWeights {
  double interior = 0.0;
  double edge = 0.0;
};

struct FoldWeights {
  BinWeights direct = {1.0, 1.0};
  BinWeights mirrored = {};
  bool conjugate = false;  ///< Applies to the sum.
};

/// to[k] = direct · from[k] + mirrored · conj(from[−k]), where `from` is 0 past its extents. The
/// arrays have one type. They may be the same if nothing is mirrored.
void fold(const Executor& exec, const Input& from, const Output& to, const Symmetry& symmetry,
          const FoldWeights& weights);

/// Copies, crops, pads with zeros and scales.
void copy_scaled(const Executor& exec, const Input& from, const Output& to, double scale = 1.0);

void set_to_zero(const Executor& exec, const Output& array);

/// With v = scale · half[k], conjugated if asked: full[k] = v, and full[−k] = conj(v) for interior
/// bins. `half` may be the start of `full`.
void unfold(const Executor& exec, const Input& half, const Output& full, const Symmetry& symmetry,
            double scale = 1.0, bool conjugate = false);

/// i / span for the first `rising` of `count` bins, and (i − count) / span for the rest.
[[nodiscard]] Array<double, 1> frequencies(const Executor& exec, Index count, Index rising,
                                           double span);

}  // namespace amorpha::fft
