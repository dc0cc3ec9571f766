#pragma once

// y = A x. A row's terms are added in order of column; a long row's are first added by segment.

#include "sparse/complex.hpp"
#include "sparse/csr.hpp"

namespace amorpha::sparse {

template <class Backend>
struct ApplyKernels {
  /// The matrix has the type of the vectors.
  static void apply(Backend backend, const Matrix& a, View<const float, 2> x, View<float, 2> y);
  static void apply(Backend backend, const Matrix& a, View<const double, 2> x, View<double, 2> y);
  static void apply(Backend backend, const Matrix& a, View<const Complex<float>, 2> x,
                    View<Complex<float>, 2> y);
  static void apply(Backend backend, const Matrix& a, View<const Complex<double>, 2> x,
                    View<Complex<double>, 2> y);
};

namespace applying {

/// Line `line` of the entries from `begin` to `end`, times one vector.
template <class T, class I>
AMORPHA_HD T sum_terms(const Csr<T, I>& a, Index begin, Index end, Index line,
                       const View<const T, 2>& x, Index vector) {
  T sum{};
  for (Index entry = begin; entry < end; ++entry) {
    const T* values = a.block(entry) + line * a.width;
    const Index column = Index{a.rows.columns[entry]} * a.width;
    for (int k = 0; k < a.width; ++k) sum += values[k] * x(column + k, vector);
  }
  return sum;
}

template <class Backend, class T, class I>
void apply_plain_rows(Backend backend, Csr<T, I> a, View<const T, 2> x, View<T, 2> y) {
  const Index vectors = x.extent(1);
  for_each(backend, y.size(), [=] AMORPHA_HD(Index item) {
    const Index line = item / vectors;
    const Index row = line / a.height;
    if (a.rows.length(row) > longest_plain_row) return;
    y(line, item % vectors) =
        sum_terms(a, a.rows.begin(row), a.rows.end(row), line % a.height, x, item % vectors);
  });
}

/// The same without blocks, for one vector. The GPU's form is in apply.cu.
template <class T, class I>
void apply_to_one(Cpu backend, Csr<T, I> a, Index /*entries*/, View<const T, 2> x, View<T, 2> y) {
  for_each(backend, a.rows.count, [=](Index row) {
    if (a.rows.length(row) > longest_plain_row) return;
    y(row, 0) =
        sum_terms(Csr<T, I>{a.rows, a.values, 1, 1}, a.rows.begin(row), a.rows.end(row), 0, x, 0);
  });
}

template <class T, class I>
void apply_to_one(Cuda backend, Csr<T, I> a, Index entries, View<const T, 2> x, View<T, 2> y);

template <class Backend, class T, class I>
void apply_long_rows(Backend backend, Csr<T, I> a, const Pattern& pattern, View<const T, 2> x,
                     View<T, 2> y) {
  const Index count = pattern.long_rows.size();
  const Index segments = pattern.segments;
  const Index* long_rows = pattern.long_rows.data();
  const Index* segments_before = pattern.segments_before.data();
  const Index vectors = x.extent(1);
  const Index each = a.height * vectors;
  Array<T, 1> partial_array(backend.exec, {segments * each});
  T* partials = partial_array.data();
  const auto sum_segment = [=] AMORPHA_HD(Index item) {
    const Index segment = item / each;
    const Index k = lower_bound(segments_before, Index{0}, count, segment + 1) - 1;
    const Index begin =
        a.rows.begin(long_rows[k]) + (segment - segments_before[k]) * segment_length;
    const Index end = Least{}(begin + segment_length, Index{a.rows.end(long_rows[k])});
    partials[item] = sum_terms(a, begin, end, item % each / vectors, x, item % vectors);
  };
  for_each(backend, segments * each, sum_segment, 16);
  for_each(backend, count * each, [=] AMORPHA_HD(Index item) {
    const Index k = item / each;
    T sum{};
    for (Index segment = segments_before[k]; segment < segments_before[k + 1]; ++segment) {
      sum += partials[segment * each + item % each];
    }
    y(long_rows[k] * a.height + item % each / vectors, item % vectors) = sum;
  });
}

template <class I, class T>
Csr<T, I> whole_numbers(const Matrix& a, T /*type*/) {
  return csr_of<T, I>(a);
}

template <class I, class T>
Csr<Complex<T>, I> whole_numbers(const Matrix& a, Complex<T> /*type*/) {
  const Csr<T, I> parts = csr_of_parts<T, I>(a);
  return {parts.rows, reinterpret_cast<const Complex<T>*>(parts.values), parts.height,
          parts.width / 2};
}

template <class I, class Backend, class T>
void apply_as(Backend backend, const Matrix& matrix, View<const T, 2> x, View<T, 2> y) {
  const Csr<T, I> a = whole_numbers<I>(matrix, T{});
  if (a.area() == 1 && x.extent(1) == 1) {
    apply_to_one(backend, a, matrix.entries(), x, y);
  } else {
    apply_plain_rows(backend, a, x, y);
  }
  if (matrix.pattern()->segments > 0) apply_long_rows(backend, a, *matrix.pattern(), x, y);
}

template <class Backend, class T>
void apply(Backend backend, const Matrix& a, View<const T, 2> x, View<T, 2> y) {
  if (a.has_wide_indices()) {
    apply_as<std::int64_t>(backend, a, x, y);
  } else {
    apply_as<std::int32_t>(backend, a, x, y);
  }
}

}  // namespace applying

template <class Backend>
void ApplyKernels<Backend>::apply(Backend backend, const Matrix& a, View<const float, 2> x,
                                  View<float, 2> y) {
  applying::apply(backend, a, x, y);
}

template <class Backend>
void ApplyKernels<Backend>::apply(Backend backend, const Matrix& a, View<const double, 2> x,
                                  View<double, 2> y) {
  applying::apply(backend, a, x, y);
}

template <class Backend>
void ApplyKernels<Backend>::apply(Backend backend, const Matrix& a, View<const Complex<float>, 2> x,
                                  View<Complex<float>, 2> y) {
  applying::apply(backend, a, x, y);
}

template <class Backend>
void ApplyKernels<Backend>::apply(Backend backend, const Matrix& a,
                                  View<const Complex<double>, 2> x, View<Complex<double>, 2> y) {
  applying::apply(backend, a, x, y);
}

}  // namespace amorpha::sparse
