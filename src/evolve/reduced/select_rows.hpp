#pragma once

#include "evolve/reduced/world.hpp"

namespace amorpha::evolve {

/// The CPU's form of select(), for the cells with x in [begin, end), in loops that vectorize.
void select_rows(const World& world, int replicate, int begin, int end);

}  // namespace amorpha::evolve
