#pragma once

#include <amorpha/particles/strain.hpp>

#include "particles/cell_list.hpp"
#include "particles/kept_bonds.hpp"

namespace amorpha::particles {

/// A frame's record of its unwrapping. With neither field set, there is none.
struct Unwrapping {
  View<const std::int32_t, 2> images = {};
  bool is_unwrapped = false;

  [[nodiscard]] bool exists() const { return is_unwrapped || !images.empty(); }

  /// What unwraps a row's position in a cell with these vectors.
  template <std::size_t D>
  [[nodiscard]] AMORPHA_HD Vector<D> shift(Index row, const Matrix<D>& vectors) const {
    Vector<D> counts{};
    for (std::size_t a = 0; a < D && !images.empty(); ++a) counts[a] = images(row, a);
    return times(counts, vectors);
  }
};

/// A binned frame, and where its particles are in the other frame.
struct MatchedFrames {
  const CellList& list;
  Positions other_positions;
  const std::int32_t* other_rows;  ///< By slot; −1 if absent.
};

struct StrainProblem {
  MatchedFrames frames;
  BondLists kept;
  Cell binned_unflipped;  ///< Completed, like the next two.
  Cell other_stored;
  Cell other_unflipped;
  /// SlotVectors from each binned position to the unwrapped one; null to take nearest images.
  const double* binned_unwrapping;
  Unwrapping other_unwrapping;
  Index result_size;
  bool all_matched;  ///< Every row of the result has a partner.
  bool has_origins;
  bool checks_rows;  ///< Rows were matched on trust.
  const StrainOptions& options;

  [[nodiscard]] bool current_is_binned() const {
    return options.neighbors_from == NeighborsFrom::current;
  }
};

/// Refuses frames matched by row. `evidence` is what shows that their rows were reordered.
[[noreturn]] void refuse_reordered_rows(std::string_view evidence);

/// Refuses an assumed cell with the deformation gradient `assumed`, as the particles show `found`.
[[noreturn]] void refuse_assumed_cell(const CellMatrix& found, const CellMatrix& assumed,
                                      int dimension);

}  // namespace amorpha::particles
