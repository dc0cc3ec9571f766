#pragma once

#include <map>

#include "glass/elastic/solid.hpp"

namespace amorpha::glass {

/// A connected cluster of the backbone.
struct Body {
  Matrix<3> axes{};   ///< Projects on the axes about which the cell lets it turn; in 2D, z.
  int rotations = 0;  ///< Those that move a particle.
};

/// The cell's faces cut a body into pieces, each of which goes by its first slot.
struct Placement {
  std::int32_t body = -1;
  Vector<3> shift{};  ///< Takes the piece to where it joins the others.
};

struct Bodies {
  std::vector<Body> list;
  std::map<std::int32_t, Placement> placements;  ///< By piece.
  Array<std::int32_t, 1> pieces;                 ///< By slot, and −1 for a rattler.
};

[[nodiscard]] Bodies find_bodies(const Solid& solid);

}  // namespace amorpha::glass
