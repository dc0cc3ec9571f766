// Compressed input that is larger than the buffers, read ahead, backwards and as a series.

#include <amorpha/io/output_file.hpp>
#include <amorpha/io/trajectory.hpp>
#include <random>

#include "io/byte_stream.hpp"
#include "io/scratch.hpp"

namespace amorpha::io {
namespace {

class Compressed : public testing::InScratchFolder,
                   public ::testing::WithParamInterface<Compression> {
 protected:
  [[nodiscard]] std::string packed(std::string text) const {
    const auto path = folder / (GetParam() == Compression::gzip ? "member.gz" : "member.zst");
    OutputFile file(path);
    file.append(make_chunk(std::move(text), GetParam()));
    file.finish(exec);
    file.commit();
    return testing::contents_of(path);
  }

  static std::string frame_text(int step) {
    std::mt19937 random(step);
    std::string text = concat("ITEM: TIMESTEP\n", step, "\nITEM: NUMBER OF ATOMS\n3000\n",
                              "ITEM: BOX BOUNDS pp pp pp\n0 9\n0 9\n0 9\nITEM: ATOMS id x y z\n");
    for (int row = 0; row < 3000; ++row)
      text += concat(step + row, " 1.", random(), " 2.", random(), " 3\n");
    return text;
  }
};
INSTANTIATE_TEST_SUITE_P(With, Compressed, ::testing::Values(Compression::gzip, Compression::zstd),
                         [](const auto& test) { return test.index == 0 ? "gzip" : "zstd"; });

/// So many members that some header and some trailer straddle the end of an input buffer.
TEST_P(Compressed, MembersMayEndAnywhere) {
  std::mt19937 random(1);
  std::vector<std::pair<std::string, std::string>> members;
  for (int k = 0; k < 50; ++k) {
    std::string text(1 + random() % 30, '\0');
    std::ranges::generate(text, [&] { return static_cast<char>(random()); });
    members.emplace_back(text, packed(text));
  }
  std::string text;
  std::string file;
  while (file.size() < 6'000'000) {
    const auto& [plain, member] = members[random() % members.size()];
    text += plain;
    file += member;
  }
  ByteStream stream(save(file));
  std::string found(text.size() + 1, '\0');
  found.resize(stream.read(found));
  EXPECT_TRUE(found == text);
  EXPECT_FALSE(stream.was_cut_off());
}

TEST_P(Compressed, FramesComeInAnyOrderWhileThreadsReadAhead) {
  const Executor three = Executor::cpu(3);
  std::string text;
  std::vector<std::filesystem::path> series;
  for (int step = 0; step < 24; ++step) {
    text += frame_text(step);
    series.push_back(save(packed(frame_text(step)), concat("frame", step)));
  }
  for (const auto& files : {std::vector{save(packed(text))}, series}) {
    Trajectory trajectory(files, {.reads_ahead = true});
    for (const Index k : {0, 1, 2, 4, 6, 23, 22, 21, 3, 20, 0, 23}) {
      const Snapshot frame = trajectory.read(three, k)->parse(three);
      EXPECT_EQ(frame.ids(0), k);
      EXPECT_EQ(frame.ids(2999), k + 2999);
    }
    EXPECT_EQ(trajectory.count(three), 24);
  }
}

TEST_P(Compressed, DamageIsReportedWhenItsFrameIsReached) {
  const Executor three = Executor::cpu(3);
  std::string file;
  for (int step = 0; step < 8; ++step) file += packed(frame_text(step));
  file[file.size() - 2] ^= 0x55;
  Trajectory trajectory({save(file)}, {.reads_ahead = true});
  EXPECT_EQ(trajectory.read(three, 1)->parse(three).ids(0), 1);
  EXPECT_REFUSED(trajectory.read(three, 7)->parse(three), FormatError, "damaged");
}

}  // namespace
}  // namespace amorpha::io
