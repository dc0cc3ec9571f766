#pragma once

// Empty layers of a cell, between planes parallel to its faces. Particles are moved across them, so
// that the work follows the space that the particles take up.

#include "glass/mesh.hpp"

namespace amorpha::glass {

/// A frame's positions and cell, which it borrows until it moves a particle.
class MovedFrame {
 public:
  /// Only the selected particles count as taking up space; empty flags stand for all.
  MovedFrame(const particles::Frame& frame, View<const bool, 1> selected)
      : frame_{.positions = frame.positions, .cell = frame.cell}, selected_(selected) {}

  [[nodiscard]] const particles::Frame& frame() const { return frame_; }

  /// Moves particles by whole periods, so that the faces of the cell lie in the widest empty layer
  /// of each periodic axis. A droplet that they cut is then in one piece.
  void gather(const Executor& exec);

  /// Narrows each empty layer to about `gap`, and the cell with it, which must be periodic. The
  /// pairs up to that distance stay as they are.
  void close_gaps(const Executor& exec, double gap);

 private:
  particles::Frame frame_;
  View<const bool, 1> selected_;
  Array<double, 2> moved_;
};

}  // namespace amorpha::glass
