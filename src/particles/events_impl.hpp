#pragma once

#include <amorpha/particles/events.hpp>
#include <numbers>

#include "core/small_factorizations.hpp"
#include "particles/events_unwrap_impl.hpp"
#include "particles/measures_impl.hpp"

namespace amorpha::particles {

struct EventProblem {
  const Frame& frame;
  const CellList& list;
  View<const double, 1> d2min;
  View<const double, 3> gradient;
};

template <class Backend>
struct EventKernels {
  static Events measure(Backend backend, const EventProblem& problem, Clusters clusters);
};

namespace events {

/// Merges `term(row, cluster)` over each cluster, in blocks of a fixed size and order.
template <class T, class Backend, class Term>
Array<T, 1> merge_by_cluster(Backend backend, const Bins& members, Term term) {
  constexpr std::int32_t block = 256;
  const Index clusters = members.starts.size() - 1;
  const std::int32_t* rows = members.items.data();
  const std::int32_t* starts = members.starts.data();
  Array<Index, 1> block_starts(backend.exec, {clusters + 1});
  Index* first_block = block_starts.data();
  for_each(backend, clusters + 1, [=] AMORPHA_HD(Index k) {
    first_block[k] = k < clusters ? (starts[k + 1] - starts[k] + block - 1) / block : 0;
  });
  exclusive_scan(backend, block_starts.view());
  Array<T, 1> partial_sums(backend.exec, {fetch(backend.exec, first_block + clusters)});
  T* partial = partial_sums.data();
  const auto merge_block = [=] AMORPHA_HD(Index b) {
    const Index k = lower_bound(first_block, Index{0}, clusters, b + 1) - 1;
    const Index begin = starts[k] + (b - first_block[k]) * block;
    T total = term(rows[begin], k);
    for (Index i = begin + 1; i < begin + block && i < starts[k + 1]; ++i)
      total = total.merged(term(rows[i], k));
    partial[b] = total;
  };
  for_each(backend, partial_sums.size(), merge_block, 64);
  Array<T, 1> totals(backend.exec, {clusters});
  T* total = totals.data();
  for_each(backend, clusters, [=] AMORPHA_HD(Index k) {
    T sum = partial[first_block[k]];
    for (Index b = first_block[k] + 1; b < first_block[k + 1]; ++b) sum = sum.merged(partial[b]);
    total[k] = sum;
  });
  return totals;
}

/// (cos, sin) of 2π turns by their series, as the devices' own functions differ in the last bit.
AMORPHA_HD inline Vector<2> on_circle(double turns) {
  const double angle = 2.0 * std::numbers::pi * (turns - std::rint(turns));
  Vector<2> point{1.0, 1.0};
  for (int k = 28; k > 0; k -= 2) {
    point[0] = 1.0 - angle * angle * (1.0 / (k * (k - 1))) * point[0];
    point[1] = 1.0 - angle * angle * (1.0 / (k * (k + 1))) * point[1];
  }
  return {point[0], angle * point[1]};
}

/// The direction of a vector in turns, or 0. Each step by the sine of the error cubes that error.
AMORPHA_HD inline double turns_of(const Vector<2>& v) {
  const double length = norm(v);
  if (!(length > 0.0)) return 0.0;
  double turns =
      std::abs(v[0]) >= std::abs(v[1]) ? (v[0] > 0.0 ? 0.0 : 0.5) : (v[1] > 0.0 ? 0.25 : 0.75);
  for (int step = 0; step < 4; ++step) {
    const Vector<2> guess = on_circle(turns);
    turns += (v[1] * guess[0] - v[0] * guess[1]) / (2.0 * std::numbers::pi * length);
  }
  return turns;
}

template <std::size_t D>
struct Phases {
  std::array<Vector<2>, D> sums{};

  [[nodiscard]] AMORPHA_HD Phases merged(Phases other) const {
    for (std::size_t a = 0; a < D; ++a) other.sums[a] = other.sums[a] + sums[a];
    return other;
  }
};

/// Over a cluster, with d the position from its first particle.
template <std::size_t D>
struct Moments {
  Vector<D> d{};
  double d_squared = 0.0;
  double sum_d2min = 0.0;
  double max_d2min = 0.0;
  Matrix<D> strain{};

  [[nodiscard]] AMORPHA_HD Moments merged(const Moments& other) const {
    Moments sum{d + other.d, d_squared + other.d_squared, sum_d2min + other.sum_d2min,
                std::fmax(max_d2min, other.max_d2min)};
    for (std::size_t a = 0; a < D; ++a) sum.strain[a] = strain[a] + other.strain[a];
    return sum;
  }
};

/// The eigenvector of a deviator's largest eigenvalue; see Events::axes.
template <std::size_t D>
AMORPHA_HD Vector<D> stretch_axis(Matrix<D> deviator) {
  const double size = std::sqrt(contract(deviator, deviator));
  if (!(size > 0.0)) return {};
  for (std::size_t a = 0; a < D; ++a) {  // No eigenvalue is negative after this.
    deviator[a] = (1.0 / size) * deviator[a];
    deviator[a][a] += 1.0;
  }
  const SingularPairs<D> pairs = singular_pairs(deviator);
  std::size_t largest = 0;
  for (std::size_t k = 1; k < D; ++k) {
    if (norm(pairs.left[k]) > norm(pairs.left[largest])) largest = k;
  }
  const Vector<D>& axis = pairs.right[largest];
  std::size_t first = 0;
  while (first + 1 < D && std::abs(axis[first]) <= 1e-9) ++first;
  return axis[first] > 0.0 ? axis : Vector<D>{} - axis;
}

/// The positions of the clusters' particles, each cluster in one piece.
template <std::size_t D>
struct WholeClusters {
  unwrapping::WrappedPositions<D> wrapped;
  const unwrapping::Periods<D>* images;
  View<const std::int32_t, 2> winds;
  const Vector<D>* circular_means;

  AMORPHA_HD Vector<D> operator()(Index row, Index cluster) const {
    const Vector<D> x = wrapped[row];
    Vector<D> periods{};
    for (std::size_t a = 0; a < D; ++a) {
      periods[a] = winds(cluster, a) != 0
                       ? std::rint(circular_means[cluster][a] - wrapped.fraction(x, a))
                       : images[row][a];
    }
    return x + times(periods, wrapped.vectors);
  }
};

/// The circular means of the fractional coordinates, along the cell vectors that a cluster winds
/// around.
template <std::size_t D, class Backend>
Array<Vector<D>, 1> circular_means(Backend backend, const Bins& members,
                                   unwrapping::WrappedPositions<D> wrapped,
                                   View<const std::int32_t, 2> winds) {
  const auto phases_of = [=] AMORPHA_HD(Index row, Index cluster) -> Phases<D> {
    Phases<D> phases;
    for (std::size_t a = 0; a < D; ++a) {
      if (winds(cluster, a) != 0) phases.sums[a] = on_circle(wrapped.fraction(wrapped[row], a));
    }
    return phases;
  };
  const Array<Phases<D>, 1> totals = merge_by_cluster<Phases<D>>(backend, members, phases_of);
  Array<Vector<D>, 1> means(backend.exec, {totals.size()});
  const Phases<D>* total = totals.data();
  Vector<D>* mean = means.data();
  for_each(backend, means.size(), [=] AMORPHA_HD(Index k) {
    for (std::size_t a = 0; a < D; ++a) mean[k][a] = turns_of(total[k].sums[a]);
  });
  return means;
}

template <std::size_t D, class Backend>
Events measure(Backend backend, const EventProblem& problem, Clusters clusters) {
  const Executor& exec = backend.exec;
  const Index count = clusters.sizes.size();
  Events found{std::move(clusters),
               Array<double, 2>(exec, {count, Index{D}}),
               Array<double, 1>(exec, {count}),
               Array<double, 1>(exec, {count}),
               Array<double, 1>(exec, {count}),
               Array<double, 1>(exec, {count}),
               Array<double, 2>(exec, {count, Index{D}}),
               Array<bool, 2>(exec, {count, Index{D}})};
  if (count == 0) return found;

  const std::int32_t* labels = found.clusters.labels.data();
  const auto cluster_of = [=] AMORPHA_HD(Index row) -> Index {
    return labels[row] > 0 ? labels[row] - 1 : count;
  };
  const Bins members = sort_into_bins(backend, problem.list.size, count, cluster_of);
  const unwrapping::WrappedPositions<D> wrapped(problem.frame.positions,
                                                completed(problem.frame.cell));
  const unwrapping::UnwrappedClusters<D> unwrapped =
      unwrapping::unwrap_clusters<D>(backend, problem.list, wrapped, labels, members);
  const Array<Vector<D>, 1> means =
      circular_means<D>(backend, members, wrapped, unwrapped.winds.view());
  const WholeClusters<D> whole{wrapped, unwrapped.images.data(), unwrapped.winds.view(),
                               means.data()};

  const std::int32_t* rows = members.items.data();
  const std::int32_t* starts = members.starts.data();
  const View<const double, 1> d2min = problem.d2min;
  const View<const double, 3> gradient = problem.gradient;
  const auto moments_of = [=] AMORPHA_HD(Index row, Index cluster) -> Moments<D> {
    const Vector<D> d = whole(row, cluster) - whole(rows[starts[cluster]], cluster);
    const Matrix<D> f = measuring::load<D>(gradient, row);
    Moments<D> one{d, dot(d, d), d2min(row), d2min(row), times(transposed(f), f)};
    for (std::size_t a = 0; a < D; ++a) one.strain[a][a] -= 1.0;  // Twice the strain.
    return one;
  };
  const Array<Moments<D>, 1> totals = merge_by_cluster<Moments<D>>(backend, members, moments_of);

  const Moments<D>* total = totals.data();
  const View<double, 2> centers = found.centers.view();
  const View<double, 2> axes = found.axes.view();
  const View<bool, 2> percolates = found.percolates.view();
  double* gyration_radii = found.gyration_radii.data();
  double* sum_d2min = found.sum_d2min.data();
  double* max_d2min = found.max_d2min.data();
  double* deviatoric_strain = found.deviatoric_strain.data();
  const auto describe = [=] AMORPHA_HD(Index k) {
    const double weight = 1.0 / (starts[k + 1] - starts[k]);
    const Vector<D> mean = weight * total[k].d;
    gyration_radii[k] = std::sqrt(std::fmax(0.0, weight * total[k].d_squared - dot(mean, mean)));
    sum_d2min[k] = total[k].sum_d2min;
    max_d2min[k] = total[k].max_d2min;
    Matrix<D> deviator = total[k].strain;
    for (std::size_t a = 0; a < D; ++a) {
      deviator[a][a] -= trace(total[k].strain) / D;
      deviator[a] = (0.5 * weight) * deviator[a];
    }
    deviatoric_strain[k] = std::sqrt(0.5 * contract(deviator, deviator));
    const Vector<D> center = whole.wrapped.wrap(whole(rows[starts[k]], k) + mean);
    const Vector<D> axis = stretch_axis(deviator);
    for (std::size_t a = 0; a < D; ++a) {
      centers(k, a) = center[a];
      axes(k, a) = axis[a];
      percolates(k, a) = whole.winds(k, a) != 0;
    }
  };
  for_each(backend, count, describe, 256);
  return found;
}

}  // namespace events

template <class Backend>
Events EventKernels<Backend>::measure(Backend backend, const EventProblem& problem,
                                      Clusters clusters) {
  return with_dimension(problem.frame.cell.dimension, [&](auto dimension) {
    return events::measure<decltype(dimension)::value>(backend, problem, std::move(clusters));
  });
}

}  // namespace amorpha::particles
