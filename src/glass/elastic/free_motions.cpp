// Every cluster can translate. It can rotate in the directions across the periods along which it
// joins its own images: a droplet in all, a periodic rod about its axis, and a slab not at all.

#include "glass/elastic/free_motions.hpp"

#include <map>

#include "core/cpu_backend.hpp"
#include "glass/elastic/free_motions_impl.hpp"
#include "particles/lattice.hpp"

namespace amorpha::glass {

extern template struct PieceKernels<Cuda, 2>;
extern template struct PieceKernels<Cuda, 3>;

namespace {

/// Counts independent lattice vectors, up to two. They are in whole cells, so it is exact.
class Periods {
 public:
  void add(const Vector<3>& period) {
    if (count_ == 0 && dot(period, period) > 0.0) {
      first_ = period;
      count_ = 1;
    }
    const double along = dot(period, first_);
    if (along * along < dot(period, period) * dot(first_, first_)) count_ = 2;
  }

  [[nodiscard]] int count() const { return count_; }

 private:
  Vector<3> first_{};
  int count_ = 0;
};

int rotations_in(int directions) { return directions * (directions - 1) / 2; }

/// Visits the pieces of the cluster of `first`, and clears their shapes. The crossings are in whole
/// cells, and sorted by the piece that they start from.
int take_cluster(Pieces& pieces, std::int32_t first, int dimension) {
  std::map<std::int32_t, Vector<3>> images{{first, {}}};
  Periods periods;
  bool is_straight = true;
  for (std::vector<std::int32_t> unvisited{first}; !unvisited.empty();) {
    const std::int32_t piece = unvisited.back();
    unvisited.pop_back();
    is_straight &= std::exchange(pieces.shapes[piece], Pieces::none) == Pieces::straight;
    const Vector<3> here = images.at(piece);
    for (const Crossing& bond :
         std::ranges::equal_range(pieces.crossings, piece, {}, &Crossing::from)) {
      const auto [there, is_new] = images.try_emplace(bond.to, here + bond.shift);
      if (is_new) unvisited.push_back(bond.to);
      periods.add(here + bond.shift - there->second);
    }
  }
  // A rotation about a straight chain moves nothing.
  return dimension + rotations_in(dimension - periods.count()) -
         (is_straight ? rotations_in(dimension - 1) : 0);
}

}  // namespace

Index count_free_motions(const Solid& solid) {
  Pieces pieces = with_kernels<PieceKernels>(
      solid.exec, solid.dimension(),
      [&](auto kernels, auto backend) { return kernels.find(backend, solid); });
  const Matrix<3> normals = particles::head<3>(particles::reciprocal(
      particles::binning_vectors(particles::completed(solid.system.frame.cell))));
  for (Crossing& bond : pieces.crossings) {
    const Vector<3> shift = bond.shift;
    for (int a = 0; a < 3; ++a) bond.shift[a] = std::rint(dot(shift, normals[a]));
  }
  std::ranges::sort(pieces.crossings, {}, &Crossing::from);
  Index motions = 0;
  for (std::int32_t slot = 0; slot < std::ssize(pieces.shapes); ++slot) {
    if (pieces.shapes[slot] != Pieces::none) {
      motions += take_cluster(pieces, slot, solid.dimension());
    }
  }
  return motions;
}

}  // namespace amorpha::glass
