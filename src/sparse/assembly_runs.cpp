// Assembly on the CPU where the triplets come in runs of one row, as the rows of element matrices
// do. Only the runs are sorted; each row then sums its triplets from where they lie.

#include "sparse/assembly_direct.hpp"
#include "sparse/buckets.hpp"
#include "sparse/row_merger.hpp"

namespace amorpha::sparse {
namespace {

struct Run {
  Narrow first;
  Narrow length;
};

struct RunsByRow {
  Array<Narrow, 1> starts;  ///< (rows + 1)
  Array<Run, 1> runs;       ///< Each row's are in the order of the input.
};

/// Calls `visit(row, run)` for the triplets from `begin` to `end`. False if a row is out of range.
template <class Visit>
bool for_each_run(const Coordinates& coordinates, Index begin, Index end, const Visit& visit) {
  constexpr Index batch = 192;  // Few rows of elements straddle two.
  std::array<Index, batch + 1> rows;
  for (Index first = begin; first < end; first += batch) {
    const Index size = std::min(batch, end - first);
    coordinates.rows.read_indices(first, size, rows.data());
    rows[size] = ~rows[size - 1];
    for (Index k = 0; k < size;) {
      const Index from = k;
      while (rows[++k] == rows[from]) {
      }
      if (rows[from] < 0 || rows[from] >= coordinates.shape.rows) return false;
      visit(rows[from], Run{static_cast<Narrow>(first + from), static_cast<Narrow>(k - from)});
    }
  }
  return true;
}

std::optional<RunsByRow> sort_runs(Cpu backend, const Coordinates& coordinates) {
  const Index n = coordinates.rows.size();
  const Index rows = coordinates.shape.rows;
  const Index stretch = stretch_for(backend, n, rows);
  Array<Narrow, 2> places(backend.exec, {(n - 1) / stretch + 1, rows});
  std::atomic<bool> is_good = true;
  for_each_vector_chunk(backend, n, stretch, [&](Index begin, Index end) {
    Narrow* counts = &places(begin / stretch, 0);
    std::fill_n(counts, rows, 0);
    if (!for_each_run(coordinates, begin, end, [=](Index row, Run) { ++counts[row]; })) {
      is_good = false;
    }
  });
  if (!is_good) return std::nullopt;

  RunsByRow sorted{Array<Narrow, 1>(backend.exec, {rows + 1}), {}};
  counts_to_places(backend, places, sorted.starts);
  sorted.runs = Array<Run, 1>(backend.exec, {sorted.starts(rows)});
  for_each_vector_chunk(backend, n, stretch, [&](Index begin, Index end) {
    for_each_run(coordinates, begin, end,
                 [next = &places(begin / stretch, 0), to = sorted.runs.data()](Index row, Run run) {
                   to[next[row]++] = run;
                 });
  });
  return sorted;
}

/// Gives `past`, which sorts last, for any number that is not a column.
template <class Number>
struct ClampedColumns {
  Strided<Number> numbers;
  std::uint64_t past;

  Narrow operator[](Index k) const {
    return static_cast<Narrow>(std::min(static_cast<std::uint64_t>(as_index(numbers[k])), past));
  }
};

/// The entries of some consecutive rows.
template <class T>
struct Piece {
  Array<Narrow, 1> columns;
  Array<T, 1> values;
  Index size = 0;
};

/// Sets the rows' lengths. Gives nothing for a bad column or rows that would hold up a thread.
template <class T, class Number>
std::optional<Piece<T>> merge_runs(const Executor& exec, const Coordinates& coordinates,
                                   Strided<Number> columns, Strided<T> values,
                                   const RunsByRow& sorted, Index begin, Index end,
                                   Narrow* lengths) {
  constexpr Index ahead = 16;
  const Run* runs = sorted.runs.data();
  const Index last = sorted.runs.size() - 1;
  const auto past = static_cast<std::uint64_t>(coordinates.shape.columns);
  RowMerger<T> merger;
  Index most = 0;
  for (Index k = sorted.starts(begin); k < sorted.starts(end); ++k) most += runs[k].length;
  if (most > largest_bucket(coordinates)) return std::nullopt;
  Piece<T> piece{Array<Narrow, 1>(exec, {most}), Array<T, 1>(exec, {most})};
  Index& size = piece.size;
  for (Index row = begin; row < end; ++row) {
    const Index from = sorted.starts(row);
    const Index to = sorted.starts(row + 1);
    Index length = 0;
    for (Index k = from; k < to; ++k) {
      length += runs[k].length;
      const Run later = runs[std::min(k + ahead, last)];
      prefetch(columns.address(later.first));
      prefetch(columns.address(later.first + later.length - 1));
      prefetch(values.address(later.first));
      prefetch(values.address(later.first + later.length - 1));
    }
    merger.start(length);
    for (Index k = from; k < to; ++k) {
      merger.add(ClampedColumns<Number>{columns.from(runs[k].first), past},
                 values.from(runs[k].first), runs[k].length);
    }
    const Index count = merger.finish(piece.columns.data() + size, piece.values.data() + size);
    lengths[row] = static_cast<Narrow>(count);
    size += count;
    if (count > 0 && piece.columns(size - 1) == coordinates.shape.columns) return std::nullopt;
  }
  return piece;
}

}  // namespace

template <class T>
std::optional<Assembled> sum_by_runs(Cpu backend, const Coordinates& coordinates,
                                     const Numbers& values) {
  const std::optional<Index> column_stride = coordinates.columns.single_stride();
  const std::optional<Index> stride = values.single_stride();
  if (!column_stride || !stride || values.type() != number_type<T>) return std::nullopt;
  // A bad column is ranked as the one past the last.
  if (coordinates.shape.columns == std::numeric_limits<Narrow>::max()) return std::nullopt;
  const Strided<T> terms{values.address(0), *stride};
  const Executor& exec = backend.exec;
  const std::optional<RunsByRow> sorted = sort_runs(backend, coordinates);
  if (!sorted) return std::nullopt;
  const Index n = coordinates.rows.size();
  const Index rows = coordinates.shape.rows;
  const Index together = 1 + bucket_target * rows / n;
  Array<Narrow, 1> offsets(exec, {rows + 1});
  // The pieces lie in the order that they are finished, so the pages past them stay untouched.
  Array<Narrow, 1> piled_columns(exec, {n});
  Array<T, 1> piled_sums(exec, {n});
  std::vector<Index> places(static_cast<std::size_t>((rows - 1) / together + 1));
  std::atomic<Index> piled = 0;
  std::atomic<bool> is_good = true;
  with_type(coordinates.columns.type(), [&]<class Number>(Number) {
    const Strided<Number> columns{coordinates.columns.address(0), *column_stride};
    for_each_vector_chunk(backend, rows, together, [&](Index begin, Index end) {
      if (!is_good) return;
      const std::optional<Piece<T>> piece =
          merge_runs(exec, coordinates, columns, terms, *sorted, begin, end, offsets.data());
      if (!piece) {
        is_good = false;
        return;
      }
      const Index place = places[begin / together] = piled.fetch_add(piece->size);
      std::copy_n(piece->columns.data(), piece->size, piled_columns.data() + place);
      std::copy_n(piece->values.data(), piece->size, piled_sums.data() + place);
    });
  });
  if (!is_good) return std::nullopt;

  const Index entries = scan_lengths(backend, offsets);
  Array<Narrow, 1> columns(exec, {entries});
  Array<T, 1> sums(exec, {entries});
  for_each_chunk(backend, rows, together, [&](Index begin, Index end) {
    const Index from = places[begin / together];
    const Index size = offsets(end) - offsets(begin);
    std::copy_n(piled_columns.data() + from, size, columns.data() + offsets(begin));
    std::copy_n(piled_sums.data() + from, size, sums.data() + offsets(begin));
  });
  return Assembled{{make_pattern(exec, coordinates.shape, std::move(offsets), std::move(columns)),
                    {1, 1},
                    std::move(sums)},
                   n - entries};
}

template std::optional<Assembled> sum_by_runs<float>(Cpu, const Coordinates&, const Numbers&);
template std::optional<Assembled> sum_by_runs<double>(Cpu, const Coordinates&, const Numbers&);

}  // namespace amorpha::sparse
