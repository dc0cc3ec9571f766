#pragma once

// What the jobs that average over frames share: reading, dealing out frames, and writing tables.

#include <amorpha/io/table_writer.hpp>
#include <amorpha/workflow/glass_jobs.hpp>

#include "workflow/frame_pairs.hpp"

namespace amorpha::workflow {

class FrameAverage {
 public:
  /// A frame's share of the sums.
  struct Share {
    std::vector<double> sums = {};
    std::string left_out = {};  ///< If there are none, this ends "left out 2 frames in which".
  };

  /// Several threads call it at once.
  using Measure = std::function<Share(const Executor&, const io::Snapshot&)>;
  using Add = std::function<void(std::span<const double>)>;
  using Finish = std::function<void()>;

  /// Outputs without a name are not written.
  FrameAverage(const Executor& exec, const FrameInput& input,
               std::vector<std::filesystem::path> outputs, int digits, const Reporter& reporter,
               const Ranks& ranks);

  /// It is silent on all ranks but the first.
  [[nodiscard]] const Reporter& reporter() const { return reporter_; }

  [[nodiscard]] const io::FrameHeader& first_header() const { return first_->header(); }

  /// Sets the columns to read, and the dimension. Call it once; the frame lasts until run().
  [[nodiscard]] const io::Snapshot& parse_first(std::vector<std::string> columns);

  /// Measures every frame. Then the first rank calls `finish`, which calls write(), and commits
  /// the outputs. `options` sums up what the ranks must agree on.
  AverageJobResult run(const std::string& options, const Measure& measure, const Add& add,
                       const Finish& finish);

  void write(std::size_t output, const io::Table& table);

 private:
  const Executor& exec_;
  const Ranks& ranks_;
  Reporter reporter_;
  std::vector<std::filesystem::path> outputs_;
  StrainJob reading_;  ///< Frames are read as for strain, but their reference is never parsed.
  FramePairs pairs_;
  std::shared_ptr<InputFrame> first_;
  io::ParseOptions parse_;
  std::vector<std::optional<io::OutputFile>> files_;
};

/// Host data where the executor can reach them; on the CPU they are only borrowed.
template <class T, int Rank>
struct OnDevice {
  Array<T, Rank> copy;
  View<const T, Rank> view;

  OnDevice(const Executor& exec, View<const T, Rank> host) : view(host) {
    if (!exec.is_cuda()) return;
    copy = to_device(exec, host);
    view = copy.view();
  }
};

/// One column of a packed array on the host.
template <int Rank>
[[nodiscard]] View<const double, 1> column_of(const Array<double, Rank>& array, Index rows,
                                              Index first, Index step = 1) {
  return {array.data() + first, {rows}, {step * Index{sizeof(double)}}};
}

/// "xy", "xz" or "yz".
[[nodiscard]] std::string plane_name(glass::Plane plane);

}  // namespace amorpha::workflow
