#pragma once

#include <amorpha/io/trajectory.hpp>
#include <amorpha/particles/strain.hpp>
#include <amorpha/workflow/options.hpp>
#include <optional>
#include <string_view>

namespace amorpha::workflow {

/// Picks frames as a Python slice does. Negative bounds count from the end.
struct FrameSlice {
  std::optional<Index> start = std::nullopt;
  std::optional<Index> stop = std::nullopt;
  Index step = 1;

  /// Reads "A:B:STEP", where any part may be left out, or one index.
  /// @throws InvalidArgument
  [[nodiscard]] static FrameSlice parse(std::string_view text);
};

/// The options that choose a job's frames and particles. docs/strain.md describes them.
struct Reading {
  FrameSlice frames;
  std::vector<std::string> types;  ///< Empty for all.
  int dimension = 0;               ///< 0 takes it from the first frame read.
  std::optional<std::array<bool, 3>> periodic;
  io::Box box;  ///< Without lengths if none is given.
  io::Supplement supplement;
  bool follows = false;
  std::optional<double> idle_seconds;  ///< After which a followed input counts as finished.
  bool needs_cell = true;  ///< If not, a file without one needs neither a box nor open axes.

  Index average = 1;  ///< The frames that each one's positions are averaged over; see events.md.
  particles::Match match = particles::Match::automatic;  ///< Within a window, like the next.
  particles::Images images = particles::Images::recorded;
  /// Takes the place of `flips` where only the windows need the flips followed.
  std::optional<io::FlipEvidence> window_flips = io::FlipEvidence::automatic;
  /// An analysis that compares no pairs needs `flips` all the same.
  bool follows_flips = false;
  bool measures_cell_strain = false;  ///< See Declaration.

  bool compares = false;  ///< Each frame comes with a reference, which the rest describes.
  Index lag = 0;          ///< If it is 0, the reference is the file, or else the frame.
  std::filesystem::path reference_file;
  Index reference_frame = 0;
  double reference_shear = 0.0;
  /// Nothing takes the cells as stored.
  std::optional<io::FlipEvidence> flips = io::FlipEvidence::automatic;

  /// Whether an analysis itself follows particles from frame to frame.
  [[nodiscard]] bool tracks_particles() const { return compares || follows_flips; }
  /// How the frames' flips are followed, if they are.
  [[nodiscard]] std::optional<io::FlipEvidence> followed_flips() const {
    return average > 1 && !tracks_particles() ? window_flips : flips;
  }
};

/// Declares --rename, --scale, --atom-style, --topology and --cells.
void declare_supplement(Options& options, io::Supplement& supplement);

}  // namespace amorpha::workflow
