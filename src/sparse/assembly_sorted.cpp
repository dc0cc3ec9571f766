// Assembly on the CPU of triplets that are already in a matrix's order, as those of another matrix
// are. It is a copy that checks them.

#include "sparse/assembly_direct.hpp"
#include "sparse/buckets.hpp"

namespace amorpha::sparse {

template <class T>
std::optional<Assembled> copy_sorted(Cpu backend, const Coordinates& coordinates,
                                     const Numbers& values) {
  const Executor& exec = backend.exec;
  const Index n = coordinates.rows.size();
  // Each chunk starts the rows after the last one before it, so those must rise, or two threads
  // would start one row.
  constexpr Index chunk = Index{1} << 17;
  Index last_row = -1;
  for (Index begin = 0; begin < n; begin += chunk) {
    const Index row = coordinates.rows.index(std::min(begin + chunk, n) - 1);
    if (row < std::max<Index>(last_row, 0) || row >= coordinates.shape.rows) return std::nullopt;
    last_row = row;
  }
  Array<std::int32_t, 1> offsets(exec, {coordinates.shape.rows + 1});
  Array<std::int32_t, 1> kept_columns(exec, {n});
  Array<T, 1> kept_values(exec, {n});
  std::atomic<bool> is_good = true;
  for_each_vector_chunk(backend, n, chunk, [&](Index begin, Index end) {
    const Coordinates local = coordinates;
    const Index highest = local.rows.index(end - 1);
    // The first of each is the triplet before the batch.
    std::array<Index, triplet_batch + 1> rows{begin == 0 ? -1 : local.rows.index(begin - 1)};
    std::array<Index, triplet_batch + 1> columns{begin == 0 ? 0 : local.columns.index(begin - 1)};
    for (Index first = begin; first < end && is_good; first += triplet_batch) {
      const Index size = std::min(triplet_batch, end - first);
      local.rows.read_indices(first, size, &rows[1]);
      local.columns.read_indices(first, size, &columns[1]);
      values.read_values(first, size, kept_values.data() + first);
      std::int32_t* to = kept_columns.data() + first;
      Index in_order = 0;
      for (Index k = 1; k <= size; ++k) {
        const Index row = rows[k];
        const Index column = columns[k];
        const Index row_before = rows[k - 1];
        const Index column_before = columns[k - 1];
        // Without branches, so that the loop is vectorized.
        const bool follows = (row > row_before) | ((row == row_before) & (column > column_before));
        const bool is_inside = local.contains(row, column);
        in_order += (follows & is_inside & (row <= highest)) ? 1 : 0;
        to[k - 1] = static_cast<std::int32_t>(column);
      }
      if (in_order < size) {
        is_good = false;
        return;
      }
      for (Index k = 0; k < size; ++k) {
        for (Index row = rows[k] + 1; row <= rows[k + 1]; ++row) {
          offsets(row) = static_cast<std::int32_t>(first + k);
        }
      }
      rows[0] = rows[size];
      columns[0] = columns[size];
    }
  });
  if (!is_good) return std::nullopt;
  std::fill(&offsets(last_row + 1), offsets.data() + offsets.size(), static_cast<std::int32_t>(n));
  return Assembled{
      {make_pattern(exec, coordinates.shape, std::move(offsets), std::move(kept_columns)),
       {1, 1},
       std::move(kept_values)},
      0};
}

template std::optional<Assembled> copy_sorted<float>(Cpu, const Coordinates&, const Numbers&);
template std::optional<Assembled> copy_sorted<double>(Cpu, const Coordinates&, const Numbers&);

}  // namespace amorpha::sparse
