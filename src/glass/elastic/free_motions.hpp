#pragma once

#include "glass/elastic/solid.hpp"

namespace amorpha::glass {

/// The independent rigid motions of the backbone's connected clusters, each of which is a zero
/// mode. With masses, a particle's displacement has the weight √m.
class FreeMotions {
 public:
  struct Member {
    Index slot;
    double weight;
    Vector<3> arm;  ///< From the centre of mass.
  };
  /// Consecutive members of one cluster, which one thread sums.
  struct Stretch {
    Index begin, end, cluster;
  };
  struct Cluster {
    Index begin, end;  ///< Of its stretches.
    double inverse_mass;
    Matrix<3> inverse_inertia;  ///< Zero but for the rotations that are free.
  };
  struct Tables {
    Array<Member, 1> members;
    Array<Stretch, 1> stretches;
    Array<Cluster, 1> clusters;
  };

  explicit FreeMotions(const Solid& solid, View<const double, 1> masses = {});

  [[nodiscard]] Index count() const { return count_; }

  /// Projects the motions out of each vector. If the translations of the whole are all that there
  /// is, it does nothing: the solvers have a cheaper way for those.
  void remove_from(const Panels& vectors) const;

 private:
  const Executor& exec_;
  int dimension_;
  Index count_ = 0;
  Tables tables_;
};

}  // namespace amorpha::glass
