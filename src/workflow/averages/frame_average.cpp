#include "workflow/averages/frame_average.hpp"

#include <algorithm>
#include <map>

#include "workflow/frames/checks.hpp"
#include "workflow/side_table.hpp"

namespace amorpha::workflow {
namespace {

std::vector<std::filesystem::path> checked_tables(std::vector<std::filesystem::path> outputs) {
  if (std::ranges::all_of(outputs, &std::filesystem::path::empty)) {
    throw UsageError("there is nothing to write; give -o");
  }
  for (const auto& output : outputs) as_usage([&] { return side_table_format(output); });
  return outputs;
}

/// Between threads and ranks, the sums travel as one file's bytes and the frame's name as
/// another's.
FrameOutput packed_share(const FrameAverage::Share& share, const io::FrameHeader& header) {
  FrameOutput output{.files = {}, .warning = share.left_out};
  const auto* bytes = reinterpret_cast<const char*>(share.sums.data());
  output.files.emplace_back().emplace_back().bytes.assign(
      bytes, bytes + share.sums.size() * sizeof(double));
  output.files.emplace_back().emplace_back().bytes =
      concat("frame ", header.index, header.step ? concat(" (timestep ", *header.step, ")") : "");
  return output;
}

std::vector<double> unpacked_share(const FrameOutput& output) {
  const std::string& bytes = output.files.at(0).at(0).bytes;
  std::vector<double> share(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(share.data()));
  return share;
}

}  // namespace

FrameAverage::FrameAverage(const Executor& exec, const FrameInput& input,
                           std::vector<std::filesystem::path> outputs, int digits, bool overwrite,
                           const Reporter& reporter, const Ranks& ranks)
    : exec_(exec),
      digits_(digits),
      overwrite_(overwrite),
      walk_(exec, input, checked_tables(std::move(outputs)), digits, reporter, ranks) {}

AverageJobResult FrameAverage::run(const std::string& options, const Measure& measure,
                                   const Add& add, const Finish& finish) {
  AverageJobResult result{.files = walk_.named_outputs()};
  std::map<std::string, Index> left_out;
  std::string first_used;
  std::string last_used;
  const auto process = [&](const Executor& lane, const io::Snapshot& frame) {
    return packed_share(measure(lane, frame), frame.header);
  };
  const auto take = [&](const FrameOutput& frame) {
    if (frame.warning.empty()) {
      add(unpacked_share(frame));
      last_used = frame.files.at(1).at(0).bytes;
      if (++result.frames == 1) first_used = last_used;
    } else {
      ++left_out[frame.warning];
    }
  };
  const auto report_and_finish = [&] {
    for (const auto& [cause, count] : left_out) {
      reporter().note(concat("left out ", counted(count, "frame"), " in which ", cause));
    }
    if (result.frames > 0) {
      reporter().note(
          concat("used the input's ", first_used, result.frames > 1 ? " to its " + last_used : ""));
    }
    finish();
  };
  const FrameWalk::Plan plan{.options = {{"job", options}},
                             .outputs = {.saves = false, .overwrite = overwrite_}};
  if (!walk_.run(plan, process, take, report_and_finish)) return {};
  walk_.release();
  return result;
}

void FrameAverage::write(std::size_t output, const io::Table& table) {
  const std::filesystem::path& path = walk_.outputs().at(output);
  if (path.empty()) return;
  const io::WriteOptions options{.format = side_table_format(path),
                                 .compression = io::compression_of(path),
                                 .digits = digits_};
  walk_.append(output, io::format_table(exec_, table, options));
}

std::string plane_name(glass::Plane plane) {
  return std::array{"xy", "xz", "yz"}.at(static_cast<std::size_t>(plane));
}

}  // namespace amorpha::workflow
