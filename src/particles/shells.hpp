#pragma once

#include <amorpha/particles/cell.hpp>
#include <vector>

namespace amorpha::particles {

/// For each of `shells` shells of equal width up to `rmax`, the pairs that an ideal gas has in it,
/// as a fraction of N (N − 1). In a periodic cell that is the shell's volume over the cell's.
///
/// `cell` is completed. Along an open axis a, the gas fills `lengths[a]` cell vectors. The result
/// is 0 for a shell that nowhere fits. With open axes it comes from a quadrature, good to about
/// 1e-6 if the sample is wider than `rmax` and 1e-3 if not.
[[nodiscard]] std::vector<double> ideal_pair_fractions(const Cell& cell, const CellVector& lengths,
                                                       double rmax, int shells);

}  // namespace amorpha::particles
