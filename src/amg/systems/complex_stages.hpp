#pragma once

// The stages for complex numbers are the real ones on the real form of the matrix.

#include "amg/systems/layout.hpp"

namespace amorpha::amg {

/// Gives `stage(real, φ)`, where `real` is the real form of φ A, with a block for each pair of
/// nodes.
template <class Stage>
auto on_real_form(const Executor& exec, const Matrix& a, Index block_size,
                  std::string_view operation, const Stage& stage) {
  const SharedMatrix nodes = in_nodes(exec, borrowed(a), block_size, operation);
  const Phase phase = phase_for(with_row_kernels(
      exec, [&](auto kernels, auto on) { return kernels.diagonal_census(on, *nodes); }));
  try {
    return stage(*in_real_nodes(exec, turned(exec, nodes, phase), 1, operation), phase);
  } catch (const BadRow& error) {
    throw BadRow(operation, error.row() / 2, error.fault());
  }
}

/// smooth_prolongator() where any of the three is complex.
[[nodiscard]] Matrix smooth_complex_prolongator(const Executor& exec, const Matrix& a,
                                                const Matrix& q, Parts r,
                                                const SmoothingOptions& options);

}  // namespace amorpha::amg
