#pragma once

#include <amorpha/glass/potential.hpp>

namespace amorpha::glass {

/// A valid table up to where its potential ends, with its cutoff and its force's slopes filled in.
///
/// LAMMPS's pair_write gives rows of zeros from a pair's cutoff on. A spline through them would
/// ring beside the kink or jump, and the pairs out there would count as contacts.
[[nodiscard]] Tabulated::Pair without_zero_tail(Tabulated::Pair table);

}  // namespace amorpha::glass
