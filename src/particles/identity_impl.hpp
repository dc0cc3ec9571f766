#pragma once

#include "core/algorithms.hpp"
#include "particles/identity.hpp"
#include "particles/sorted_rows.hpp"

namespace amorpha::particles {

template <class Backend>
struct IdentityKernels {
  static IdIndex index(Backend backend, View<const std::int64_t, 1> ids, std::string_view name);
  static Matches match(Backend backend, const IdIndex& ids, View<const std::int32_t, 1> rows,
                       const IdIndex& other);
};

template <class Backend>
IdIndex IdentityKernels<Backend>::index(Backend backend, View<const std::int64_t, 1> ids,
                                        std::string_view name) {
  const Executor& exec = backend.exec;
  const Index n = ids.size();
  if (n == 0) return {};
  const auto range_of = [=] AMORPHA_HD(Index row) -> Range<std::int64_t> {
    return {ids(row), ids(row)};
  };
  const Range<std::int64_t> range = reduce(backend, n, Range<std::int64_t>{}, range_of, Merge{});
  const auto lowest =
      static_cast<std::uint64_t>(range.low);  // Unsigned differences cannot overflow.
  const std::uint64_t span = static_cast<std::uint64_t>(range.high) - lowest;

  const auto key_of = [=] AMORPHA_HD(Index row) -> std::uint64_t {
    return static_cast<std::uint64_t>(ids(row)) - lowest;
  };
  SortedRows order = sort_rows(backend, n, span, key_of);
  IdIndex result{range.low, std::move(order.keys), std::move(order.rows)};

  const std::uint64_t* sorted = result.keys.data();
  const Index twin = find_first(
      backend, n - 1, [=] AMORPHA_HD(Index k) -> bool { return sorted[k] == sorted[k + 1]; });
  if (twin < n - 1) {
    throw InvalidArgument(concat(name, " has a duplicate id: ",
                                 static_cast<std::int64_t>(lowest + fetch(exec, sorted + twin)),
                                 " is in rows ", fetch(exec, result.rows.data() + twin), " and ",
                                 fetch(exec, result.rows.data() + twin + 1)));
  }
  if (span == static_cast<std::uint64_t>(n - 1)) result.keys = {};
  return result;
}

template <class Backend>
Matches IdentityKernels<Backend>::match(Backend backend, const IdIndex& ids,
                                        View<const std::int32_t, 1> rows, const IdIndex& other) {
  const Index n = ids.rows.size();
  const Index other_size = other.rows.size();
  const std::uint64_t offset =
      static_cast<std::uint64_t>(ids.lowest) - static_cast<std::uint64_t>(other.lowest);
  const std::uint64_t* keys = ids.keys.data();
  const std::uint64_t* other_keys = other.keys.data();
  const std::int32_t* own_rows = ids.rows.data();
  const std::int32_t* other_rows = other.rows.data();

  // Going through the ids in order keeps consecutive searches on the same cache lines.
  Array<std::int32_t, 1> by_row(backend.exec, {n});
  std::int32_t* partners = by_row.data();
  const auto find_partner = [=] AMORPHA_HD(Index k) -> Index {
    const std::uint64_t key = (keys != nullptr ? keys[k] : static_cast<std::uint64_t>(k)) + offset;
    std::uint64_t place = key;
    if (other_keys != nullptr) {
      place = static_cast<std::uint64_t>(lower_bound(other_keys, Index{0}, other_size, key));
    }
    const bool found = place < static_cast<std::uint64_t>(other_size) &&
                       (other_keys == nullptr || other_keys[place] == key);
    partners[own_rows[k]] = found ? other_rows[place] : -1;
    return found ? 1 : 0;
  };
  Matches matches{Array<std::int32_t, 1>(backend.exec, {rows.size()}),
                  reduce(backend, n, Index{0}, find_partner, Sum{})};
  std::int32_t* matched = matches.rows.data();
  for_each(backend, rows.size(), [=] AMORPHA_HD(Index k) { matched[k] = partners[rows(k)]; });
  return matches;
}

}  // namespace amorpha::particles
