#pragma once

// Operations on sparse matrices. Operands are on the executor's device, and results have the same
// bits on every device and with any number of threads.
//
// Of two operands, complex numbers and the wider precision and indices win, and blocks are kept if
// they fit together.
// A computed zero stays in the pattern until prune(). Shapes that do not fit throw InvalidArgument.

#include <amorpha/sparse/matrix.hpp>
#include <complex>

namespace amorpha::sparse {

/// y = A x for each column of x, in the precision of x. y must not overlap x.
void multiply(const Executor& exec, const Matrix& a, View<const float, 2> x, View<float, 2> y);
void multiply(const Executor& exec, const Matrix& a, View<const double, 2> x, View<double, 2> y);
void multiply(const Executor& exec, const Matrix& a, View<const float, 1> x, View<float, 1> y);
void multiply(const Executor& exec, const Matrix& a, View<const double, 1> x, View<double, 1> y);

/// y = A x for complex vectors, which a complex matrix needs.
void multiply(const Executor& exec, const Matrix& a, View<const std::complex<float>, 2> x,
              View<std::complex<float>, 2> y);
void multiply(const Executor& exec, const Matrix& a, View<const std::complex<double>, 2> x,
              View<std::complex<double>, 2> y);
void multiply(const Executor& exec, const Matrix& a, View<const std::complex<float>, 1> x,
              View<std::complex<float>, 1> y);
void multiply(const Executor& exec, const Matrix& a, View<const std::complex<double>, 1> x,
              View<std::complex<double>, 1> y);

/// The matrix product A B.
[[nodiscard]] Matrix multiply(const Executor& exec, const Matrix& a, const Matrix& b);

/// A + B, with the entries that either has.
[[nodiscard]] Matrix add(const Executor& exec, const Matrix& a, const Matrix& b);
/// A − B, with the entries that either has.
[[nodiscard]] Matrix subtract(const Executor& exec, const Matrix& a, const Matrix& b);
/// The products aᵢⱼ bᵢⱼ, with the entries that both have.
[[nodiscard]] Matrix multiply_elementwise(const Executor& exec, const Matrix& a, const Matrix& b);
/// A times a number.
[[nodiscard]] Matrix scale(const Executor& exec, const Matrix& a, double factor);
[[nodiscard]] Matrix scale(const Executor& exec, const Matrix& a, std::complex<double> factor);

/// Aᵀ, which is not conjugated.
[[nodiscard]] Matrix transpose(const Executor& exec, const Matrix& a);

/// The complex conjugate. This and the next three take real matrices too, and share the pattern.
[[nodiscard]] Matrix conjugate(const Executor& exec, const Matrix& a);
/// The real part of each number.
[[nodiscard]] Matrix real_part(const Executor& exec, const Matrix& a);
/// The imaginary part of each number.
[[nodiscard]] Matrix imaginary_part(const Executor& exec, const Matrix& a);
/// A copy whose numbers are complex.
[[nodiscard]] Matrix with_complex(const Executor& exec, const Matrix& a);

/// Turns each number x + iy into the real block [[x, −y], [y, x]], which acts on vectors whose
/// real and imaginary parts alternate. An h × w block becomes 2h × 2w, and the pattern is shared.
[[nodiscard]] Matrix as_real(const Executor& exec, const Matrix& a);

/// The inverse of as_real. It reads x and y from the first column of each 2 × 2 block.
/// @throws InvalidArgument unless the matrix is real, and its blocks have even sides.
[[nodiscard]] Matrix as_complex(const Executor& exec, const Matrix& real_blocks);

/// Drops the entries whose numbers are all at most `tolerance` in size. NaN stays.
/// @throws InvalidArgument unless the tolerance is 0 or more.
[[nodiscard]] Matrix prune(const Executor& exec, const Matrix& a, double tolerance = 0.0);

/// A copy in this precision, which shares the pattern. A complex matrix stays complex.
[[nodiscard]] Matrix with_precision(const Executor& exec, const Matrix& a, Precision precision);

/// A copy whose entries are single numbers.
[[nodiscard]] Matrix without_blocks(const Executor& exec, const Matrix& a);

/// A copy whose entries are blocks of this shape, which must divide the matrix's. A block is stored
/// if any of its numbers was.
[[nodiscard]] Matrix with_blocks(const Executor& exec, const Matrix& a, Shape block);

/// The main diagonal, with zeros where nothing is stored.
[[nodiscard]] Values diagonal(const Executor& exec, const Matrix& a);

/// All numbers, row by row.
/// @throws OutOfMemory if they do not fit.
[[nodiscard]] Values to_dense(const Executor& exec, const Matrix& a);

/// One number; 0 if it is not stored. On a GPU each call waits for the device.
/// @throws InvalidArgument for a place outside the matrix, or a complex matrix.
[[nodiscard]] double get(const Executor& exec, const Matrix& a, Index row, Index column);
/// As get(), for a real or a complex matrix.
[[nodiscard]] std::complex<double> get_complex(const Executor& exec, const Matrix& a, Index row,
                                               Index column);

/// Whether the pattern has this place, even if its number is 0.
[[nodiscard]] bool is_stored(const Executor& exec, const Matrix& a, Index row, Index column);

/// A copy that stores this number, as a zero if it is new. Takes O(entries) time.
[[nodiscard]] Matrix with_entry(const Executor& exec, const Matrix& a, Index row, Index column);

/// Sets one number. If it is not stored yet, or the values are borrowed, `a` is replaced by
/// with_entry(), which ends views of its arrays. A real matrix refuses an imaginary part.
void set(const Executor& exec, Matrix& a, Index row, Index column, std::complex<double> value);

}  // namespace amorpha::sparse
