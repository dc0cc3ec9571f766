#pragma once

#include <amorpha/core/array.hpp>
#include <amorpha/particles/cell.hpp>
#include <cstdint>

namespace amorpha::io {

/// The image flags of a file that has both wrapped and unwrapped positions. The latter are
/// fractions of the cell if `is_scaled`, and may lack z; so does the result then.
[[nodiscard]] Array<std::int32_t, 2> images_between(const Executor& exec,
                                                    View<const double, 2> wrapped,
                                                    View<const double, 2> unwrapped,
                                                    const particles::Cell& cell, bool is_scaled);

}  // namespace amorpha::io
