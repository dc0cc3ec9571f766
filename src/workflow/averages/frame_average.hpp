#pragma once

// What the jobs that average over frames share: their sums, and writing tables.

#include <amorpha/io/table_writer.hpp>

#include "workflow/frames/walk.hpp"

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
               std::vector<std::filesystem::path> outputs, int digits, bool overwrite,
               const Reporter& reporter, const Ranks& ranks);

  /// It is silent on all ranks but the first.
  [[nodiscard]] const Reporter& reporter() const { return walk_.reporter(); }

  [[nodiscard]] const io::FrameHeader& first_header() const { return walk_.first_header(); }

  /// Sets the columns to read, and the dimension. Call it once; the frame lasts until run().
  [[nodiscard]] const io::Snapshot& parse_first(std::vector<std::string> columns) {
    return walk_.parse_first(std::move(columns));
  }

  /// Measures every frame. Then the first rank calls `finish`, which calls write(), and commits
  /// the outputs. `options` sums up what the ranks must agree on.
  AverageJobResult run(const std::string& options, const Measure& measure, const Add& add,
                       const Finish& finish);

  void write(std::size_t output, const io::Table& table);

 private:
  const Executor& exec_;
  int digits_;
  bool overwrite_;
  FrameWalk walk_;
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
