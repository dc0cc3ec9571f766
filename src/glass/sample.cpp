#include "core/cpu_backend.hpp"
#include "core/small_factorizations.hpp"
#include "glass/sample_impl.hpp"
#include "particles/lattice.hpp"

namespace amorpha::glass {

extern template struct SampleKernels<Cuda>;

namespace {

SampleCell sample_cell(const particles::Cell& cell, const particles::CellMatrix& vectors) {
  return {cell.dimension,
          particles::head<3>(vectors),
          particles::head<3>(particles::reciprocal(vectors)),
          {cell.periodic[0], cell.periodic[1], cell.dimension == 3 && cell.periodic[2]}};
}

/// A quartile of a value that each probe gives.
template <class Value>
double quartile(const Array<Probe, 2>& probes, Index quarters, Value value_of) {
  std::vector<double> values(probes.extent(0));
  for (Index k = 0; k < probes.extent(0); ++k) values[k] = value_of(k);
  std::ranges::sort(values);
  return values[std::ssize(values) * quarters / 4];
}

/// The median distance to the fourth-nearest particle. In 2D and 3D alike, in a crystal as in a
/// gas, that is within 15% of the side of the space for one particle.
double local_spacing(const Array<Probe, 2>& probes) {
  return quartile(probes, 2, [&](Index k) {
    NearestSquares nearest;
    for (Index part = 0; part < probes.extent(1); ++part) {
      for (const double square : probes(k, part).nearest.squares) nearest.insert(square);
    }
    double farthest = 0.0;
    for (const double square : nearest.squares) {
      if (square != NearestSquares::none) farthest = square;
    }
    return std::sqrt(farthest);
  });
}

}  // namespace

Sample::Sample(const Executor& exec, const particles::Frame& frame, const Weights& weights,
               std::string_view operation)
    : frame_(frame), selected_(weights.selected) {
  check_sample(exec, frame, operation);
  check_weights(exec, weights, frame.positions.size(), operation, "value");
  vectors_ = particles::binning_vectors(particles::completed(frame.cell));
  totals_ = dispatch(exec, [&]<class Backend>(Backend backend) {
    return SampleKernels<Backend>::total(backend, frame.positions, weights,
                                         sample_cell(frame.cell, vectors_));
  });
}

double Sample::cell_width(int axis) const {
  return 1.0 / norm(particles::reciprocal(vectors_)[axis]);
}

double Sample::extent(int axis) const {
  return (totals_.extents[axis].high - totals_.extents[axis].low) * cell_width(axis);
}

double Sample::diagonal() const {
  double diagonal = 0.0;
  for (int a = 0; a < frame_.cell.dimension; ++a) {
    if (frame_.cell.periodic[a]) return std::numeric_limits<double>::infinity();
    diagonal = std::hypot(diagonal, extent(a));
  }
  return diagonal;
}

particles::Cell Sample::fitted_cell(double gap) const {
  particles::Cell cell{.dimension = frame_.cell.dimension, .vectors = vectors_};
  for (int a = 0; a < cell.dimension; ++a) {
    const double stretch = (extent(a) + gap) / cell_width(a);
    if (!frame_.cell.periodic[a] || stretch < 1.0) cell.vectors[a] = stretch * vectors_[a];
  }
  return cell;
}

SampleScales Sample::scales(const Executor& exec) const {
  const particles::Cell& cell = frame_.cell;
  const Array<Probe, 2> probes = dispatch(exec, [&]<class Backend>(Backend backend) {
    return SampleKernels<Backend>::probe(backend, frame_.positions, selected_, totals_.count,
                                         sample_cell(cell, vectors_));
  });
  double volume = std::abs(invert(vectors_).determinant);
  for (int a = 0; a < cell.dimension; ++a) volume *= cell.periodic[a] ? 1.0 : extent(a);
  // The volume's spacing does not depend on the order of the rows, so it is taken where it fits.
  const double even = std::pow(volume / static_cast<double>(totals_.count), 1.0 / cell.dimension);
  const double local = local_spacing(probes);
  const bool fills_volume = std::abs(local - even) <= 0.25 * even;
  const double spacing = fills_volume ? even : local;

  double least_periodic = std::numeric_limits<double>::infinity();
  double least_free = least_periodic;
  double widest = 0.0;
  for (int a = 0; a < cell.dimension; ++a) {
    double width = cell_width(a);
    const auto place = [&](Index k) { return probes(k, 0).place[a] * width; };
    const double middle_half = quartile(probes, 3, place) - quartile(probes, 1, place);
    // Chance seldom puts half of the probes of a porous solid into a sixth of its cell.
    const bool is_spread = extent(a) > 0.5 * width && 6.0 * middle_half > width;
    if (cell.periodic[a] && (fills_volume || is_spread)) {
      least_periodic = std::min(least_periodic, width);
    } else {
      const bool has_strays = !fills_volume && middle_half > 0.0 && extent(a) > 4.0 * middle_half;
      width = has_strays ? 2.0 * middle_half : extent(a);
      least_free = std::min(least_free, width);
    }
    widest = std::max(widest, width);
  }
  // A film's pairs reach farther than it is thick, but its padding grows with that reach.
  constexpr double film_spacings = 16.0;
  return {spacing,
          std::min({least_periodic, widest, std::max(least_free, film_spacings * spacing)})};
}

}  // namespace amorpha::glass
