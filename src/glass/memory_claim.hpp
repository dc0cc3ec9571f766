#pragma once

// Linux grants more memory than it has, and kills the process that then uses it. So large work asks
// here first.

#include <amorpha/core/executor.hpp>

namespace amorpha::glass {

/// Books memory on the executor's device while it lives. It waits for other threads' claims to end
/// if they are in the way, so frames that do not fit together take turns.
class MemoryClaim {
 public:
  /// @throws Interrupted
  MemoryClaim(const Executor& exec, double bytes);
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;
  ~MemoryClaim();

  /// False if the device has too little even without other claims.
  [[nodiscard]] bool is_granted() const { return is_granted_; }

  /// A GPU's memory, or the host's that is free and within the process's limits, in bytes. It is
  /// infinite for a claim too small to ask.
  [[nodiscard]] double capacity() const { return capacity_; }

 private:
  Device device_;
  double booked_ = 0.0;
  double capacity_;
  bool is_granted_ = true;
};

}  // namespace amorpha::glass
