#pragma once

#include <amorpha/core/array.hpp>
#include <cstdint>
#include <optional>
#include <string_view>

namespace amorpha::particles {

/// Finds the row of an id.
struct IdIndex {
  std::int64_t lowest = 0;
  /// id − lowest, rising. Empty if the ids are dense enough for that to be the place in `rows`.
  Array<std::uint64_t, 1> keys;
  Array<std::int32_t, 1> rows;  ///< The row of each key, or −1.
};

/// The first two rows with the lowest id that occurs twice.
struct TwinIds {
  std::int64_t id;
  Index first;
  Index second;
};

[[nodiscard]] std::optional<TwinIds> find_twin_ids(const Executor& exec,
                                                   View<const std::int64_t, 1> ids);

/// @throws InvalidArgument for a duplicate id. `name` is the frame's name in messages.
[[nodiscard]] IdIndex index_ids(const Executor& exec, View<const std::int64_t, 1> ids,
                                std::string_view name);

/// The ids of these rows, or of all if `rows` is empty.
[[nodiscard]] Array<std::int64_t, 1> gather_ids(const Executor& exec,
                                                View<const std::int64_t, 1> ids,
                                                View<const std::int32_t, 1> rows = {});

struct Matches {
  Array<std::int32_t, 1> rows;  ///< −1 where the other frame lacks the id.
  Index found = 0;
};

/// The row that each id has in the other frame.
[[nodiscard]] Matches match_ids(const Executor& exec, View<const std::int64_t, 1> ids,
                                const IdIndex& other);

}  // namespace amorpha::particles
