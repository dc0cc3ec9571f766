#include <amorpha/io/output_file.hpp>
#include <amorpha/io/table_reader.hpp>
#include <random>

#include "io/mutated.hpp"
#include "io/scratch.hpp"

namespace amorpha::io {
namespace {

using ::testing::ElementsAre;
using ResultTable = testing::InScratchFolder;

/// The frames span many of the line reader's buffers.
TEST_F(ResultTable, GivesAnyFrameInAnyOrder) {
  constexpr Index rows = 20'000;
  std::string text = "frame,id,value\n";
  for (Index frame = 0; frame < 12; frame += 3) {
    for (Index row = 0; row < rows + frame; ++row)
      text += concat(frame, ",", row, ",", frame, ".5\n");
  }
  for (const std::string name : {"run.csv", "run.csv.gz"}) {
    OutputFile file(folder / name);
    file.append(make_chunk(text, file.compression()));
    file.finish(exec);
    file.commit();
    TableReader table(exec, folder / name);
    EXPECT_THAT(table.frames(exec), ElementsAre(0, 3, 6, 9));
    for (const Index frame : {9, 0, 3, 6, 6}) {
      const std::vector<Column> columns = table.read(exec, {"value", "id"}, frame);
      const auto& ids = std::get<0>(columns.at(1).values);
      ASSERT_EQ(ids.size(), rows + frame);
      EXPECT_EQ(ids(ids.size() - 1), static_cast<double>(rows + frame - 1));
      EXPECT_EQ(std::get<0>(columns.at(0).values)(0), static_cast<double>(frame) + 0.5);
    }
    EXPECT_EQ(std::get<0>(table.read(exec, {"id"}).at(0).values).size(), 4 * rows + 18);
    EXPECT_REFUSED(table.read(exec, {"id"}, 4), InvalidArgument, "there is no frame 4");
    EXPECT_REFUSED(table.read(exec, {"x"}), InvalidArgument, "there are frame, id, value");
  }
}

TEST_F(ResultTable, GivesLabelsOnlyWhereAskedAndNeeded) {
  TableReader table(exec, save("type;r (nm)\n1;0,5\n\"Cu; Zr\";1,5\n1;2\n"));
  const std::vector<Column> columns = table.read(exec, {"type", "r"}, std::nullopt, "type");
  const auto& types = std::get<Labels>(columns.at(0).values);
  EXPECT_THAT(types.names, ElementsAre("1", "Cu; Zr"));
  EXPECT_THAT(testing::download(exec, types.codes), ElementsAre(0, 1, 0));
  EXPECT_THAT(
      testing::download(exec, std::get<0>(table.read(exec, {"r"}, std::nullopt, "r").at(0).values)),
      ElementsAre(0.5, 1.5, 2));
  EXPECT_REFUSED(table.read(exec, {"type"}), FormatError,
                 ":3: expected numbers, but type is 'Cu; Zr'");
}

TEST_F(ResultTable, IsReadOrRefusedAfterAnyMutation) {
  const std::string original = "Run 7\nframe,r,note\n0,0.5,\"a, b\"\n0,1.5,\n\n2,2e-3,c\n2,nan,c\n";
  std::mt19937 random(1);
  int read = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const std::filesystem::path path = save(testing::mutated(original, random));
    try {
      TableReader table(exec, path);
      Index rows = 0;
      for (const std::int64_t frame : table.frames(exec)) {
        rows += std::get<0>(table.read(exec, {"r", "note"}, frame, "note").at(0).values).size();
      }
      EXPECT_EQ(std::get<0>(table.read(exec, {"r"}).at(0).values).size(), rows) << trial;
      ++read;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::StartsWith(path.string() + ":")) << trial;
    }
  }
  EXPECT_GT(read, 100);
}

}  // namespace
}  // namespace amorpha::io
