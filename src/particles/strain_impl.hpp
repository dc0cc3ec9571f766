#pragma once

#include <limits>

#include "particles/strain_kernel.hpp"

namespace amorpha::particles {

/// A binned frame, and where its particles are in the other frame.
struct StrainProblem {
  const CellList& list;
  Cell binned_unflipped;  ///< Completed, like the next two.
  Cell other_stored;
  Cell other_unflipped;
  Positions other_positions;
  const std::int32_t* other_rows;  ///< By slot; −1 if absent.
  Index result_size;
  bool all_matched;  ///< Every row of the result has a partner.
  const StrainOptions& options;
};

template <class Backend>
struct StrainKernels {
  static Array<double, 2> copy_positions(Backend backend, const Positions& positions);
  static LocalStrain solve(Backend backend, const StrainProblem& problem);
};

namespace fitting {

/// u = (x′ − o′) − (x − o) A, as the nearest image. Its terms are as large as the cell, so they
/// are summed accurately: an error in u would be an error in every bond.
template <std::size_t D, class Backend>
Array<double, 1> displace(Backend backend, const StrainProblem& problem, Matrix<D> map,
                          Rounding<D> rounding) {
  const Index n = problem.list.size;
  Array<double, 1> result = make_padded<double>(backend, n * static_cast<Index>(D));
  const SlotVectors<Backend, D, double> displacements{result.data(), n};
  const SlotVectors<Backend, D> binned{problem.list.positions.data(), n};
  const Vector<D> drift = head<D>(problem.other_unflipped.origin) -
                          times(head<D>(problem.binned_unflipped.origin), map);
  const Positions other = problem.other_positions;
  const std::int32_t* rows = problem.other_rows;
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    if (slot + gather_lookahead < n && rows[slot + gather_lookahead] >= 0) {
      prefetch(other.address(rows[slot + gather_lookahead]));
    }
    Vector<D> u{};
    if (rows[slot] < 0) {
      u[0] = std::numeric_limits<double>::quiet_NaN();
    } else {
      const Vector<D> from = binned[slot];
      const Vector<D> to = position_of<D>(other, rows[slot]);
      const Vector<D> images = rounding.images_in(to - drift - times(from, map));
      for (std::size_t a = 0; a < D; ++a) {
        AccurateSum sum(to[a]);
        if (drift[a] != 0.0) sum.add(-drift[a]);
        for (std::size_t b = 0; b < D; ++b) {
          if (map[b][a] != 0.0) sum.add_product(-from[b], map[b][a]);
          if (images[b] != 0.0) sum.add_product(-images[b], rounding.vectors[b][a]);
        }
        u[a] = sum.value();
      }
    }
    displacements.store(slot, u);
  });
  return result;
}

template <class Backend>
LocalStrain allocate(Backend backend, const StrainProblem& problem) {
  const Executor& exec = backend.exec;
  const Index n = problem.result_size;
  const Index dimension = problem.list.cell.dimension;
  LocalStrain result;
  result.d2min = Array<double, 1>(exec, {n});
  result.gradient = Array<double, 3>(exec, {n, dimension, dimension});
  result.neighbors = Array<std::int32_t, 1>(exec, {n});
  result.valid = Array<bool, 1>(exec, {n});
  if (problem.options.displacements) {
    result.nonaffine_displacement = Array<double, 2>(exec, {n, dimension});
  }
  fill(backend, result.valid, problem.all_matched);
  if (!problem.all_matched) {
    fill(backend, result.d2min, 0.0);
    fill(backend, result.gradient, 0.0);
    fill(backend, result.neighbors, 0);
    fill(backend, result.nonaffine_displacement, 0.0);
  }
  return result;
}

template <class Backend, std::size_t D>
void fit_all(Backend backend, const StrainKernel<Backend, D>& kernel, Index n) {
  Array<bool, 1> flags(backend.exec, {n});
  bool* needs_care = flags.data();
  if (kernel.current_is_binned) {
    fill(backend, flags, true);
  } else {
    fit_plain_particles(backend, kernel, n, needs_care);
  }
  const auto fit_flagged = [=] AMORPHA_HD(Index slot) {
    if (needs_care[slot]) kernel.fit_with_care(static_cast<int>(slot));
  };
  for_each(backend, n, fit_flagged, search_chunk);
}

template <class Backend, std::size_t D>
void store_displacements(Backend backend, const StrainKernel<Backend, D>& kernel, Index n,
                         View<double, 2> result) {
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    if (!kernel.is_matched(static_cast<int>(slot))) return;
    const Vector<D> found = kernel.displacements[slot];
    const Vector<D> u = kernel.current_is_binned ? kernel.forward(found) : found;
    for (std::size_t a = 0; a < D; ++a) result(kernel.result_rows[slot], a) = u[a];
  });
}

/// F ← left · F
template <class Backend, std::size_t D>
void premultiply(Backend backend, Matrix<D> left, View<double, 3> gradient) {
  for_each(backend, gradient.extent(0), [=] AMORPHA_HD(Index row) {
    for (std::size_t b = 0; b < D; ++b) {
      Vector<D> column{};
      for (std::size_t a = 0; a < D; ++a) column[a] = gradient(row, a, b);
      for (std::size_t a = 0; a < D; ++a) gradient(row, a, b) = dot(left[a], column);
    }
  });
}

template <std::size_t D, class Backend>
LocalStrain solve(Backend backend, const StrainProblem& problem) {
  const CellList& list = problem.list;
  const bool current_is_binned = problem.options.neighbors_from == NeighborsFrom::current;
  const CellMatrix& binned_cell = problem.binned_unflipped.vectors;
  const CellMatrix& other_cell = problem.other_unflipped.vectors;
  const Matrix<D> to_other = head<D>(cell_map(binned_cell, other_cell));
  const Matrix<D> to_binned = head<D>(cell_map(other_cell, binned_cell));
  const Rounding<D> rounding(problem.other_stored);

  const Array<double, 1> displacements = displace<D>(backend, problem, to_other, rounding);
  LocalStrain result = allocate(backend, problem);
  const StrainKernel<Backend, D> kernel{
      .searcher = Searcher<Backend, D>(list),
      .displacements = {displacements.data(), list.size},
      .rounding = rounding,
      .cell = CellStrain<D>(current_is_binned ? to_binned : to_other),
      .inverse_map = current_is_binned ? to_other : to_binned,
      .current_is_binned = current_is_binned,
      .divides_by_count = problem.options.normalize == Normalize::mean,
      .result_rows = current_is_binned ? list.rows.data() : problem.other_rows,
      .d2min = result.d2min.data(),
      .gradient = result.gradient.data(),
      .neighbors = result.neighbors.data(),
      .valid = result.valid.data(),
      .valid_by_default = problem.all_matched};
  if (problem.result_size > 0) fit_all(backend, kernel, list.size);
  if (problem.options.displacements) {
    store_displacements(backend, kernel, list.size, result.nonaffine_displacement.view());
  }
  if (problem.options.remove_cell_strain) {
    premultiply(backend, transposed(kernel.inverse_map), result.gradient.view());
  }
  return result;
}

}  // namespace fitting

template <class Backend>
Array<double, 2> StrainKernels<Backend>::copy_positions(Backend backend,
                                                        const Positions& positions) {
  Array<double, 2> copy(backend.exec, {positions.size(), positions.dimension()});
  const View<double, 2> to = copy.view();
  for_each(backend, positions.size(), [=] AMORPHA_HD(Index row) {
    for (Index a = 0; a < to.extent(1); ++a) to(row, a) = positions(row, a);
  });
  return copy;
}

template <class Backend>
LocalStrain StrainKernels<Backend>::solve(Backend backend, const StrainProblem& problem) {
  return with_dimension(problem.list.cell.dimension, [&](auto dimension) {
    return fitting::solve<decltype(dimension)::value>(backend, problem);
  });
}

}  // namespace amorpha::particles
