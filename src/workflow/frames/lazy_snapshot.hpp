#pragma once

#include <amorpha/io/trajectory.hpp>
#include <mutex>
#include <optional>

namespace amorpha::workflow {

/// A frame that is parsed by whoever needs it first, and shared from then on.
class LazySnapshot {
 public:
  explicit LazySnapshot(io::RawFrame raw) : header_(raw.header()), raw_(std::move(raw)) {}

  /// Its count is that of all types.
  [[nodiscard]] const io::FrameHeader& header() const { return header_; }

  /// With the particles of these types, or all. Only the first call's arguments count.
  const io::Snapshot& parsed(const Executor& exec, const std::vector<std::string>& types,
                             const io::ParseOptions& options) {
    const std::scoped_lock lock(mutex_);
    if (!raw_) return snapshot_;
    snapshot_ = raw_->parse(exec, options);
    if (!types.empty()) snapshot_.keep(snapshot_.has_type(types).view());
    raw_.reset();
    return snapshot_;
  }

 private:
  io::FrameHeader header_;
  std::mutex mutex_;
  std::optional<io::RawFrame> raw_;
  io::Snapshot snapshot_;
};

}  // namespace amorpha::workflow
