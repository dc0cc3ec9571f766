#pragma once

#include <amorpha/particles/strain.hpp>
#include <span>
#include <string>
#include <vector>

namespace amorpha::particles {

/// The most frames in a window.
inline constexpr Index max_window = 10'000;

/// The place of the frame that a window of `size` frames is centred on. An even window has one
/// frame more after it than before.
[[nodiscard]] constexpr Index window_center(Index size) { return (size - 1) / 2; }

/// How particles are followed through a window; see StrainOptions.
struct AverageOptions {
  Images images = Images::recorded;
  Match match = Match::automatic;
};

/// The mean positions over a window, and the doubts about them.
struct AveragedPositions {
  /// (n, dim), in the rows of the central frame and beside its positions, so that its cell and its
  /// images still hold.
  Array<double, 2> positions;
  Index incomplete = 0;      ///< Particles that some frames of the window lack.
  Index near_half_cell = 0;  ///< Steps of nearly half the cell, whose nearest image may be wrong.
  /// The frames' records of unwrapping do not continue each other, so nearest images were taken.
  bool images_disagree = false;
};

/// Averages each particle's position over consecutive frames, which takes out thermal vibration.
///
/// Every frame is carried into the central one's cell by the affine map between their unflipped
/// cells, so only the non-affine motion is averaged. The box along an open axis is ignored. Where
/// no unwrapping is recorded, a particle is followed from frame to frame by its nearest image. One
/// that some frames lack is averaged over the others, and follows the particles' common drift and,
/// along open axes, their common strain. Takes O(n) time for each frame, and gives the same bits on
/// every device.
///
/// @throws InvalidArgument for frames that differ in dimension or periodicity; for frames without
///         ids that differ in size or whose rows were reordered; and if over a hundredth of the
///         particles make an unrecorded step of nearly half the cell.
[[nodiscard]] AveragedPositions average_positions(const Executor& exec,
                                                  std::span<const Frame> window,
                                                  const AverageOptions& options = {});

/// What a user should be told of a result, each as a clause about the window. Empty if all is well.
[[nodiscard]] std::vector<std::string> describe_doubts(const AveragedPositions& average);

}  // namespace amorpha::particles
