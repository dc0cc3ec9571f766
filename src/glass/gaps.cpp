#include "glass/gaps.hpp"

#include <algorithm>
#include <span>

#include "core/cpu_backend.hpp"
#include "glass/gaps_impl.hpp"
#include "particles/lattice.hpp"

namespace amorpha::glass {

extern template struct GapKernels<Cuda>;

namespace {

constexpr Index most_layers = Index{1} << 16;

/// Layers of about this thickness, but at most `most_layers` along an axis.
Layers layers_of(const particles::Cell& cell, const particles::CellMatrix& vectors,
                 double thickness) {
  Layers layers{cell.dimension,
                particles::head<3>(vectors),
                particles::head<3>(particles::reciprocal(vectors)),
                {}};
  for (int a = 0; a < 3; ++a) {
    const double count = std::min<double>(
        std::ceil(1.0 / (norm(layers.normals[a]) * std::max(thickness, 1e-100))), most_layers);
    const bool is_periodic = a < cell.dimension && cell.periodic[a];
    layers.starts[a + 1] = layers.starts[a] + (is_periodic ? static_cast<Index>(count) : 0);
  }
  return layers;
}

/// For each layer of one axis, the number of empty ones that end with it, counted across the cell's
/// face. It is 0 for a layer that holds a particle.
std::vector<Index> empty_runs(std::span<const std::int32_t> occupied) {
  std::vector<Index> runs(occupied.size());
  Index run = 0;
  for (const std::int32_t holds : occupied) run = holds != 0 ? 0 : run + 1;
  for (std::size_t k = 0; k < runs.size(); ++k) runs[k] = run = occupied[k] != 0 ? 0 : run + 1;
  return runs;
}

/// empty_runs() along each axis.
std::array<std::vector<Index>, 3> find_gaps(const Executor& exec, const particles::Frame& frame,
                                            View<const bool, 1> selected, const Layers& layers) {
  const std::vector<std::int32_t> occupied = dispatch(exec, [&]<class Backend>(Backend backend) {
    return GapKernels<Backend>::occupy(backend, frame.positions, selected, layers);
  });
  std::array<std::vector<Index>, 3> runs;
  for (int a = 0; a < 3; ++a) {
    runs[a] = empty_runs(std::span(occupied).subspan(layers.starts[a], layers.count(a)));
  }
  return runs;
}

Array<double, 2> shifted_by_layer(const Executor& exec, const particles::Frame& frame,
                                  const Layers& layers, const std::vector<double>& shifts) {
  return dispatch(exec, [&]<class Backend>(Backend backend) {
    return GapKernels<Backend>::move(backend, frame.positions, layers, shifts);
  });
}

}  // namespace

void MovedFrame::gather(const Executor& exec) {
  const Layers layers =
      layers_of(frame_.cell, particles::binning_vectors(particles::completed(frame_.cell)), 0.0);
  if (layers.starts[3] == 0) return;
  std::vector<double> shifts;
  for (const std::vector<Index>& runs : find_gaps(exec, frame_, selected_, layers)) {
    const auto widest = std::ranges::max_element(runs);
    shifts.insert(shifts.end(), widest - runs.begin(), -1.0);
    shifts.insert(shifts.end(), runs.end() - widest, 0.0);
  }
  moved_ = shifted_by_layer(exec, frame_, layers, shifts);
  frame_.positions = moved_.view();
}

void MovedFrame::close_gaps(const Executor& exec, double gap) {
  constexpr double layers_in_gap = 32.0;
  // In a vast cell the layers are too thick at first, and another pass finds more.
  for (bool is_coarse = true; std::exchange(is_coarse, false);) {
    const Layers layers =
        layers_of(frame_.cell, particles::completed(frame_.cell).vectors, gap / layers_in_gap);
    const auto runs = find_gaps(exec, frame_, selected_, layers);
    std::vector<double> shifts;
    bool shrinks = false;
    for (int a = 0; a < layers.dimension; ++a) {
      const auto count = static_cast<double>(layers.count(a));
      const double kept = std::ceil(gap * norm(layers.normals[a]) * count);
      double removed = 0.0;
      for (const Index run : runs[a]) {
        removed += static_cast<double>(run) > kept ? 1.0 : 0.0;
        shifts.push_back(removed / count);
      }
      frame_.cell.vectors[a] = (1.0 - removed / count) * frame_.cell.vectors[a];
      shrinks |= removed > 0.0;
      is_coarse |= layers.count(a) == most_layers && removed > 0.5 * count;
    }
    if (!shrinks) return;
    moved_ = shifted_by_layer(exec, frame_, layers, shifts);
    frame_.positions = moved_.view();
  }
}

}  // namespace amorpha::glass
