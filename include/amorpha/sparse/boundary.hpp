#pragma once

// Dirichlet conditions: xᵢ = gᵢ for some unknowns of A x = b, in a way that keeps A's symmetry.
//
// Equation i becomes dᵢ xᵢ = dᵢ gᵢ, and the others lose their terms in xᵢ to the right side. dᵢ is
// aᵢᵢ, so that the scale stays. If that is below 10⁻⁸ of the largest magnitude in its row, it is
// that magnitude instead, and in a row of zeros 1.
//
// `unknowns` are indices, which count numbers also in a block matrix, or a boolean for each row.

#include <amorpha/sparse/matrix.hpp>
#include <amorpha/sparse/triplets.hpp>

namespace amorpha::sparse {

/// A with zeros in the rows and columns of the unknowns, but for dᵢ. It shares the pattern of `a`,
/// unless that lacks one of their diagonal entries.
///
/// @throws InvalidArgument unless `a` is square and the unknowns are its own.
[[nodiscard]] Matrix fixed_matrix(const Executor& exec, const Matrix& a, const AnyView& unknowns);

/// The right sides that go with fixed_matrix, from the original `a`. `result` may be `b` itself.
///
/// `values` are one constant, or a row of g for each index or each true element of the mask; with
/// a mask, also for each row of `a`. Of a repeated index the last value counts.
///
/// T is float, double or a std::complex of those, and must be complex if `a` or `values` are.
template <class T>
void fixed_right_side(const Executor& exec, const Matrix& a,
                      std::type_identity_t<View<const T, 2>> b, const AnyView& unknowns,
                      const AnyView& values, View<T, 2> result);

/// The right side that goes with fixed_matrix, for one vector.
template <class T>
void fixed_right_side(const Executor& exec, const Matrix& a,
                      std::type_identity_t<View<const T, 1>> b, const AnyView& unknowns,
                      const AnyView& values, View<T, 1> result) {
  const auto column = []<class U>(View<U, 1> v) {
    return View<U, 2>(v.data(), {v.size(), 1}, {v.strides()[0], 0}, v.device());
  };
  fixed_right_side(exec, a, column(b), unknowns, values, column(result));
}

}  // namespace amorpha::sparse
