#pragma once

// What the cells and the particles say about a box flip between two frames.
//
// The motion carries the earlier stored cell S₀ to M S, where S is the later stored cell and the
// flip M is a matrix of integers; M = I if the box did not flip. A particle's fractional
// coordinates then follow s = s₀ M, up to whole numbers and its own non-affine motion. So the right
// column b of M makes the phases exp(2πi (s_b − Σₐ s₀ₐ Mₐᵦ)) agree, and a wrong one scatters them.
//
// Unwrapped positions say more. Neighbours that lie whole cell vectors apart in them are carried
// apart by those vectors' true images, however the material in between has flowed.

#include <array>
#include <span>

#include "particles/pair_sample.hpp"

namespace amorpha::particles {

/// A change of tilt up to this share of the cell is taken at face value.
inline constexpr double small_tilt_step = 0.25;
/// Without the particles' word, a step beyond this is as likely the opposite one with a flip.
inline constexpr double ambiguous_tilt_step = 0.45;

/// Fewer phases may agree by chance.
inline constexpr std::size_t fewest_tracks = 16;

/// Two stored cells, one after the other.
class CellStep {
 public:
  CellStep(const Cell& from, const Cell& to);

  [[nodiscard]] const Cell& from() const { return from_; }  ///< Completed, like the next.
  [[nodiscard]] const Cell& to() const { return to_; }

  /// The flip that goes with the least change of tilt.
  [[nodiscard]] CellMatrix least_flip() const;
  /// The same, unless the later cell leans too far to have flipped.
  [[nodiscard]] CellMatrix likely_flip() const;
  /// The flip that these unflipped cells imply.
  [[nodiscard]] CellMatrix flip_between(const Cell& from_unflipped, const Cell& to_unflipped) const;

  /// The later cell, unflipped to follow on `from_unflipped` by this flip.
  [[nodiscard]] Cell unflipped_after(const Cell& from_unflipped, const CellMatrix& flip) const;

  /// How far each vector's tilt along each periodic one moved, in periods, if the flip was this.
  [[nodiscard]] CellMatrix tilt_steps(const CellMatrix& flip) const;
  [[nodiscard]] double largest_tilt_step(const CellMatrix& flip) const;
  /// About how much the two lattices differ, in periods.
  [[nodiscard]] double mismatch() const;

 private:
  Cell from_;
  Cell to_;
  CellMatrix ratio_;  ///< S₀ S⁻¹
};

/// Whether a tilt is well past half the cell, as that of a box that flips never is.
[[nodiscard]] bool leans(const Cell& cell);

struct FlipQuestion {
  CellMatrix assumed;
  /// The assumed flip was followed through the frames between the two.
  bool was_followed = false;
  /// The vectors whose tilt the particles can show.
  std::array<bool, max_dimension> may_tilt{true, true, true, true};
};

struct FlipVerdict {
  CellMatrix flip;
  bool is_shown = false;  ///< The particles bear out each of its large steps.
};

/// The flip that the particles show, or else the assumed one.
[[nodiscard]] FlipVerdict judge_flip(std::span<const Track> tracks, const CellStep& step,
                                     const FlipQuestion& question);

/// Over bonds, with r the separation of the two unwrapped positions in one frame and r′ in another.
struct SeparationSums {
  CellMatrix from_from{};  ///< Σ rᵀ r
  CellMatrix from_to{};    ///< Σ rᵀ r′
  CellVector crossings{};  ///< For each cell vector, the bonds whose r holds a multiple of it.
};

/// The flip by which the step carries r to r′, and `assumed` in the rows that too few bonds show.
/// Nothing if no flip fits, as when the records do not continue each other.
[[nodiscard]] std::optional<CellMatrix> flip_of_separations(SeparationSums sums,
                                                            const CellStep& step,
                                                            CellMatrix assumed);

/// The flip that two frames' records of unwrapping show, if they have such.
[[nodiscard]] std::optional<CellMatrix> recorded_flip(const Executor& exec, const Frame& reference,
                                                      const Frame& current,
                                                      const CellMatrix& assumed);

/// How far the particles have moved beside the cell, in periods: the root mean square, or NaN.
[[nodiscard]] double nonaffine_distance(std::span<const Track> tracks, const CellStep& step);

}  // namespace amorpha::particles
