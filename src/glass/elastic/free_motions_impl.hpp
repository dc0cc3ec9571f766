#pragma once

// Read as velocities, a vector gives each cluster a momentum and an angular momentum. The rigid
// motion that has the same ones is its projection. Sums go in one order on every device.

#include "core/backend.hpp"
#include "glass/elastic/free_motions.hpp"

namespace amorpha::glass {

template <class Backend>
struct MotionKernels {
  static void remove(Backend backend, const FreeMotions::Tables& tables, int dimension,
                     Panels vectors);
};

namespace rigid {

/// Momenta, or velocities.
struct Screw {
  Vector<3> linear, angular;
};

}  // namespace rigid

template <class Backend>
void MotionKernels<Backend>::remove(Backend backend, const FreeMotions::Tables& tables,
                                    int dimension, Panels vectors) {
  using rigid::Screw;
  const Index count = vectors.vectors();
  const Index width = vectors.width;
  const FreeMotions::Member* members = tables.members.data();
  const FreeMotions::Stretch* stretches = tables.stretches.data();
  const FreeMotions::Cluster* clusters = tables.clusters.data();
  Array<Screw, 1> momentum_array(backend.exec, {tables.stretches.size() * count});
  Array<Screw, 1> velocity_array(backend.exec, {tables.clusters.size() * count});
  Screw* momenta = momentum_array.data();
  Screw* velocities = velocity_array.data();
  constexpr Index chunk = 64;

  const auto sum_stretch = [=] AMORPHA_HD(Index item) {
    const FreeMotions::Stretch stretch = stretches[item / count];
    const double* field = vectors.at(item % count / width, 0) + item % width;
    Screw sum{};
    for (Index k = stretch.begin; k < stretch.end; ++k) {
      Vector<3> push{};
      for (int a = 0; a < dimension; ++a) {
        push[a] = members[k].weight * field[(members[k].slot * dimension + a) * width];
      }
      sum = {sum.linear + push, sum.angular + cross(members[k].arm, push)};
    }
    momenta[item] = sum;
  };
  for_each(backend, momentum_array.size(), sum_stretch, chunk);

  for_each(backend, velocity_array.size(), [=] AMORPHA_HD(Index item) {
    const FreeMotions::Cluster& cluster = clusters[item / count];
    Screw sum{};
    for (Index k = cluster.begin; k < cluster.end; ++k) {
      const Screw& part = momenta[k * count + item % count];
      sum = {sum.linear + part.linear, sum.angular + part.angular};
    }
    velocities[item] = {cluster.inverse_mass * sum.linear,
                        times(sum.angular, cluster.inverse_inertia)};
  });

  const auto subtract = [=] AMORPHA_HD(Index item) {
    const FreeMotions::Stretch stretch = stretches[item / count];
    double* field = vectors.at(item % count / width, 0) + item % width;
    const Screw motion = velocities[stretch.cluster * count + item % count];
    for (Index k = stretch.begin; k < stretch.end; ++k) {
      const Vector<3> move = motion.linear + cross(motion.angular, members[k].arm);
      for (int a = 0; a < dimension; ++a) {
        field[(members[k].slot * dimension + a) * width] -= members[k].weight * move[a];
      }
    }
  };
  for_each(backend, momentum_array.size(), subtract, chunk);
}

}  // namespace amorpha::glass
