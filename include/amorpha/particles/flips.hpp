#pragma once

#include <amorpha/particles/cell.hpp>
#include <optional>

namespace amorpha::particles {

/// One frame's cell with the box flips so far undone.
struct UnflippedCell {
  Cell cell;             ///< The stored lattice, spanned by the edges that the shear has carried.
  bool flipped = false;  ///< The box flipped since the previous frame.
  /// A tilt moved by over 0.45 of the cell, so a flip cannot be told from a large step.
  bool ambiguous = false;
};

/// Undoes box flips. Under continued shear a simulation swaps its cell for an equivalent, less
/// tilted one; the strain between two frames is that of the cells with every swap undone.
///
/// With S′ and S the previous and present stored cells, a flip is K = round(S′ S⁻¹), accepted if
/// det K = 1 and it adds only periodic vectors. The unflipped cell is K₁ K₂ ⋯ S. A large step to
/// a cell that leans well past half its length is no flip. The cells alone cannot tell a flip from
/// every large step, so local_strain holds the result to the particles.
class FlipTracker {
 public:
  /// Takes each frame's stored cell in turn, skipped frames included. `centered` says that a
  /// flip keeps the cell's centre in place (HOOMD-blue) instead of its origin (LAMMPS).
  /// @throws InvalidArgument if the cell is not valid.
  UnflippedCell advance(const Cell& stored, bool centered = false);

 private:
  std::optional<Cell> previous_;
  CellMatrix flips_{};
};

}  // namespace amorpha::particles
