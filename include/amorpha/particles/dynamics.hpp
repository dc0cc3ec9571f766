#pragma once

#include <amorpha/particles/neighbors.hpp>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::particles {

inline constexpr int max_dynamics_types = 32;
inline constexpr Index max_lags = 10'000;
inline constexpr int max_van_hove_bins = 2000;

/// Over what span the cell's deformation is taken off a displacement.
enum class AffineSpan : std::uint8_t {
  lag,    ///< x′ − F x, with the F of the whole lag.
  frame,  ///< The sum of those between successive frames, which has no Taylor dispersion.
  fit,    ///< As `lag`, and along open axes F is the particles' least-squares fit.
};

/// How frames are placed in time.
enum class Spacing : std::uint8_t {
  recorded,  ///< Frames are paired by their difference in step, or else in time.
  even,      ///< They are taken as evenly spaced, whatever they say.
};

/// The bins of the self part of the van Hove function.
struct VanHoveOptions {
  int bins = 200;
  /// 0 gives each lag the narrowest bins, a power of two wide, that hold all its displacements.
  double rmax = 0.0;
};

/// What DynamicsAverage measures, and at which lags. Lengths are in the frames' unit.
struct DynamicsOptions {
  double q = 0.0;        ///< The wavenumber of `fs`. Required, like the next; see suggest_scales.
  double overlap = 0.0;  ///< A particle that has moved by less overlaps with its start.
  std::vector<Index> lags = {};  ///< In units of Dynamics::clock. By default ten to a decade.
  Index origins = 0;             ///< The most for each lag, evenly spread. 0 takes all.
  /// Takes off the mean displacement of each particle's neighbours at the origin.
  std::optional<NeighborOptions> cage = std::nullopt;
  int types = 0;  ///< For curves by type: the number of types, which the frames number from 0.
  std::optional<VanHoveOptions> van_hove = std::nullopt;
  AffineSpan affine = AffineSpan::lag;
  Spacing spacing = Spacing::recorded;
  double timestep = 0.0;   ///< The time of a step. 0 takes the frames' times, if they have any.
  double memory = 0x1p31;  ///< The most bytes of frames to hold. Two frames are always held.
  /// For frames that cannot be given again. If they exceed `memory`, it gets each in turn, and
  /// later passes take what DynamicsAverage::unpack makes of those bytes.
  std::function<void(std::string_view)> spill = {};
};

/// Places a frame in its run.
struct Stamp {
  Index index = 0;
  std::optional<std::int64_t> step = std::nullopt;
  std::optional<double> time = std::nullopt;
  std::string place = {};  ///< For messages. By default "frame" and the index.
};

/// How a run's frames were placed in time.
struct Clock {
  enum class Unit : std::uint8_t { frames, steps, time };

  bool is_even = true;       ///< A lag of 1 is from a frame to the next.
  Index steps = 0;           ///< In a lag of 1, if frames were paired by step.
  double time = 1.0;         ///< Of a lag of 1.
  Unit unit = Unit::frames;  ///< Of that time.
};

/// A value for each lag. With u the displacement, and Q the share of the N particles of one origin
/// that have |u| below DynamicsOptions::overlap:
struct DynamicsCurves {
  std::vector<double> msd;      ///< ⟨u²⟩
  std::vector<double> alpha2;   ///< d/(d + 2) ⟨u⁴⟩/⟨u²⟩² − 1
  std::vector<double> fs;       ///< ⟨sin(q|u|)/(q|u|)⟩, or in 2D ⟨J₀(q|u|)⟩
  std::vector<double> overlap;  ///< ⟨Q⟩
  std::vector<double> chi4;     ///< ⟨N⟩ (⟨Q²⟩ − ⟨Q⟩²)
  /// Where `fs` first falls to 1/e, linear in log time between two lags. NaN if no two enclose it.
  double relaxation_time = 0.0;
};

/// The distribution of |u| at one lag, in bins from 0.
struct VanHove {
  double width = 0.0;
  std::vector<double> probability;  ///< A density in |u|.
};

/// The curves, with a value for each lag. A lag that no two frames are apart is left out.
struct Dynamics {
  std::vector<Index> lag;
  std::vector<double> time;
  std::vector<Index> origins;
  DynamicsCurves all;
  std::vector<DynamicsCurves> partial;  ///< By the type that a particle has at the origin.
  std::vector<VanHove> van_hove;        ///< For each lag, if asked for.
  Clock clock;
};

/// A frame as DynamicsAverage holds it, on the executor's device.
struct TracedFrame;

/// Averages the motion of particles over lags and time origins, in two or three dimensions.
///
/// A displacement u is unwrapped, less the cell's deformation along periodic axes, and less the
/// mean over the particles that both frames have. Positions are unwrapped as the frames record it,
/// or else by the nearest image from frame to frame. Frames need their box flips undone.
///
/// Give it the run's frames in order. If they exceed DynamicsOptions::memory, it asks for some of
/// them again. The result has the same bits for any memory, threads and device.
class DynamicsAverage {
 public:
  /// The frames from `first` up to, but without, `end`, by their place in the first pass.
  struct Pass {
    Index first = 0;
    Index end = 0;
  };

  /// `first` is the first frame's unflipped cell.
  /// @throws InvalidArgument for an option out of its range, or a bad cell.
  DynamicsAverage(const Cell& first, DynamicsOptions options);
  DynamicsAverage(DynamicsAverage&&) noexcept;
  DynamicsAverage& operator=(DynamicsAverage&&) noexcept;
  ~DynamicsAverage();

  /// Prepares a frame for add(). `types` are for DynamicsOptions::types, while the frame's own are
  /// for the cage's rule. Several threads may call it at once, with frames in any order.
  /// @throws InvalidArgument for a position that is not finite, or a duplicate id.
  [[nodiscard]] std::shared_ptr<TracedFrame> trace(const Executor& exec, const Frame& frame,
                                                   Stamp stamp,
                                                   View<const std::int32_t, 1> types = {}) const;

  /// Takes the pass's next frame, whose executor has finished with it.
  /// @throws InvalidArgument if the particles cannot be followed up to this or an earlier frame.
  void add(const Executor& exec, std::shared_ptr<TracedFrame> frame);

  /// Gives the frames that the next pass needs, or nothing once the result is ready.
  /// @throws InvalidArgument as add() does, and if no two frames are a lag apart.
  [[nodiscard]] std::optional<Pass> end_pass(const Executor& exec);

  /// The curves, once end_pass() has given nothing.
  [[nodiscard]] Dynamics result() const;

  /// A frame as bytes, for another process of the same build.
  [[nodiscard]] static std::string pack(const Executor& exec, const TracedFrame& frame);
  /// The inverse of pack(), onto the executor's device.
  [[nodiscard]] static std::shared_ptr<TracedFrame> unpack(const Executor& exec,
                                                           std::string_view bytes);

 private:
  class State;

  std::unique_ptr<State> state_;
};

/// The dynamics of evenly spaced frames, whose own types serve DynamicsOptions::types too.
/// @throws InvalidArgument as DynamicsAverage does.
[[nodiscard]] Dynamics dynamics(const Executor& exec, std::span<const Frame> frames,
                                const DynamicsOptions& options);

/// Values for DynamicsOptions::q and DynamicsOptions::overlap.
struct DynamicsScales {
  double q = 0.0;        ///< The main peak of S(q), to three digits.
  double overlap = 0.0;  ///< 0.3 of the distance at the main peak of g(r), to two digits.
  /// Otherwise, as in a gas, they are 2π/a and 0.3 a for the mean spacing a.
  bool has_structure = true;
};

/// The usual choices, from one frame's packed positions. S(q) is the transform of g(r), so axes may
/// be open. Nothing if the particles show neither a structure nor a spacing.
[[nodiscard]] std::optional<DynamicsScales> suggest_scales(const Executor& exec,
                                                           View<const double, 2> positions,
                                                           const Cell& cell);

}  // namespace amorpha::particles
