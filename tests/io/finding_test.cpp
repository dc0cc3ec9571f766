// In a large plain file, frames are found without reading their rows. Each test compares that with
// the same text in a compressed file, whose every line is read in order.

#include <amorpha/io/output_file.hpp>
#include <amorpha/io/trajectory.hpp>
#include <random>

#include "io/mutated.hpp"
#include "io/scratch.hpp"

namespace amorpha::io {
namespace {

namespace fs = std::filesystem;

std::string frame_text(bool is_xyz, int step, Index count, int digits = 6) {
  std::mt19937 random(step);
  std::uniform_real_distribution<double> inside(0.0, 20.0);
  std::string text =
      is_xyz ? concat(count, "\nLattice=\"20 0 0 0 20 0 0 0 20\" step=", step, "\n")
             : concat("ITEM: TIMESTEP\n", step, "\nITEM: NUMBER OF ATOMS\n", count,
                      "\nITEM: BOX BOUNDS pp pp pp\n0 20\n0 20\n0 20\nITEM: ATOMS id x y z\n");
  for (Index row = 0; row < count; ++row) {
    text += is_xyz ? "Cu" : std::to_string(row + 1);
    for (int a = 0; a < 3; ++a) {
      std::array<char, 32> word{};
      std::snprintf(word.data(), word.size(), " %.*g", digits, inside(random));
      text += word.data();
    }
    text += '\n';
  }
  return text;
}

/// The bytes that this process has asked of files.
Index bytes_read() {
  std::string name;
  Index bytes = 0;
  std::ifstream("/proc/self/io") >> name >> bytes;
  return bytes;
}

class Finding : public testing::InScratchFolder, public ::testing::WithParamInterface<bool> {
 protected:
  static constexpr Index rows = 4000;

  static std::vector<std::string> frames(int count) {
    std::vector<std::string> texts(count);
    for (int step = 0; step < count; ++step) texts[step] = frame_text(GetParam(), step, rows);
    return texts;
  }

  /// The steps and sums of positions of these frames, then the warnings and any error.
  static std::vector<std::string> story(const fs::path& path, int threads, Index stride = 1) {
    const Executor exec = Executor::cpu(threads);
    std::vector<std::string> told;
    const auto tell = [&](const std::string& text) { told.push_back(text); };
    try {
      Trajectory trajectory({path}, {.warn = tell});
      for (Index k = 0; const auto raw = trajectory.read(exec, k); k += stride) {
        const Snapshot frame = raw->parse(exec);
        double sum = 0.0;
        for (Index n = 0; n < frame.positions.size(); ++n) sum += frame.positions.data()[n];
        tell(concat(frame.header.step.value_or(-1), ": ", frame.size(), " rows, ", sum));
      }
    } catch (const FormatError& error) {
      tell(error.what());
    }
    return told;
  }

  std::vector<std::string> expect_as_in_order(const std::vector<std::string>& texts,
                                              Index stride = 1) {
    std::string text;
    for (const std::string& one : texts) text += one;
    const std::vector<std::string> found = story(save(text), 3, stride);
    EXPECT_EQ(found, story(save(make_chunk(text, Compression::zstd).bytes), 1, stride));
    return found;
  }
};
INSTANTIATE_TEST_SUITE_P(In, Finding, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "xyz" : "dump"; });

TEST_P(Finding, ReadsLittleOfTheFramesPassedOver) {
  if (bytes_read() == 0) GTEST_SKIP() << "the system does not count the bytes read";
  std::string text;
  for (const std::string& one : frames(60)) text += one;
  Trajectory trajectory({save(text)});
  Index before = bytes_read();
  EXPECT_EQ(trajectory.count(exec), 60);
  EXPECT_LT(bytes_read() - before, std::ssize(text) / 5);
  before = bytes_read();
  for (Index k = 59; k >= 0; --k) ASSERT_EQ(trajectory.read(exec, k)->parse(exec).size(), rows);
  EXPECT_LT(bytes_read() - before, std::ssize(text) * 3 / 2);
}

TEST_P(Finding, FollowsChangesOfSizeAndDigits) {
  std::vector<std::string> texts = frames(20);
  texts[4] = frame_text(GetParam(), 4, rows / 2);
  texts[8] = frame_text(GetParam(), 8, rows, 17);
  texts[12] = frame_text(GetParam(), 12, rows, 1);
  texts[13] = frame_text(GetParam(), 13, 0);
  texts[17] = frame_text(GetParam(), 17, 60'000);
  EXPECT_EQ(expect_as_in_order(texts).size(), 20);
  EXPECT_EQ(expect_as_in_order(texts, 3).size(), 7);
}

TEST_P(Finding, NamesTheLineOfAFaultAfterBlankLines) {
  std::vector<std::string> texts = frames(12);
  texts[5].insert(texts[5].find('\n', 50'000), "\n\n \r");
  texts[9].insert(texts[9].find('\n', 70'000), "oops");
  EXPECT_THAT(expect_as_in_order(texts).back(), ::testing::HasSubstr("oops"));
}

TEST_P(Finding, RefusesAFrameWithARowTooFewOrTooMany) {
  for (const bool has_more : {false, true}) {
    std::vector<std::string> texts = frames(12);
    const std::size_t begin = texts[7].find('\n', 50'000);
    const std::size_t length = texts[7].find('\n', begin + 1) - begin;
    texts[7].replace(begin, has_more ? 0 : length, has_more ? texts[7].substr(begin, length) : "");
    EXPECT_EQ(expect_as_in_order(texts).size(), 8);
  }
}

TEST_P(Finding, DoesNotTakeTwoHalfFramesForOne) {
  std::vector<std::string> texts = frames(16);
  const std::size_t whole = texts[8].size();
  texts[8].resize(texts[8].find('\n', whole / 2) + 1);
  texts[9].resize(texts[9].find('\n', whole - texts[8].size()) + 1);
  EXPECT_EQ(expect_as_in_order(texts, 7).size(), 3);
}

TEST_P(Finding, LeavesOutALastFrameThatIsCutOff) {
  for (const std::size_t lost : {3, 40, 900, 60'000}) {
    std::vector<std::string> texts = frames(12);
    texts.back().resize(texts.back().size() - lost);
    EXPECT_GE(expect_as_in_order(texts).size(), 12) << lost;
  }
}

TEST_P(Finding, GivesTheSameFramesAfterAnyMutation) {
  const std::vector<std::string> original = frames(11);
  std::mt19937 random(1);
  for (int trial = 0; trial < 60 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    std::vector<std::string> texts = original;
    // A header, and the rows on either side of it.
    const std::string seam = texts[6].substr(texts[6].size() - 100) + texts[7].substr(0, 250);
    texts[6].resize(texts[6].size() - 100);
    texts[7].replace(0, 250, testing::mutated(seam, random));
    expect_as_in_order(texts);
  }
}

}  // namespace
}  // namespace amorpha::io
