#include "amg/preconditioner.hpp"

#include "amg/krylov/iteration.hpp"

namespace amorpha::amg {

template <class T>
void divide_panel(const Executor& exec, Index rows, int width, BlockInverses inverses,
                  const double* r, const PerColumn<double>& sizes, T* c) {
  dispatch(exec, [&]<class Backend>(Backend backend) {
    MixedKernels<Backend, T>::divide(backend, rows, inverses.numbers, inverses.size,
                                     inverses.factor, 1.0 / sizes[0], r, c, width);
  });
}
template void divide_panel(const Executor&, Index, int, BlockInverses, const double*,
                           const PerColumn<double>&, float*);
template void divide_panel(const Executor&, Index, int, BlockInverses, const double*,
                           const PerColumn<double>&, double*);

Correction PlainPreconditioner::apply(const Executor& exec, const double* r,
                                      const PerColumn<double>& sizes) {
  const Index rows = vectors_.extent(1);
  double* scaled = vectors_.data();
  dispatch(exec, [&](auto backend) { blend(backend, rows, 1.0 / sizes[0], r, 0.0, scaled); });
  solve(exec, scaled, scaled + rows);
  return scaled + rows;
}

void apply_in_float64(const Executor& exec, Preconditioner& preconditioner, Index rows,
                      const double* r, double* z, double size) {
  const Correction correction = preconditioner.apply(exec, r, for_all_columns(size));
  dispatch(exec, [&](auto backend) {
    blend(backend, rows * preconditioner.width(), size / preconditioner.gain(), correction, 0.0, z);
  });
}

struct PreconditionerPool::Workspace {};

PreconditionerPool::PreconditionerPool() = default;
PreconditionerPool::PreconditionerPool(const PreconditionerPool& /*other*/) {}
PreconditionerPool::~PreconditionerPool() = default;

void PreconditionerPool::apply(const Executor& exec, const PreconditionerFactory& make,
                               View<const double, 2> r, View<double, 2> z) const {
  const Index n = r.extent(0);
  Array<double, 1> vector(exec, {n});
  const std::unique_ptr<Preconditioner> preconditioner = make(exec, 1);
  dispatch(exec, [&]<class Backend>(Backend backend) {
    using Vectors = VectorKernels<Backend>;
    Vectors::check(backend, r, "precondition", "the vectors");
    for (Index column = 0; column < r.extent(1); ++column) {
      Vectors::gather(backend, r, column, vector.data());
      const double size = unit_for(Vectors::largest(backend, n, vector.data()));
      apply_in_float64(exec, *preconditioner, n, vector.data(), vector.data(), size);
      Vectors::scatter(backend, vector.data(), z, column);
    }
  });
}

}  // namespace amorpha::amg
