// The transpose of a cycle is the cycle of Aᵀ with Dᵀ, Rᵀ and Pᵀ. A level's matrix L X M becomes
// L Xᵀ M with the transposed divisors, so each is transposed and then scaled on both sides.

#include "amg/kernels.hpp"
#include "amg/levels.hpp"

namespace amorpha::amg {
namespace {

template <class Backend>
void transpose_levels(Backend backend, const Multigrid& data, Multigrid& result) {
  using Diagonals = DiagonalKernels<Backend>;
  result.recipe = data.recipe;
  result.recipe.is_mirrored = !data.recipe.is_mirrored;
  result.smoother = data.smoother;
  result.precision = data.precision;
  result.levels = data.levels;
  result.scaling =
      Diagonals::best_scaling(backend, *result.a, result.survey.free_scales(), result.survey.sign);
  result.divisors.clear();
  result.cycle.clear();
  for (const Diagonal& divisor : data.divisors) {
    result.divisors.push_back(Diagonals::transposed(backend, divisor));
  }
  const auto mirrored = [&](const Matrix& matrix, std::size_t row_level, std::size_t column_level) {
    const Matrix exact = sparse::with_precision(
        backend.exec, sparse::transpose(backend.exec, matrix), sparse::Precision::float64);
    return Diagonals::scaled(backend, result.divisors[row_level].inverses.data(), exact,
                             result.divisors[column_level].blocks.data(), data.precision);
  };
  for (std::size_t k = 0; k < data.cycle.size(); ++k) {
    const CycleLevel& level = data.cycle[k];
    result.cycle.push_back({k == 0 ? divided(backend.exec, *result.a, result.stencil,
                                             result.divisors[0], data.precision)
                                   : mirrored(std::get<Matrix>(level.scaled), k, k),
                            level.weights, mirrored(level.restrictor, k, k + 1),
                            mirrored(level.prolongator, k + 1, k)});
  }
  if (data.coarsest)
    result.coarsest = mirrored(*data.coarsest, data.cycle.size(), data.cycle.size());
}

/// Without levels.
template <class Backend>
Multigrid for_transpose(Backend backend, const Multigrid& data) {
  Multigrid result;
  result.a = std::make_shared<Matrix>(sparse::transpose(backend.exec, *data.a));
  result.options = data.options;
  result.near_null = data.near_null;
  result.survey = SurveyKernels<Backend>::survey(backend, *result.a, "multigrid");
  return result;
}

}  // namespace

void set_up_mirrored(const Executor& exec, Multigrid& data) {
  dispatch(exec, [&](auto backend) {
    Multigrid mirror = for_transpose(backend, data);
    mirror.recipe = {data.recipe.coarsening, data.recipe.guesses};
    set_up(exec, mirror, true);
    transpose_levels(backend, mirror, data);
  });
}

Multigrid transposed(const Executor& exec, const Multigrid& data) {
  return dispatch(exec, [&](auto backend) {
    Multigrid result = for_transpose(backend, data);
    result.stencil = Stencil(exec, *result.a);
    transpose_levels(backend, data, result);
    detach(exec, result);
    return result;
  });
}

}  // namespace amorpha::amg
