#pragma once

#include <amorpha/particles/strain.hpp>
#include <span>

namespace amorpha::particles {

/// The arrays of LocalStrain, each with a first axis for the frames.
struct StrainStack {
  Array<double, 2> d2min;
  Array<double, 4> gradient;
  Array<std::int32_t, 2> neighbors;
  Array<bool, 2> valid;
  Array<double, 3> nonaffine_displacement;
  std::vector<LocalStrain> frames;  ///< All else that each frame has; their arrays are empty.
  std::vector<std::vector<std::string>> doubts;  ///< See describe_doubts.
};

/// local_strain for each of many frames of one size, with the same bits. Small frames share their
/// launches on a GPU, and go side by side on the CPU.
///
/// @throws InvalidArgument as local_strain does, for the first frame that fails and with its
/// number.
[[nodiscard]] StrainStack local_strains(const Executor& exec, const StrainReference& prepared,
                                        std::span<const Frame> frames);

}  // namespace amorpha::particles
