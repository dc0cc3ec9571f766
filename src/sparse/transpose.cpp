// A transpose is an assembly with rows and columns swapped. A few threads are faster without one.

#include <amorpha/sparse/algebra.hpp>
#include <amorpha/sparse/assembly.hpp>

#include "core/cpu_backend.hpp"
#include "sparse/csr.hpp"

namespace amorpha::sparse {
namespace {

constexpr int most_counting_threads = 4;

/// Each thread takes a range of rows, and has its own count of each column.
template <class T, class I>
Matrix transpose_by_counting(Cpu backend, Csr<T, I> a, int number_parts) {
  const Index width = a.rows.width;
  const Index entries = a.rows.begin(a.rows.count);
  const Index parts = std::clamp<Index>(entries / (width + 1), 1, backend.exec.threads());
  const Index each = a.rows.count / parts + 1;
  Array<I, 2> cursors(backend.exec, {parts, width});
  fill(backend, cursors, I{0});
  for_each_chunk(backend, a.rows.count, each, [&](Index begin, Index end) {
    I* counts = cursors.data() + begin / each * width;
    std::for_each(a.rows.columns + a.rows.begin(begin), a.rows.columns + a.rows.begin(end),
                  [=](I column) { ++counts[column]; });
  });
  Array<I, 1> offsets(backend.exec, {width + 1});
  I total = 0;
  for (Index column = 0; column < width; ++column) {
    offsets(column) = total;
    for (Index part = 0; part < parts; ++part) total += std::exchange(cursors(part, column), total);
  }
  offsets(width) = total;

  Array<I, 1> column_array(backend.exec, {entries});
  Array<T, 1> value_array(backend.exec, {entries * a.area()});
  const auto scatter = [&](Csr<T, I> from, int size, Index begin, Index end) {
    I* places = cursors.data() + begin / each * width;
    I* columns = column_array.data();
    T* values = value_array.data();
    for (Index row = begin; row < end; ++row) {
      for (Index entry = from.rows.begin(row), past = from.rows.end(row); entry < past; ++entry) {
        const Index place = places[from.rows.columns[entry]]++;
        columns[place] = static_cast<I>(row);
        for (int r = 0; r < from.height; ++r) {
          for (int c = 0; c < from.width; ++c) {
            values[place * from.area() + (c / size * from.height + r) * size + c % size] =
                from.block(entry)[r * from.width + c];
          }
        }
      }
    }
  };
  for_each_vector_chunk(backend, a.rows.count, each, [&](Index begin, Index end) {
    if (a.area() == 1) {
      scatter({a.rows, a.values, 1, 1}, 1, begin, end);
    } else {
      number_parts == 1 ? scatter(a, 1, begin, end) : scatter(a, 2, begin, end);
    }
  });
  return {make_pattern(backend.exec, {width, a.rows.count}, std::move(offsets),
                       std::move(column_array)),
          {a.width / number_parts, a.height},
          std::move(value_array),
          number_parts == 2};
}

}  // namespace

Matrix transpose(const Executor& exec, const Matrix& a) {
  check_device(exec, a, "transpose");
  if (!exec.is_cuda() && exec.threads() <= most_counting_threads && !a.has_wide_indices()) {
    return a.precision() == Precision::float32
               ? transpose_by_counting(Cpu{exec}, csr_of_parts<float, std::int32_t>(a), a.parts())
               : transpose_by_counting(Cpu{exec}, csr_of_parts<double, std::int32_t>(a), a.parts());
  }
  const Indices rows = rows_of_entries(exec, view_of(a.pattern()->offsets), a.entries());
  const Shape block{a.block().columns, a.block().rows};
  const AnyView values = with_csr(a, [&]<class T, class I>(Csr<T, I> csr) -> AnyView {
    constexpr Index size = sizeof(T);
    AnyView view =
        View<const T, 3>(csr.values, {a.entries(), block.rows, block.columns},
                         {csr.area() * size, a.parts() * size, csr.width * size}, a.device());
    if (a.is_complex()) view.type = number_type<std::complex<T>>;
    return view;
  });
  return from_triplets(
             exec, {view_of(a.pattern()->columns), view_of(rows), values},
             {a.shape().columns, a.shape().rows},
             {.duplicates = Duplicates::last, .block = block, .wide_indices = a.has_wide_indices()})
      .matrix;
}

}  // namespace amorpha::sparse
