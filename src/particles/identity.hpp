#pragma once

#include <amorpha/core/array.hpp>
#include <cstdint>
#include <string_view>

namespace amorpha::particles {

/// Finds the row of an id.
struct IdIndex {
  std::int64_t lowest = 0;
  Array<std::uint64_t, 1> keys;  ///< id − lowest, rising. Empty if that is 0, 1, 2, …
  Array<std::int32_t, 1> rows;   ///< The row of each key.
};

/// @throws InvalidArgument for a duplicate id. `name` is the frame's name in messages.
[[nodiscard]] IdIndex index_ids(const Executor& exec, View<const std::int64_t, 1> ids,
                                std::string_view name);

struct Matches {
  Array<std::int32_t, 1> rows;  ///< −1 where the other frame lacks the id.
  Index found = 0;
};

/// For each of `rows`, the row of `other` that has the same id as that row of `ids`.
[[nodiscard]] Matches match_ids(const Executor& exec, const IdIndex& ids,
                                View<const std::int32_t, 1> rows, const IdIndex& other);

}  // namespace amorpha::particles
