#pragma once

// Arrays that are in a matrix's order already, so that they are checked or copied, but not sorted.

#include "sparse/csr.hpp"
#include "sparse/numbers.hpp"

namespace amorpha::sparse {

template <class Backend>
struct GivenCsrKernels {
  /// @throws InvalidArgument unless the offsets and each row's columns rise within their range.
  static void check(Backend backend, Shape shape, const StoredIndices& offsets,
                    const StoredIndices& columns);
  /// As float32 if they are that, and else as float64.
  static Values packed(Backend backend, const Numbers& values);
};

namespace given_csr {

template <class Backend, class I>
void check(Backend backend, Rows<I> rows, Index entries) {
  const Index offset = find_first(backend, rows.count + 1, [=] AMORPHA_HD(Index row) -> bool {
    return (row == 0 ? rows.begin(0) != 0 : rows.length(row - 1) < 0 || rows.begin(row) < 0) ||
           (row == rows.count && rows.begin(row) != entries);
  });
  require(offset > rows.count, "borrow_csr: the offsets must rise from 0 to the number of ",
          "entries, ", entries, ", but offset ", offset, " does not");
  const Index bad = find_first(backend, rows.count, [=] AMORPHA_HD(Index row) -> bool {
    I last = -1;
    bool is_bad = false;
    for (I entry = rows.begin(row); entry < rows.end(row); ++entry) {
      is_bad |= rows.columns[entry] <= last;
      last = rows.columns[entry];
    }
    return is_bad || last >= rows.width;
  });
  require(bad == rows.count, "borrow_csr: the columns of row ", bad, " must rise without repeats ",
          "within 0 to ", rows.width - 1, "; from_csr sorts and sums a copy");
}

template <class T, class Backend>
Array<T, 1> packed(Backend backend, Numbers values) {
  Array<T, 1> result(backend.exec, {values.size()});
  T* to = result.data();
  for_each(backend, values.size(), [=] AMORPHA_HD(Index k) { to[k] = values.value<T>(k); });
  return result;
}

}  // namespace given_csr

template <class Backend>
void GivenCsrKernels<Backend>::check(Backend backend, Shape shape, const StoredIndices& offsets,
                                     const StoredIndices& columns) {
  const auto run = [&]<class I>(const Storage<I>& given) {
    const Rows<I> rows{shape.rows, shape.columns, std::get<Storage<I>>(offsets).data(),
                       given.data()};
    given_csr::check(backend, rows, given.size());
  };
  std::visit(run, columns);
}

template <class Backend>
Values GivenCsrKernels<Backend>::packed(Backend backend, const Numbers& values) {
  if (values.type() == NumberType::float32) return given_csr::packed<float>(backend, values);
  return given_csr::packed<double>(backend, values);
}

}  // namespace amorpha::sparse
