#pragma once

#include <bit>

#include "core/backend.hpp"

namespace amorpha::particles {

struct SortedRows {
  Array<std::uint64_t, 1> keys;  ///< Rising.
  Array<std::int32_t, 1> rows;   ///< The row of each key; rising where keys are equal.
};

/// Sorts the rows 0 to n − 1 by `key_of(row)`, which is at most `largest_key`.
template <class Backend, class KeyOf>
[[nodiscard]] SortedRows sort_rows(Backend backend, Index n, std::uint64_t largest_key,
                                   KeyOf key_of) {
  SortedRows sorted{Array<std::uint64_t, 1>(backend.exec, {n}),
                    Array<std::int32_t, 1>(backend.exec, {n})};
  std::uint64_t* keys = sorted.keys.data();
  std::int32_t* rows = sorted.rows.data();
  for_each(backend, n, [=] AMORPHA_HD(Index row) {
    keys[row] = static_cast<std::uint64_t>(key_of(row));
    rows[row] = static_cast<std::int32_t>(row);
  });
  sort_pairs(backend, sorted.keys, sorted.rows, static_cast<int>(std::bit_width(largest_key)));
  return sorted;
}

}  // namespace amorpha::particles
