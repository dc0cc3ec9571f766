#pragma once

#include "glass/elastic/solid.hpp"

namespace amorpha::glass {

/// Counts the independent rigid motions of the backbone's connected clusters, each of which is a
/// zero mode. It comes before Solid::stiffen().
[[nodiscard]] Index count_free_motions(const Solid& solid);

}  // namespace amorpha::glass
