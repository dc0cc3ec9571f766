#pragma once

// A frame whose positions are averaged over the frames around it.

#include <amorpha/workflow/reading.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <memory>

#include "workflow/frames/lazy_snapshot.hpp"

namespace amorpha::workflow {

/// What the windows of a job share.
class Averager {
 public:
  Averager(const Reading& reading, const Reporter& reporter)
      : reading_(reading), warn_(reporter.warn) {}

  /// The window's central frame with averaged positions. Its frames are parsed if they are not yet.
  /// Several threads may call it at once.
  [[nodiscard]] io::Snapshot average(const Executor& exec, const Window& window,
                                     const std::vector<std::string>& types,
                                     io::ParseOptions options) const;

 private:
  const Reading& reading_;
  std::function<void(const std::string&)> warn_;
  mutable std::atomic<int> warnings_ = 0;
};

}  // namespace amorpha::workflow
