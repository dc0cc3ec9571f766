#pragma once

#include <amorpha/core/view.hpp>
#include <cstdint>
#include <optional>
#include <utility>

namespace amorpha::io {

/// Two rows that share an id, the earlier first, if there are any.
[[nodiscard]] std::optional<std::pair<Index, Index>> find_duplicate_ids(
    const Executor& exec, View<const std::int64_t, 1> ids);

}  // namespace amorpha::io
