#pragma once

// Cell lists whose bonds are found once and stored, for the kernels that visit them more than once.
// The frame is checked and has particles. The list's reach becomes that of a typical particle.

#include "particles/cell_list.hpp"

namespace amorpha::particles {

[[nodiscard]] CellList list_nearest(const Executor& exec, const Frame& frame, int count,
                                    std::string_view name);

[[nodiscard]] CellList list_voronoi_faces(const Executor& exec, const Frame& frame,
                                          const VoronoiOptions& options, std::string_view name);

}  // namespace amorpha::particles
