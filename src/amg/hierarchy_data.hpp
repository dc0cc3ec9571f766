#pragma once

#include "amg/levels.hpp"

namespace amorpha::amg {

struct Hierarchy::Data : Multigrid {};

}  // namespace amorpha::amg
