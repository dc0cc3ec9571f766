#include "io/trajectory/duplicate_ids.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "core/cpu_backend.hpp"
#include "particles/sorted_rows.hpp"

namespace amorpha::io {

std::optional<std::pair<Index, Index>> find_duplicate_ids(const Executor& exec,
                                                          View<const std::int64_t, 1> ids) {
  const Index n = ids.size();
  if (n < 2) return std::nullopt;
  const auto [low, high] = std::ranges::minmax(std::span(ids.data(), static_cast<std::size_t>(n)));
  const auto key_of = [&, lowest = static_cast<std::uint64_t>(low)](std::int64_t id) {
    return static_cast<std::uint64_t>(id) - lowest;
  };

  // Ids are usually dense, and one bit for each then shows that all is well.
  if (key_of(high) / 64 < static_cast<std::uint64_t>(n)) {
    std::vector<std::uint64_t> seen(key_of(high) / 64 + 1);
    for (Index row = 0; row < n; ++row) {
      seen[key_of(ids(row)) / 64] |= std::uint64_t{1} << (key_of(ids(row)) % 64);
    }
    Index distinct = 0;
    for (const std::uint64_t word : seen) distinct += std::popcount(word);
    if (distinct == n) return std::nullopt;
  }

  const auto [keys, rows] =
      particles::sort_rows(Cpu{exec}, n, key_of(high), [&](Index row) { return key_of(ids(row)); });
  const Index place = std::adjacent_find(keys.data(), keys.data() + n) - keys.data();
  if (place == n) return std::nullopt;
  return std::pair<Index, Index>{rows(place), rows(place + 1)};
}

}  // namespace amorpha::io
