// Which frames a job takes, and in what order they come out of the pipeline.

#include <amorpha/workflow/reading.hpp>
#include <atomic>
#include <future>
#include <vector>

#include "support.hpp"
#include "workflow/frames/selection.hpp"
#include "workflow/runner/pipeline.hpp"

namespace amorpha::workflow {
namespace {

using Indices = std::vector<Index>;

/// The frames that a slice picks from an input of ten.
Indices picked(std::string_view slice, Index lowest = 0) {
  constexpr Index count = 10;
  const Selection selection(FrameSlice::parse(slice), lowest, [] { return count; });
  Indices frames;
  while (const std::optional<Index> frame = selection.frame(std::ssize(frames))) {
    if (*frame >= count) break;
    frames.push_back(*frame);
  }
  return frames;
}

TEST(FrameSlice, PicksWhatPythonDoes) {
  const std::vector<std::pair<std::string_view, Indices>> cases{{"::3", {0, 3, 6, 9}},
                                                                {" 2 : 5 ", {2, 3, 4}},
                                                                {"7:100", {7, 8, 9}},
                                                                {"-3:-1", {7, 8}},
                                                                {"-100:2", {0, 1}},
                                                                {"5:2", {}},
                                                                {":-100", {}},
                                                                {"::-4", {9, 5, 1}},
                                                                {"100:6:-1", {9, 8, 7}},
                                                                {"2:-100:-1", {2, 1, 0}},
                                                                {"-100::-1", {}},
                                                                {"4", {4}},
                                                                {"-1", {9}},
                                                                {"-2", {8}},
                                                                {"-11", {}},
                                                                {"9223372036854775807", {}},
                                                                {"1::9223372036854775807", {1}},
                                                                {"::-9223372036854775808", {9}}};
  for (const auto& [slice, frames] : cases) EXPECT_EQ(picked(slice), frames) << slice;
}

TEST(FrameSlice, LeavesOutTheFramesBeforeALagWithoutShiftingTheRest) {
  EXPECT_EQ(picked("1::3", 2), (Indices{4, 7}));
  EXPECT_EQ(picked("::-3", 3), (Indices{9, 6, 3}));
}

TEST(FrameSlice, DoesNotCountTheInputForASliceFromTheStart) {
  const Selection selection(FrameSlice::parse("3:900:2"), 0, []() -> Index { throw Error("no"); });
  EXPECT_EQ(selection.frame(2), 7);
}

TEST(FrameSlice, RefusesOtherText) {
  for (const char* text : {"", " ", "a", "1-3", "1:2:3:4", "1.5", "99999999999999999999"}) {
    EXPECT_REFUSED(FrameSlice::parse(text), InvalidArgument, "Python slice") << text;
  }
  EXPECT_REFUSED(FrameSlice::parse("::0"), InvalidArgument, "must not be 0");
}

/// Gives `count` pairs that hold only their number, and counts them in `read`.
Pipeline::Read numbers(std::atomic<Index>& read, Index count) {
  return [&read, count](const Executor&) -> std::optional<FramePair> {
    if (read == count) return std::nullopt;
    return FramePair{.number = read++, .reference = {}, .current = {}};
  };
}

FrameOutput named(const FramePair& pair) { return {.index = pair.number}; }

TEST(Pipeline, KeepsTheOrderAndStaysCloseToTheCaller) {
  for (const auto& [threads, workers] : {std::pair{1, 1}, {4, 0}, {4, 1}, {5, 2}, {4, 4}}) {
    std::atomic<Index> read = 0;
    Pipeline pipeline(Executor::cpu(threads), workers, numbers(read, 100),
                      [](const Executor&, const FramePair& pair) { return named(pair); });
    for (Index taken = 1; taken <= 100; ++taken) {
      EXPECT_EQ(pipeline.next().value().index, taken - 1);
      std::this_thread::sleep_for(std::chrono::microseconds(200));  // A slow disk.
      EXPECT_LE(read, taken + 2 * workers);
    }
    EXPECT_FALSE(pipeline.next());
  }
}

TEST(Pipeline, ReportsTheEarliestFailureThoughALaterOneComesFirst) {
  std::atomic<Index> read = 0;
  std::promise<void> later_has_failed;
  const std::future<void> later_failure = later_has_failed.get_future();
  Pipeline pipeline(Executor::cpu(4), 2, numbers(read, 100),
                    [&](const Executor&, const FramePair& pair) {
                      if (pair.number == 1) later_failure.wait();
                      if (pair.number == 2) later_has_failed.set_value();
                      if (pair.number > 0) throw Error(concat("frame ", pair.number));
                      return named(pair);
                    });
  EXPECT_EQ(pipeline.next().value().index, 0);
  EXPECT_REFUSED(pipeline.next(), Error, "frame 1");
}

TEST(Pipeline, StopsInTheMiddleOfAFrame) {
  std::atomic<Index> read = 0;
  std::atomic<bool> has_started = false;
  Pipeline pipeline(Executor::cpu(2).with_stop_check([&] { return has_started.load(); }), 1,
                    numbers(read, 1), [&](const Executor& worker, const FramePair& pair) {
                      has_started = true;
                      while (!worker.stop_requested()) std::this_thread::yield();
                      return named(pair);
                    });
  EXPECT_THROW(static_cast<void>(pipeline.next()), Interrupted);
}

}  // namespace
}  // namespace amorpha::workflow
