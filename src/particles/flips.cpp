#include <amorpha/particles/flips.hpp>
#include <utility>

#include "core/small_factorizations.hpp"
#include "particles/lattice.hpp"

namespace amorpha::particles {

UnflippedCell FlipTracker::advance(const Cell& stored, bool centered) {
  constexpr double largest_safe_step = 0.45;
  const Cell cell = completed(stored);
  const CellMatrix unit = identity<max_dimension>();
  UnflippedCell result{.cell = stored};
  const std::optional<CellMatrix> previous = std::exchange(previous_, cell.vectors);
  if (!previous) {
    flips_ = unit;
    return result;
  }

  // Stored cells are compared, not unflipped ones: a large tilt would magnify a change of size.
  const CellMatrix ratio = times(*previous, invert(cell.vectors).matrix);
  CellMatrix flip = unit;
  bool adds_open_vector = false;
  for (std::size_t a = 0; a < max_dimension; ++a) {
    for (std::size_t b = 0; b < max_dimension; ++b) {
      const double whole = std::rint(ratio[a][b]);
      if (cell.periodic[b]) flip[a][b] = whole;
      if (a == b) continue;
      adds_open_vector |= !cell.periodic[b] && whole != 0.0;
      result.ambiguous |= cell.periodic[b] && std::abs(ratio[a][b] - whole) > largest_safe_step;
    }
  }
  result.flipped = flip != unit && !adds_open_vector && std::rint(invert(flip).determinant) == 1.0;
  if (result.flipped) flips_ = times(flips_, flip);
  if (flips_ == unit) return result;

  const CellMatrix vectors = times(flips_, cell.vectors);
  for (int a = 0; a < cell.dimension; ++a) {
    result.cell.vectors[a] = vectors[a];
    if (centered) result.cell.origin = result.cell.origin - 0.5 * (vectors[a] - cell.vectors[a]);
  }
  return result;
}

}  // namespace amorpha::particles
