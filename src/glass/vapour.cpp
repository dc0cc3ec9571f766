#include "core/cpu_backend.hpp"
#include "glass/elastic/dimensions.hpp"
#include "glass/vapour_impl.hpp"

namespace amorpha::glass {

extern template struct VapourKernels<Cuda, 2>;
extern template struct VapourKernels<Cuda, 3>;

namespace {

particles::CellList cells_within(const Executor& exec, const particles::Frame& frame,
                                 double distance) {
  return particles::build_cell_list(exec, frame, {.cutoff = distance}, "correlate: the frame");
}

}  // namespace

Phases find_vapour(const Executor& exec, const particles::Frame& frame,
                   View<const bool, 1> selected, double spacing) {
  // Within 2.5 spacings, a liquid's particle has 20 neighbours in 2D and 65 in 3D.
  const particles::CellList cells = cells_within(exec, frame, 2.5 * spacing);
  const int dimension = frame.cell.dimension;
  return with_kernels<VapourKernels>(exec, dimension, [&](auto kernels, auto backend) {
    return kernels.classify(backend, cells, selected, dimension == 2 ? 6 : 12);
  });
}

VapourPairs::VapourPairs(const Executor& exec, const particles::Frame& frame,
                         View<const bool, 1> chosen, const Phases& phases, double distance)
    : cells(cells_within(exec, frame, distance)),
      selected(chosen),
      is_condensed(phases.is_condensed.view()) {
  with_kernels<VapourKernels>(exec, frame.cell.dimension, [&](auto kernels, auto backend) {
    offsets = kernels.count(backend, *this);
    count = fetch(exec, offsets.data() + cells.size);
  });
}

PairList VapourPairs::list(const Executor& exec, const Weights& weights) const {
  return with_kernels<VapourKernels>(exec, cells.cell.dimension, [&](auto kernels, auto backend) {
    return kernels.list(backend, *this, weights);
  });
}

}  // namespace amorpha::glass
