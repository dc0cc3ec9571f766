#pragma once

// Candidates for the near-null space: the user's, guessed ones, and rigid-body modes.

#include "amg/survey_impl.hpp"

namespace amorpha::amg {

/// What the constant becomes when a matrix is scaled.
enum class Guess : std::uint8_t {
  constant,
  inverse_root,  ///< |D|^−½, under scaling on both sides.
  inverse,       ///< D⁻¹, on the side that alone was scaled.
};

template <class Backend>
struct CandidateKernels {
  /// Packed, in float64.
  static Array<double, 2> checked(Backend backend, View<const double, 2> candidates,
                                  std::string_view operation, std::string_view name);
  static Array<double, 2> checked(Backend backend, View<const float, 2> candidates,
                                  std::string_view operation, std::string_view name);
  static Array<float, 2> rounded(Backend backend, const Array<double, 2>& candidates);
  /// Zeroes the rows whose scale is 0, so that no coarse correction touches them.
  static void clear_held(Backend backend, const double* scales, Array<double, 2>& candidates);
  /// For each row of a node, 1 on that row of every node, unless its scale is 0.
  static Array<double, 2> constants(Backend backend, const Matrix& a, const double* scales);
  /// The guess on the lines that are `offset` modulo `stride`, and zero on the rest.
  static void write_guess(Backend backend, const Survey& survey, Guess guess, Node stride,
                          Node offset, double* vector);
  /// The mean of |(A v)ᵢ / aᵢᵢ vᵢ|, each capped at 1.
  static double mismatch(Backend backend, const Survey& survey, const double* vector,
                         const double* product);
  static Array<double, 2> rigid_body_modes(Backend backend, View<const double, 2> coordinates);
};

template <class Backend>
Array<double, 2> CandidateKernels<Backend>::checked(Backend backend,
                                                    View<const double, 2> candidates,
                                                    std::string_view operation,
                                                    std::string_view name) {
  require_finite(backend, candidates, operation, name);
  return packed(backend, candidates);
}

template <class Backend>
Array<double, 2> CandidateKernels<Backend>::checked(Backend backend,
                                                    View<const float, 2> candidates,
                                                    std::string_view operation,
                                                    std::string_view name) {
  require_finite(backend, candidates, operation, name);
  return packed(backend, candidates);
}

template <class Backend>
Array<float, 2> CandidateKernels<Backend>::rounded(Backend backend,
                                                   const Array<double, 2>& candidates) {
  Array<float, 2> result(backend.exec, candidates.shape());
  const double* from = candidates.data();
  float* to = result.data();
  for_each(backend, result.size(),
           [=] AMORPHA_HD(Index k) { to[k] = static_cast<float>(from[k]); });
  return result;
}

template <class Backend>
void CandidateKernels<Backend>::clear_held(Backend backend, const double* scales,
                                           Array<double, 2>& candidates) {
  const View<double, 2> numbers = candidates.view();
  for_each(backend, numbers.extent(0), [=] AMORPHA_HD(Index line) {
    for (Index k = 0; scales[line] == 0.0 && k < numbers.extent(1); ++k) numbers(line, k) = 0.0;
  });
}

template <class Backend>
Array<double, 2> CandidateKernels<Backend>::constants(Backend backend, const Matrix& a,
                                                      const double* scales) {
  const Index size = a.block().rows;
  Array<double, 2> result(backend.exec, {a.shape().rows, size});
  const View<double, 2> numbers = result.view();
  for_each(backend, a.shape().rows, [=] AMORPHA_HD(Index line) {
    for (Index k = 0; k < size; ++k)
      numbers(line, k) = k == line % size ? raised(scales[line], 0) : 0;
  });
  return result;
}

template <class Backend>
void CandidateKernels<Backend>::write_guess(Backend backend, const Survey& survey, Guess guess,
                                            Node stride, Node offset, double* vector) {
  const double* scales = survey.free_scales();
  const double* diagonal = survey.diagonal.data();
  for_each(backend, survey.scales.size(), [=] AMORPHA_HD(Index line) {
    double value = 1.0;
    if (guess == Guess::inverse_root) value = scales[line];
    if (guess == Guess::inverse) value = 1.0 / diagonal[line];
    const bool is_chosen = stride == 1 || static_cast<Node>(line) % stride == offset;
    vector[line] = is_chosen && scales[line] > 0.0 ? value : 0.0;
  });
}

template <class Backend>
double CandidateKernels<Backend>::mismatch(Backend backend, const Survey& survey,
                                           const double* vector, const double* product) {
  const double* diagonal = survey.diagonal.data();
  const auto share = [=] AMORPHA_HD(Index line) {
    if (vector[line] == 0.0) return 0.0;
    return Least{}(1.0, std::abs(product[line] / (diagonal[line] * vector[line])));
  };
  const Index lines = survey.diagonal.size();
  return reduce(backend, lines, 0.0, share, Sum{}) /
         static_cast<double>(std::max<Index>(lines - survey.dirichlet_rows, 1));
}

template <class Backend>
Array<double, 2> CandidateKernels<Backend>::rigid_body_modes(Backend backend,
                                                             View<const double, 2> coordinates) {
  require_finite(backend, coordinates, "rigid_body_modes", "the coordinates");
  const Index points = coordinates.extent(0);
  const Index dimension = coordinates.extent(1);
  std::array<double, 3> center{};
  for (Index axis = 0; axis < dimension; ++axis) {
    const auto share = [=] AMORPHA_HD(Index point) {
      return coordinates(point, axis) / static_cast<double>(points);
    };
    center[axis] = ordered_reduce(backend, points, 0.0, share, Sum{});
  }
  const Index rotations = dimension * (dimension - 1) / 2;
  Array<double, 2> result(backend.exec, {points * dimension, dimension + rotations});
  fill(backend, result, 0.0);
  const View<double, 2> modes = result.view();
  for_each(backend, points, [=] AMORPHA_HD(Index point) {
    const Index first = point * dimension;
    for (Index axis = 0; axis < dimension; ++axis) modes(first + axis, axis) = 1.0;
    for (Index turn = 0; turn < rotations; ++turn) {
      // About x, y and z in space, and about z in the plane.
      const Index from = dimension == 2 ? 0 : (turn + 1) % 3;
      const Index to = dimension == 2 ? 1 : (turn + 2) % 3;
      modes(first + from, dimension + turn) = center[to] - coordinates(point, to);
      modes(first + to, dimension + turn) = coordinates(point, from) - center[from];
    }
  });
  return result;
}

}  // namespace amorpha::amg
