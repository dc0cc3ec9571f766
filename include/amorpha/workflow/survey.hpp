#pragma once

#include <amorpha/io/trajectory.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace amorpha::workflow {

/// What `amorpha info FILE` reports.
struct TrajectorySurvey {
  Index frames = 0;
  Index fewest_particles = 0;
  Index most_particles = 0;
  io::FrameHeader first;  ///< Its cells have the run's dimension, as have the last one's.
  io::FrameHeader last;
  Index flips = 0;
  std::vector<Index> first_flips;                    ///< The frames after up to ten flips.
  std::vector<std::pair<std::string, Index>> types;  ///< With their counts in the first frame.
  std::optional<double> suggested_cutoff;
};

/// Describes a trajectory. Parses the first frame, and reads only the headers of the others.
/// @throws FormatError as Trajectory::read does.
[[nodiscard]] TrajectorySurvey survey(const Executor& exec, io::Trajectory& trajectory,
                                      const Reporter& reporter = {});

}  // namespace amorpha::workflow
