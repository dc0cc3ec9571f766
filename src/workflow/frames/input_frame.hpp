#pragma once

#include <amorpha/workflow/strain_job.hpp>
#include <mutex>
#include <optional>

namespace amorpha::workflow {

/// A frame as a job uses it: only the chosen types, with codes for its cutoffs.
struct JobFrame {
  io::Snapshot snapshot;
  Array<std::int32_t, 1> cutoff_codes;  ///< See cutoff_types(); empty without such cutoffs.
  Index rows_in_file = 0;
};

/// A frame that is parsed by whoever needs it first, and shared from then on.
class InputFrame {
 public:
  explicit InputFrame(io::RawFrame raw) : header_(raw.header()), raw_(std::move(raw)) {}

  [[nodiscard]] const io::FrameHeader& header() const { return header_; }

  /// Only the first call's options count.
  const JobFrame& parsed(const Executor& exec, const StrainJob& job,
                         const io::ParseOptions& options);

 private:
  io::FrameHeader header_;
  std::mutex mutex_;
  std::optional<io::RawFrame> raw_;
  JobFrame frame_;
};

/// A frame's arrays on the executor's device; on the CPU they are only borrowed.
class PlacedFrame {
 public:
  PlacedFrame(const Executor& exec, const JobFrame& frame);

  [[nodiscard]] const particles::Frame& view() const { return view_; }

 private:
  particles::Frame view_;
  Array<double, 2> positions_;
  Array<std::int64_t, 1> ids_;
  Array<std::int32_t, 1> types_;
  Array<double, 1> diameters_;
  Array<std::int32_t, 2> images_;
};

}  // namespace amorpha::workflow
