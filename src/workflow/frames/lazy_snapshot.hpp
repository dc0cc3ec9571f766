#pragma once

#include <amorpha/io/trajectory.hpp>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

namespace amorpha::workflow {

class Averager;
class LazySnapshot;
struct Relaxer;

/// Consecutive frames, which neighbouring windows share.
using Window = std::vector<std::shared_ptr<LazySnapshot>>;

/// A frame that is parsed by whoever needs it first, and shared from then on.
class LazySnapshot {
 public:
  explicit LazySnapshot(io::RawFrame raw) : header_(raw.header()), raw_(std::move(raw)) {}
  /// The window's central frame, with averaged positions.
  LazySnapshot(Window window, const Averager& averager);

  /// Its count is that of all types.
  [[nodiscard]] const io::FrameHeader& header() const { return header_; }

  /// With the particles of these types, or all, and ready for any stream. Only the first call's
  /// arguments count.
  const io::Snapshot& parsed(const Executor& exec, const std::vector<std::string>& types,
                             const io::ParseOptions& options, const Relaxer* relaxer = nullptr);

  /// Snapshot::digest once it is parsed, or 0 for a program's frame. It covers a whole window,
  /// and is that of the stored positions.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }

  /// Undoes the parsing of a frame that showed the run to be 2D. No other thread may be using it.
  void forget();

  /// See RawFrame::leaves_plane. No other thread may be using it.
  [[nodiscard]] bool leaves_plane(const Executor& exec) const;

 private:
  io::FrameHeader header_;
  /// No mutex, as the one who parses may be another item of the waiter's batch.
  std::atomic<bool> is_held_ = false;
  std::optional<io::RawFrame> raw_;  ///< This or the next, until it will not be parsed again.
  Window window_;
  const Averager* averager_ = nullptr;
  bool is_parsed_ = false;
  io::Snapshot snapshot_;
  std::uint64_t digest_ = 0;
};

}  // namespace amorpha::workflow
