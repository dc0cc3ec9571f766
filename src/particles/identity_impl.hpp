#pragma once

#include "core/algorithms.hpp"
#include "core/atomic.hpp"
#include "particles/identity.hpp"
#include "particles/sorted_rows.hpp"

namespace amorpha::particles {

template <class Backend>
struct IdentityKernels {
  /// The index is of no use if there are twins.
  static std::optional<TwinIds> index(Backend backend, View<const std::int64_t, 1> ids,
                                      IdIndex& result);
  static Array<std::int64_t, 1> gather(Backend backend, View<const std::int64_t, 1> ids,
                                       View<const std::int32_t, 1> rows);
  static Matches match(Backend backend, View<const std::int64_t, 1> ids, const IdIndex& other);
};

template <class Backend>
std::optional<TwinIds> IdentityKernels<Backend>::index(Backend backend,
                                                       View<const std::int64_t, 1> ids,
                                                       IdIndex& result) {
  const Executor& exec = backend.exec;
  const Index n = ids.size();
  if (n == 0) return std::nullopt;
  const auto range_of = [=] AMORPHA_HD(Index row) -> Range<std::int64_t> {
    return {ids(row), ids(row)};
  };
  const Range<std::int64_t> range = reduce(backend, n, Range<std::int64_t>{}, range_of, Merge{});
  result.lowest = range.low;
  // Unsigned differences cannot overflow.
  const auto lowest = static_cast<std::uint64_t>(range.low);
  const std::uint64_t span = static_cast<std::uint64_t>(range.high) - lowest;
  const auto key_of = [=] AMORPHA_HD(Index row) -> std::uint64_t {
    return static_cast<std::uint64_t>(ids(row)) - lowest;
  };

  // A table of up to this size takes no more memory than the sort.
  if (span < 6 * static_cast<std::uint64_t>(n)) {
    result.rows = Array<std::int32_t, 1>(exec, {static_cast<Index>(span) + 1});
    fill(backend, result.rows, -1);
    std::int32_t* rows = result.rows.data();
    for_each(backend, n, [=] AMORPHA_HD(Index row) {
      atomic_store(rows + key_of(row), static_cast<std::int32_t>(row));
    });
    const auto is_taken = [=] AMORPHA_HD(Index key) -> Index { return rows[key] >= 0 ? 1 : 0; };
    if (reduce(backend, result.rows.size(), Index{0}, is_taken, Sum{}) == n) return std::nullopt;
  }

  SortedRows order = sort_rows(backend, n, span, key_of);
  result.keys = std::move(order.keys);
  result.rows = std::move(order.rows);
  const std::uint64_t* sorted = result.keys.data();
  const Index twin = find_first(
      backend, n - 1, [=] AMORPHA_HD(Index k) -> bool { return sorted[k] == sorted[k + 1]; });
  if (twin == n - 1) return std::nullopt;
  return TwinIds{static_cast<std::int64_t>(lowest + fetch(exec, sorted + twin)),
                 fetch(exec, result.rows.data() + twin),
                 fetch(exec, result.rows.data() + twin + 1)};
}

template <class Backend>
Array<std::int64_t, 1> IdentityKernels<Backend>::gather(Backend backend,
                                                        View<const std::int64_t, 1> ids,
                                                        View<const std::int32_t, 1> rows) {
  Array<std::int64_t, 1> result(backend.exec, {rows.empty() ? ids.size() : rows.size()});
  std::int64_t* to = result.data();
  for_each(backend, result.size(),
           [=] AMORPHA_HD(Index k) { to[k] = ids(rows.empty() ? k : rows(k)); });
  return result;
}

template <class Backend>
Matches IdentityKernels<Backend>::match(Backend backend, View<const std::int64_t, 1> ids,
                                        const IdIndex& other) {
  const Index places = other.rows.size();
  const auto lowest = static_cast<std::uint64_t>(other.lowest);
  const std::uint64_t* keys = other.keys.data();
  const std::int32_t* rows = other.rows.data();
  Matches matches{Array<std::int32_t, 1>(backend.exec, {ids.size()})};
  std::int32_t* partners = matches.rows.data();
  const auto find_partner = [=] AMORPHA_HD(Index k) -> Index {
    const std::uint64_t key = static_cast<std::uint64_t>(ids(k)) - lowest;
    const std::uint64_t place =
        keys == nullptr ? key
                        : static_cast<std::uint64_t>(lower_bound(keys, Index{0}, places, key));
    const bool is_there =
        place < static_cast<std::uint64_t>(places) && (keys == nullptr || keys[place] == key);
    const std::int32_t row = is_there ? rows[place] : -1;
    partners[k] = row;
    return row >= 0 ? 1 : 0;
  };
  matches.found = reduce(backend, ids.size(), Index{0}, find_partner, Sum{});
  return matches;
}

}  // namespace amorpha::particles
