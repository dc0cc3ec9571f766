#pragma once

#include <amorpha/workflow/analysis.hpp>
#include <string_view>

namespace amorpha::workflow {

/// An analysis across time. What compute() leaves in Results::kept comes back to it in the frames'
/// order, on the first rank and on one thread, and it may then ask for frames again. Box flips are
/// followed for it.
///
/// Its state is not saved: a job that resumes computes it again for the frames that are done. An
/// InvalidArgument from take() or end_pass() becomes a FormatError, and names its own frame.
class OrderedAnalysis : public Analysis {
 public:
  /// Comes before start(). A pipe or an iterator gives its frames only once.
  virtual void expect_passes(bool /*can_repeat*/) {}

  /// Receives what compute() kept of the next frame.
  virtual void take(const Executor& exec, std::any kept) = 0;

  /// Gives the frames to compute and take once more, numbered from 0 as they first came, or nothing
  /// when it is ready for finish().
  [[nodiscard]] virtual std::optional<io::FrameRange> end_pass(const Executor& /*exec*/) {
    return std::nullopt;
  }

  /// These two carry what is kept from another rank to the first.
  [[nodiscard]] virtual std::string pack(const Executor& exec, const std::any& kept) const = 0;
  [[nodiscard]] virtual std::any unpack(const Executor& exec, std::string_view bytes) const = 0;
};

}  // namespace amorpha::workflow
