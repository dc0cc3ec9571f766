// Presents a matrix and its multigrid to the Krylov methods.

#include "amg/cycle.hpp"
#include "amg/kernels.hpp"
#include "amg/krylov_system.hpp"

namespace amorpha::amg {

std::unique_ptr<Preconditioner> cycle_of(const Executor& exec, const Multigrid& data, int width) {
  return dispatch(exec, [&]<class Backend>(Backend backend) -> std::unique_ptr<Preconditioner> {
    if (data.precision == sparse::Precision::float32) {
      return std::make_unique<Cycler<Backend, float>>(backend, data, width);
    }
    return std::make_unique<Cycler<Backend, double>>(backend, data, width);
  });
}

Survey survey_of(const Executor& exec, const Matrix& a, std::string_view operation,
                 ZeroDiagonal zeros) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return SurveyKernels<Backend>::survey(backend, a, operation, zeros);
  });
}

KrylovSystem system_of(const Matrix& a, const Survey& survey) {
  return {.rows = a.shape().rows,
          .matrix = &a,
          .sign = survey.sign,
          .diagonal = survey.diagonal.data(),
          .scales = survey.scales.data(),
          .row_sizes = survey.row_sizes.data(),
          .dirichlet_rows = survey.dirichlet_rows,
          .sizes = survey.sizes,
          .couplings = survey.couplings};
}

KrylovSystem system_of(const Multigrid& data) {
  KrylovSystem system = system_of(*data.a, data.survey);
  system.stencil = &data.stencil;
  system.row_power = row_power(data.scaling);
  return system;
}

}  // namespace amorpha::amg
