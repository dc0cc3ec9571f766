#pragma once

#include <amorpha/io/trajectory.hpp>
#include <atomic>
#include <optional>

namespace amorpha::workflow {

/// A frame that is parsed by whoever needs it first, and shared from then on.
class LazySnapshot {
 public:
  explicit LazySnapshot(io::RawFrame raw) : header_(raw.header()), raw_(std::move(raw)) {}

  /// Its count is that of all types.
  [[nodiscard]] const io::FrameHeader& header() const { return header_; }

  /// With the particles of these types, or all, and ready for any stream. Only the first call's
  /// arguments count.
  const io::Snapshot& parsed(const Executor& exec, const std::vector<std::string>& types,
                             const io::ParseOptions& options);

 private:
  io::FrameHeader header_;
  /// No mutex, as the one who parses may be another item of the waiter's batch.
  std::atomic<bool> is_held_ = false;
  std::optional<io::RawFrame> raw_;
  io::Snapshot snapshot_;
};

}  // namespace amorpha::workflow
