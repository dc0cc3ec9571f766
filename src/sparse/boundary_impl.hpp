#pragma once

// The kernels of boundary.hpp, whose symbols these are. Vectors are given as their parts.

#include <amorpha/sparse/assembly.hpp>

#include "core/atomic.hpp"
#include "sparse/complex.hpp"
#include "sparse/csr.hpp"
#include "sparse/numbers.hpp"

namespace amorpha::sparse {

struct FixedUnknowns {
  Array<std::int32_t, 1> places;     ///< (rows): each one's last place in the list, or −1 if free.
  Array<Complex<double>, 1> pivots;  ///< (listed): d, at those places.
};

/// The prescribed values. A step of 0 repeats a constant.
struct Prescribed {
  Numbers parts;
  bool is_complex;
  bool is_by_row;  ///< And not by place in the list.
  Index step;
};

template <class Backend>
struct BoundaryKernels {
  static FixedUnknowns find(Backend backend, const Matrix& a, const Array<Index, 1>& list);
  /// A zero matrix that has the diagonal entries which `a` lacks for them, if there are any.
  static std::optional<Matrix> lacking_entries(Backend backend, const Matrix& a,
                                               const Array<Index, 1>& list);
  static Matrix clear(Backend backend, const Matrix& a, const FixedUnknowns& fixed);
};

template <class Backend, class T>
struct RightSideKernels {
  /// Writes g, which is 0 at the free unknowns. The axes are row, vector and part.
  static void spread(Backend backend, const FixedUnknowns& fixed, Prescribed values, View<T, 3> g);
  /// d g at the fixed unknowns, and b − A g at the others.
  static void correct(Backend backend, const FixedUnknowns& fixed, View<const T, 3> g,
                      View<const T, 3> product, View<const T, 3> b, View<T, 3> result);
};

namespace fixing {

template <class T>
AMORPHA_HD Complex<double> number_at(const T* number, int parts) {
  return {number[0], parts == 2 ? number[1] : T{0}};
}

template <class T, class I>
AMORPHA_HD Complex<double> pivot_of(const Csr<T, I>& a, int parts, Index line) {
  constexpr double negligible = 1e-8;
  const Index row = line / a.height;
  double largest = 0.0;
  for (Index entry = a.rows.begin(row); entry < a.rows.end(row); ++entry) {
    for (int k = 0; k < a.width; k += parts) {
      const Complex<double> z = number_at(a.block(entry) + line % a.height * a.width + k, parts);
      largest = Greatest{}(largest, magnitude(z.re, z.im));
    }
  }
  if (largest == 0.0) return {1.0, 0.0};
  if (const Index place = a.find(line, line * parts); place >= 0) {
    const Complex<double> own = number_at(a.values + place, parts);
    if (magnitude(own.re, own.im) >= negligible * largest) return own;
  }
  return {static_cast<T>(largest), 0.0};
}

template <class Backend, class T, class I>
FixedUnknowns find(Backend backend, Csr<T, I> a, int parts, const Index* list, Index count) {
  FixedUnknowns fixed{Array<std::int32_t, 1>(backend.exec, {a.rows.count * a.height}),
                      Array<Complex<double>, 1>(backend.exec, {count})};
  fill(backend, fixed.places, std::int32_t{-1});
  std::int32_t* places = fixed.places.data();
  Complex<double>* pivots = fixed.pivots.data();
  for_each(backend, count, [=] AMORPHA_HD(Index k) {
    std::int32_t* place = places + list[k];
    std::int32_t seen = atomic_load(place);
    while (seen < k && !compare_and_swap(place, seen, static_cast<std::int32_t>(k))) {
      seen = atomic_load(place);
    }
  });
  for_each(backend, count, [=] AMORPHA_HD(Index k) {
    if (places[list[k]] == k) pivots[k] = pivot_of(a, parts, list[k]);
  });
  return fixed;
}

template <class Backend, class I>
std::optional<Matrix> lacking_entries(Backend backend, Rows<I> rows, Shape block, const Index* list,
                                      Index count) {
  const Executor& exec = backend.exec;
  const auto lacks = [=] AMORPHA_HD(Index k) -> bool {
    return rows.find(list[k] / block.rows, list[k] / block.columns) < 0;
  };
  if (find_first(backend, count, lacks) == count) return std::nullopt;
  Array<Index, 1> row_array(exec, {count});
  Array<Index, 1> column_array(exec, {count});
  Index* block_rows = row_array.data();
  Index* block_columns = column_array.data();
  for_each(backend, count, [=] AMORPHA_HD(Index k) {
    block_rows[k] = list[k] / block.rows;
    block_columns[k] = list[k] / block.columns;
  });
  Array<float, 1> zero(exec, {1});
  fill(backend, zero, 0.0F);
  const View<const float, 1> zeros(zero.data(), {count * block.rows * block.columns}, {0},
                                   exec.device());
  return from_triplets(exec, {row_array.view(), column_array.view(), zeros},
                       {rows.count * block.rows, rows.width * block.columns}, {.block = block})
      .matrix;
}

template <class Backend, class T, class I>
Values clear(Backend backend, Csr<T, I> a, int parts, Index size, const FixedUnknowns& fixed) {
  Array<T, 1> result(backend.exec, {size});
  T* values = result.data();
  const std::int32_t* places = fixed.places.data();
  const Complex<double>* pivots = fixed.pivots.data();
  const int width = a.width / parts;
  for_each(backend, fixed.places.size(), [=] AMORPHA_HD(Index line) {
    const Index row = line / a.height;
    const Index inside = line % a.height * a.width;
    const std::int32_t own = places[line];
    for (Index entry = a.rows.begin(row); entry < a.rows.end(row); ++entry) {
      for (Index k = 0; k < width; ++k) {
        const Index column = Index{a.rows.columns[entry]} * width + k;
        const Index at = entry * a.area() + inside + k * parts;
        Complex<double> z{};
        if (own < 0 && places[column] < 0) z = number_at(a.values + at, parts);
        if (own >= 0 && column == line) z = pivots[own];
        values[at] = static_cast<T>(z.re);
        if (parts == 2) values[at + 1] = static_cast<T>(z.im);
      }
    }
  });
  return result;
}

}  // namespace fixing

template <class Backend>
FixedUnknowns BoundaryKernels<Backend>::find(Backend backend, const Matrix& a,
                                             const Array<Index, 1>& list) {
  return with_csr(
      a, [&](auto csr) { return fixing::find(backend, csr, a.parts(), list.data(), list.size()); });
}

template <class Backend>
std::optional<Matrix> BoundaryKernels<Backend>::lacking_entries(Backend backend, const Matrix& a,
                                                                const Array<Index, 1>& list) {
  return with_csr(a, [&](auto csr) {
    return fixing::lacking_entries(backend, csr.rows, a.block(), list.data(), list.size());
  });
}

template <class Backend>
Matrix BoundaryKernels<Backend>::clear(Backend backend, const Matrix& a,
                                       const FixedUnknowns& fixed) {
  Values values = with_csr(a, [&](auto csr) {
    return fixing::clear(backend, csr, a.parts(), a.stored() * a.parts(), fixed);
  });
  return {a.pattern(), a.block(), std::move(values), a.is_complex()};
}

template <class Backend, class T>
void RightSideKernels<Backend, T>::spread(Backend backend, const FixedUnknowns& fixed,
                                          Prescribed values, View<T, 3> g) {
  const std::int32_t* places = fixed.places.data();
  const Index vectors = g.extent(1);
  for_each(backend, g.extent(0) * vectors, [=] AMORPHA_HD(Index item) {
    const Index row = item / vectors;
    const Index vector = item % vectors;
    const Index source = ((values.is_by_row ? row : places[row]) * vectors + vector) * values.step;
    for (Index part = 0; part < g.extent(2); ++part) {
      const bool is_given = places[row] >= 0 && (part == 0 || values.is_complex);
      g(row, vector, part) = is_given ? values.parts.template value<T>(source + part) : T{0};
    }
  });
}

template <class Backend, class T>
void RightSideKernels<Backend, T>::correct(Backend backend, const FixedUnknowns& fixed,
                                           View<const T, 3> g, View<const T, 3> product,
                                           View<const T, 3> b, View<T, 3> result) {
  const std::int32_t* places = fixed.places.data();
  const Complex<double>* pivots = fixed.pivots.data();
  const Index vectors = g.extent(1);
  const auto parts = static_cast<int>(g.extent(2));
  for_each(backend, g.extent(0) * vectors, [=] AMORPHA_HD(Index item) {
    const Index row = item / vectors;
    const Index vector = item % vectors;
    if (places[row] < 0) {
      for (int part = 0; part < parts; ++part) {
        result(row, vector, part) = b(row, vector, part) - product(row, vector, part);
      }
      return;
    }
    const Complex<double> z = pivots[places[row]] * fixing::number_at(&g(row, vector, 0), parts);
    result(row, vector, 0) = static_cast<T>(z.re);
    if (parts == 2) result(row, vector, 1) = static_cast<T>(z.im);
  });
}

}  // namespace amorpha::sparse
