// Every cluster can translate. It can rotate in the directions across the periods along which it
// joins its own images: a droplet in all, a periodic rod about its axis, and a slab not at all.

#include "glass/elastic/bodies.hpp"

#include "core/cpu_backend.hpp"
#include "glass/elastic/pieces_impl.hpp"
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
  [[nodiscard]] const Vector<3>& first() const { return first_; }

 private:
  Vector<3> first_{};
  int count_ = 0;
};

int rotations_in(int directions) { return directions * (directions - 1) / 2; }

/// Visits the pieces of the body of `first`, and clears their shapes. The crossings are in whole
/// cells of the `lattice`, and sorted by the piece that they start from.
void take_body(Pieces& pieces, std::int32_t first, int dimension, const Matrix<3>& lattice,
               Bodies& bodies) {
  std::map<std::int32_t, Vector<3>> images{{first, {}}};
  Periods periods;
  bool is_straight = true;
  for (std::vector<std::int32_t> unvisited{first}; !unvisited.empty();) {
    const std::int32_t piece = unvisited.back();
    unvisited.pop_back();
    is_straight &= std::exchange(pieces.shapes[piece], Pieces::none) == Pieces::straight;
    const Vector<3> here = images.at(piece);
    bodies.placements[piece] = {static_cast<std::int32_t>(bodies.list.size()),
                                times(here, lattice)};
    for (const Crossing& bond :
         std::ranges::equal_range(pieces.crossings, piece, {}, &Crossing::from)) {
      const auto [there, is_new] = images.try_emplace(bond.to, here + bond.shift);
      if (is_new) unvisited.push_back(bond.to);
      periods.add(here + bond.shift - there->second);
    }
  }
  Body& body = bodies.list.emplace_back();
  // A rotation about a straight chain moves nothing.
  body.rotations =
      rotations_in(dimension - periods.count()) - (is_straight ? rotations_in(dimension - 1) : 0);
  if (dimension == 3 && periods.count() == 0) {
    body.axes = identity<3>();
  } else if (body.rotations > 0) {
    const Vector<3> axis = dimension == 2 ? Vector<3>{0, 0, 1} : times(periods.first(), lattice);
    for (std::size_t a = 0; a < 3; ++a) body.axes[a] = axis[a] / dot(axis, axis) * axis;
  }
}

}  // namespace

Bodies find_bodies(const Solid& solid) {
  Pieces pieces = with_kernels<PieceKernels>(
      solid.exec, solid.dimension(),
      [&](auto kernels, auto backend) { return kernels.find(backend, solid); });
  const auto vectors = particles::binning_vectors(particles::completed(solid.system.frame.cell));
  const Matrix<3> normals = particles::head<3>(particles::reciprocal(vectors));
  for (Crossing& bond : pieces.crossings) {
    const Vector<3> shift = bond.shift;
    for (int a = 0; a < 3; ++a) bond.shift[a] = std::rint(dot(shift, normals[a]));
  }
  std::ranges::sort(pieces.crossings, {}, &Crossing::from);
  Bodies bodies;
  for (std::int32_t slot = 0; slot < std::ssize(pieces.shapes); ++slot) {
    if (pieces.shapes[slot] != Pieces::none) {
      take_body(pieces, slot, solid.dimension(), particles::head<3>(vectors), bodies);
    }
  }
  bodies.pieces = std::move(pieces.of_slot);
  return bodies;
}

}  // namespace amorpha::glass
