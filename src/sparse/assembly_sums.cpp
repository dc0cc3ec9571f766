// Assembly on the CPU without a plan. The values are dealt along with their keys, so none is
// fetched from afar, and a row's duplicates are summed before it is sorted. The bits are those of a
// plan.

#include "sparse/column_table.hpp"
#include "sparse/dealer.hpp"
#include "sparse/ranks.hpp"

namespace amorpha::sparse {
namespace {

using Narrow = std::int32_t;

/// Whether a few rows take each stretch of the input, as from a mesh. Each row can then be a
/// bucket.
bool has_few_rows_at_a_time(const Coordinates& coordinates) {
  constexpr Index samples = 16;
  constexpr Index stretch = 512;
  const Index n = coordinates.rows.size();
  if (n < samples * stretch || n < 4 * coordinates.shape.rows) return false;
  Index distinct = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    std::array<Index, stretch> rows;
    coordinates.rows.read_indices(sample * n / samples, stretch, rows.data());
    std::ranges::sort(rows);
    distinct += std::ranges::unique(rows).begin() - rows.begin();
  }
  return 4 * distinct <= samples * stretch;
}

/// Writes a row with its columns distinct and rising. It may overwrite the row that it reads.
template <class T>
class RowMerger {
 public:
  template <class Key>
  Index operator()(const Narrow* columns, const T* values, Index length, Key* to_columns,
                   T* to_values) {
    if (table_.reserve(static_cast<std::size_t>(length + rank_padding))) {
      columns_.resize(table_.capacity());
      ranks_.resize(table_.capacity());
      sums_.resize(table_.capacity());
    }
    Narrow* distinct = columns_.data();
    Narrow* ranks = ranks_.data();
    T* sums = sums_.data();
    table_.add(columns, values, length);
    const Index count = table_.take([=](Index k, const auto& slot) {
      distinct[k] = slot.column;
      sums[k] = slot.sum;
    });
    find_ranks(distinct, count, ranks);
    for (Index k = 0; k < count; ++k) {
      const Narrow rank = ranks[k];
      to_columns[rank] = static_cast<Key>(distinct[k]);
      to_values[rank] = sums[k];
    }
    return count;
  }

 private:
  ColumnTable<T, Narrow> table_{-T{0}};
  std::vector<Narrow> columns_, ranks_;
  std::vector<T> sums_;
};

/// Leaves the buckets' entries where their triplets began, and the length of each row.
template <class T, class Key>
void merge_buckets(const Executor& exec, const Coordinates& coordinates,
                   Dealer<Narrow, Key, T>& dealt, Index begin, Index end, Narrow* lengths) {
  const Index first = dealt.starts(begin);
  const Index size = dealt.starts(end) - first;
  const Index rows = ((end - begin - 1) << dealt.shift) + dealt.rows_in(end - 1);
  Key* keys = dealt.keys.data() + first;
  T* values = dealt.loads.data() + first;
  Array<Narrow, 1> columns(exec, {size});
  Array<T, 1> sorted_values(exec, {dealt.shift > 0 ? size : 0});
  if (dealt.shift > 0) {
    dealt.sort_by_row(begin, lengths, columns.data(), sorted_values.data());
  } else {
    const std::uint64_t mask = coordinates.column_mask();
    std::transform(keys, keys + size, columns.data(),
                   [=](Key key) { return static_cast<Narrow>(key & mask); });
    for (Index row = 0; row < rows; ++row) {
      lengths[row] = static_cast<Narrow>(dealt.starts(begin + row + 1) - first);
    }
  }
  const T* terms = dealt.shift > 0 ? sorted_values.data() : values;
  RowMerger<T> merge;
  for (Index row = 0, from = 0, to = 0; row < rows; ++row) {
    const Index past = lengths[row];
    const Index count =
        merge(columns.data() + from, terms + from, past - from, keys + to, values + to);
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
  Dealer<Narrow, Key, T> dealt(backend, coordinates, shift);
  if (!dealt.deal([&](Index first, Index size, T* to) { values.read_values(first, size, to); })) {
    return std::nullopt;
  }
  const Index rows = coordinates.shape.rows;
  const Index together = shift > 0 ? 1 : 1 + bucket_target * rows / n;
  Array<Narrow, 1> offsets(exec, {rows + 1});
  for_each_vector_chunk(backend, dealt.count, together, [&](Index begin, Index end) {
    merge_buckets(exec, coordinates, dealt, begin, end, &offsets(begin << shift));
  });
  const Index entries = scan_lengths(backend, offsets);
  Array<Narrow, 1> columns(exec, {entries});
  Array<T, 1> sums(exec, {entries});
  for_each_vector_chunk(backend, dealt.count, together, [&](Index begin, Index end) {
    const Index to = offsets(begin << shift);
    const Index size = offsets(std::min(end << shift, rows)) - to;
    const Key* keys = dealt.keys.data() + dealt.starts(begin);
    std::transform(keys, keys + size, columns.data() + to,
                   [](Key key) { return static_cast<Narrow>(key); });
    std::copy_n(dealt.loads.data() + dealt.starts(begin), size, sums.data() + to);
  });
  return Assembled{{make_pattern(exec, coordinates.shape, std::move(offsets), std::move(columns)),
                    {1, 1},
                    std::move(sums)},
                   n - entries};
}

template <class T>
std::optional<Assembled> sum_as(Cpu backend, const Coordinates& coordinates,
                                const Numbers& values) {
  const int shift = has_few_rows_at_a_time(coordinates) ? 0 : bucket_shift(coordinates);
  return shift + coordinates.column_bits <= 32
             ? sum_with<T, std::uint32_t>(backend, coordinates, values, shift)
             : sum_with<T, std::uint64_t>(backend, coordinates, values, shift);
}

}  // namespace

std::optional<Assembled> sum_in_buckets(Cpu backend, const Coordinates& coordinates,
                                        const Numbers& values) {
  if (coordinates.rows.size() == 0 || coordinates.shape.rows == 0) return std::nullopt;
  return values.type() == NumberType::float32 ? sum_as<float>(backend, coordinates, values)
                                              : sum_as<double>(backend, coordinates, values);
}

}  // namespace amorpha::sparse
