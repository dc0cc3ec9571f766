#include "amg/systems/complex_stages.hpp"

#include <amorpha/sparse/algebra.hpp>

#include "amg/kernels.hpp"

namespace amorpha::amg {
namespace {

using Complex = std::complex<double>;

/// `factor` times the dense matrix whose real form this is.
Array<Complex, 2> from_real_form(const Executor& exec, Array<double, 2> real, Phase factor = {}) {
  Array<Complex, 2> result(exec, {real.extent(0) / 2, real.extent(1) / 2});
  const auto [down, across] = real.view().strides();
  const View<double, 2> first_columns(real.data(), {real.extent(0), result.extent(1)},
                                      {down, 2 * across}, exec.device());
  gather_rows(exec, as_numbers(first_columns, 2, 2), nullptr, factor, parts_of(result.view()));
  return result;
}

/// Gram–Schmidt turns the real candidates v and i v into q and i q.
Fit<Complex> fit_complex(const Executor& exec, View<const Node, 1> aggregates,
                         View<const Complex, 2> candidates, Index block_size, double tolerance) {
  check_fit(exec, aggregates, candidates.shape(), block_size, 2);
  require_on_device(exec, candidates, "fit_candidates", "the candidates");
  with_row_kernels(exec, [&](auto kernels, auto on) {
    kernels.check(on, parts_of(candidates), "fit_candidates", "the candidates");
  });
  const Array<double, 2> real = real_candidates(exec, parts_of(candidates), {}, 2);
  return dispatch(exec, [&]<class Backend>(Backend backend) -> Fit<Complex> {
    using Kernels = FitKernels<Backend>;
    const auto size = static_cast<int>(2 * block_size);
    const Groups groups = Kernels::group(backend, Kernels::checked(backend, aggregates));
    Tentative tentative = Kernels::fit(backend, groups, real, size, tolerance);
    return {sparse::as_complex(exec, Kernels::to_matrix(backend, groups, tentative.q, size)),
            from_real_form(exec, std::move(tentative.r))};
  });
}

}  // namespace

Fit<Complex> fit_candidates(const Executor& exec, View<const Node, 1> aggregates,
                            View<const Complex, 2> candidates, Index block_size) {
  return fit_complex(exec, aggregates, candidates, block_size, rank_tolerance);
}

Fit<std::complex<float>> fit_candidates(const Executor& exec, View<const Node, 1> aggregates,
                                        View<const std::complex<float>, 2> candidates,
                                        Index block_size) {
  require_on_device(exec, candidates, "fit_candidates", "the candidates");
  return with_row_kernels(exec, [&](auto kernels, auto on) -> Fit<std::complex<float>> {
    const Array<Complex, 2> wide = kernels.widened(on, candidates);
    const Fit<Complex> fit =
        fit_complex(exec, aggregates, wide.view(), block_size, float32_rank_tolerance);
    return {sparse::with_precision(exec, fit.q, sparse::Precision::float32),
            kernels.rounded(on, fit.r)};
  });
}

Matrix smooth_complex_prolongator(const Executor& exec, const Matrix& a, const Matrix& q, Parts r,
                                  const SmoothingOptions& options) {
  check_tentative(exec, a, q, {r.extent(0), r.extent(1)});
  require_on_device(exec, r, "smooth_prolongator", "the numbers of r");
  const Matrix real_q = sparse::as_real(exec, sparse::with_complex(exec, q));
  const Array<double, 2> real_r = real_candidates(exec, r, {}, 2);
  const Index side = q.block().rows;
  const Matrix nodes = sparse::with_complex(exec, sparse::with_blocks(exec, a, {side, side}));
  return on_real_form(exec, nodes, side, "smooth_prolongator", [&](const Matrix& real, Phase) {
    return sparse::as_complex(exec, smooth_prolongator(exec, real, real_q, real_r.view(), options));
  });
}

Matrix smooth_prolongator(const Executor& exec, const Matrix& a, const Matrix& q,
                          View<const Complex, 2> r, const SmoothingOptions& options) {
  return smooth_complex_prolongator(exec, a, q, parts_of(r), options);
}

Array<Complex, 2> complex_coarsest_inverse(const Executor& exec, const Matrix& a) {
  require(a.shape().rows <= max_coarsest_rows / 2, "coarsest_inverse: the matrix has ",
          a.shape().rows, " rows, but the limit for complex numbers is ", max_coarsest_rows / 2);
  const Matrix plain = sparse::with_complex(exec, sparse::without_blocks(exec, a));
  return on_real_form(exec, plain, 1, "coarsest_inverse", [&](const Matrix& real, Phase phase) {
    return from_real_form(exec, coarsest_inverse(exec, real), phase);
  });
}

}  // namespace amorpha::amg
