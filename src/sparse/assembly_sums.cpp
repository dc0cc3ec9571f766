// Assembly on the CPU of triplets in any order. The values go into the buckets with their keys, so
// none is fetched from afar.

#include "sparse/assembly_direct.hpp"
#include "sparse/buckets.hpp"
#include "sparse/row_merger.hpp"

namespace amorpha::sparse {
namespace {

/// Leaves the buckets' entries where their triplets began, and the length of each row.
template <class T, class Key>
void merge_buckets(const Executor& exec, const Coordinates& coordinates,
                   Buckets<Narrow, Key, T>& buckets, Index begin, Index end, Narrow* lengths) {
  const Index first = buckets.starts(begin);
  const Index size = buckets.starts(end) - first;
  const Index rows = ((end - begin - 1) << buckets.shift) + buckets.rows_in(end - 1);
  Key* keys = buckets.keys.data() + first;
  T* values = buckets.loads.data() + first;
  Array<Narrow, 1> columns(exec, {size});
  Array<T, 1> sorted_values(exec, {buckets.shift > 0 ? size : 0});
  if (buckets.shift > 0) {
    buckets.sort_by_row(begin, lengths, columns.data(), sorted_values.data());
  } else {
    const std::uint64_t mask = coordinates.column_mask();
    std::transform(keys, keys + size, columns.data(),
                   [=](Key key) { return static_cast<Narrow>(key & mask); });
    for (Index row = 0; row < rows; ++row) {
      lengths[row] = static_cast<Narrow>(buckets.starts(begin + row + 1) - first);
    }
  }
  const T* terms = buckets.shift > 0 ? sorted_values.data() : values;
  RowMerger<T> merger;
  for (Index row = 0, from = 0, to = 0; row < rows; ++row) {
    const Index past = lengths[row];
    merger.start(past - from);
    merger.add(columns.data() + from, terms + from, past - from);
    const Index count = merger.finish(keys + to, values + to);
    lengths[row] = static_cast<Narrow>(count);
    from = past;
    to += count;
  }
}

template <class T, class Key>
std::optional<Assembled> sum_with(Cpu backend, const Coordinates& coordinates,
                                  const Numbers& values, int shift) {
  const Executor& exec = backend.exec;
  const Index n = coordinates.rows.size();
  Buckets<Narrow, Key, T> buckets(backend, coordinates, shift);
  if (!buckets.scatter(
          [&](Index first, Index size, T* to) { values.read_values(first, size, to); })) {
    return std::nullopt;
  }
  const Index rows = coordinates.shape.rows;
  const Index together = shift > 0 ? 1 : 1 + bucket_target * rows / n;
  Array<Narrow, 1> offsets(exec, {rows + 1});
  for_each_vector_chunk(backend, buckets.count, together, [&](Index begin, Index end) {
    merge_buckets(exec, coordinates, buckets, begin, end, &offsets(begin << shift));
  });
  const Index entries = scan_lengths(backend, offsets);
  Array<Narrow, 1> columns(exec, {entries});
  Array<T, 1> sums(exec, {entries});
  for_each_vector_chunk(backend, buckets.count, together, [&](Index begin, Index end) {
    const Index to = offsets(begin << shift);
    const Index size = offsets(std::min(end << shift, rows)) - to;
    const Key* keys = buckets.keys.data() + buckets.starts(begin);
    std::transform(keys, keys + size, columns.data() + to,
                   [](Key key) { return static_cast<Narrow>(key); });
    std::copy_n(buckets.loads.data() + buckets.starts(begin), size, sums.data() + to);
  });
  return Assembled{{make_pattern(exec, coordinates.shape, std::move(offsets), std::move(columns)),
                    {1, 1},
                    std::move(sums)},
                   n - entries};
}

}  // namespace

template <class T>
std::optional<Assembled> sum_in_buckets(Cpu backend, const Coordinates& coordinates,
                                        const Numbers& values, int shift) {
  return shift + coordinates.column_bits <= 32
             ? sum_with<T, std::uint32_t>(backend, coordinates, values, shift)
             : sum_with<T, std::uint64_t>(backend, coordinates, values, shift);
}

template std::optional<Assembled> sum_in_buckets<float>(Cpu, const Coordinates&, const Numbers&,
                                                        int);
template std::optional<Assembled> sum_in_buckets<double>(Cpu, const Coordinates&, const Numbers&,
                                                         int);

}  // namespace amorpha::sparse
