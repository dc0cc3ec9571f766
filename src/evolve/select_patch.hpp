#pragma once

// Selection on the CPU: select() for a rectangle of cells, in loops that vectorize.

#include "evolve/world.hpp"

namespace amorpha::evolve {

inline constexpr int patch_side = 32;

/// The cells from (x, y) on, up to `patch_side` each way.
void select_patch(const World& world, int replicate, int x, int y);

}  // namespace amorpha::evolve
