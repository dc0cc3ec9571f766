#include "amg/krylov/cpu_lanes.hpp"
#include "amg/krylov/panels_impl.hpp"

namespace amorpha::amg {
namespace krylov {

template struct PanelKernels<Cpu>;

std::unique_ptr<Panels> Panels::make(const Executor& exec, Index rows, int width) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return PanelKernels<Backend>::make(backend, Layout::of(rows, width));
  });
}

void blend(const Executor& exec, Layout layout, const Numbers& a, Correction z, const Numbers& b,
           double* p) {
  dispatch(exec, [&]<class Backend>(Backend backend) {
    PanelKernels<Backend>::blend(backend, layout, a, z, b, p);
  });
}

}  // namespace krylov

template <class T>
void divide_panel(const Executor& exec, Index rows, int width, BlockInverses inverses,
                  const double* r, const PerColumn<double>& sizes, T* c) {
  PerColumn<double> shrinks{};
  for (int column = 0; column < width; ++column) shrinks[column] = 1.0 / sizes[column];
  dispatch(exec, [&]<class Backend>(Backend backend) {
    krylov::PanelKernels<Backend>::divide(backend, krylov::Layout::of(rows, width), inverses, r,
                                          shrinks, c);
  });
}

template void divide_panel(const Executor&, Index, int, BlockInverses, const double*,
                           const PerColumn<double>&, float*);
template void divide_panel(const Executor&, Index, int, BlockInverses, const double*,
                           const PerColumn<double>&, double*);

}  // namespace amorpha::amg
