#include "core/cpu_backend.hpp"
#include "glass/elastic/bodies.hpp"
#include "glass/elastic/fields.hpp"
#include "glass/elastic/free_motions_impl.hpp"

namespace amorpha::glass {

extern template struct MotionKernels<Cuda>;

namespace {

using Members = std::vector<FreeMotions::Member>;

/// The members of each body. An arm is as yet a position, at which the body is in one piece.
std::vector<Members> members_of(const Solid& solid, const Bodies& bodies,
                                View<const double, 1> masses) {
  const Index n = solid.system.size;
  const std::vector pieces = downloaded(solid.exec, bodies.pieces.data(), n);
  const std::vector positions = downloaded(solid.exec, solid.bonds.positions.data(), solid.lines());
  const std::vector weights = downloaded(solid.exec, root_masses(solid, masses).data(), n);
  std::vector<Members> members(bodies.list.size());
  for (Index slot = 0; slot < n; ++slot) {
    if (pieces[slot] < 0) continue;
    auto [body, place] = bodies.placements.at(pieces[slot]);
    for (int a = 0; a < solid.dimension(); ++a) place[a] += positions[slot * solid.dimension() + a];
    members[body].push_back({slot, weights[slot], place});
  }
  return members;
}

/// Measures the arms from the centre of mass, and gives the mass.
double center_arms(Members& members) {
  double mass = 0.0;
  Vector<3> moment{};
  for (const auto& [slot, weight, arm] : members) {
    mass += weight * weight;
    moment = moment + weight * weight * arm;
  }
  for (FreeMotions::Member& member : members) member.arm = member.arm - 1.0 / mass * moment;
  return mass;
}

/// The pseudoinverse of Σ m (|r|² − r rᵀ), on the body's axes.
Matrix<3> inverse_inertia(const Body& body, const Members& members) {
  Dense inertia(3, 3);
  for (const auto& [slot, weight, arm] : members) {
    const Matrix<3> moves{cross(body.axes[0], arm), cross(body.axes[1], arm),
                          cross(body.axes[2], arm)};
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) inertia(a, b) += weight * weight * dot(moves[a], moves[b]);
    }
  }
  const auto [moments, axes] = eigensystem(inertia);
  Matrix<3> inverse{};
  for (int k = 3 - body.rotations; k < 3; ++k) {
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) inverse[a][b] += axes(k, a) * axes(k, b) / moments[k];
    }
  }
  return inverse;
}

}  // namespace

FreeMotions::FreeMotions(const Solid& solid, View<const double, 1> masses)
    : exec_(solid.exec), dimension_(solid.dimension()) {
  const Bodies bodies = find_bodies(solid);
  for (const Body& body : bodies.list) count_ += dimension_ + body.rotations;
  if (count_ <= dimension_) return;

  constexpr Index longest_stretch = 128;
  Members all;
  std::vector<Stretch> stretches;
  std::vector<Cluster> clusters;
  for (Members& members : members_of(solid, bodies, masses)) {
    const double mass = center_arms(members);
    const Index first = std::ssize(stretches);
    const Index end = std::ssize(all) + std::ssize(members);
    for (Index begin = std::ssize(all); begin < end; begin += longest_stretch) {
      stretches.push_back({begin, std::min(begin + longest_stretch, end), std::ssize(clusters)});
    }
    clusters.push_back({first, std::ssize(stretches), 1.0 / mass,
                        inverse_inertia(bodies.list[clusters.size()], members)});
    all.insert(all.end(), members.begin(), members.end());
  }
  tables_ = {uploaded(exec_, all), uploaded(exec_, stretches), uploaded(exec_, clusters)};
}

void FreeMotions::remove_from(const Panels& vectors) const {
  if (tables_.members.empty()) return;
  dispatch(exec_, [&]<class Backend>(Backend backend) {
    MotionKernels<Backend>::remove(backend, tables_, dimension_, vectors);
  });
}

}  // namespace amorpha::glass
