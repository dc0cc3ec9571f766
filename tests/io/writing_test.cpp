#include <amorpha/io/table_writer.hpp>
#include <amorpha/io/trajectory.hpp>
#include <numeric>

#include "io/scratch.hpp"

namespace amorpha::io {
namespace {

namespace fs = std::filesystem;
using testing::bytes_of;
using testing::contents_of;

class Writing : public testing::InScratchFolder {
 protected:
  static void append(OutputFile& file, const std::string& text) {
    file.append(make_chunk(text, file.compression()));
  }
  void close(OutputFile& file) const {
    file.finish(exec);
    file.commit();
  }
  void write(const fs::path& path, const std::string& text) const {
    OutputFile file(path);
    append(file, text);
    close(file);
  }
  [[nodiscard]] Index files() const { return std::distance(fs::directory_iterator(folder), {}); }
};

template <class Values>
View<const typename Values::value_type, 1> view_of(const Values& values) {
  return {values.data(), {std::ssize(values)}};
}

TEST_F(Writing, PrintsEachKindOfColumnForTheSelectedRows) {
  const std::array reals{1.0 / 3, 5.0, -2e-7};
  const std::array<std::int64_t, 3> ids{-1, 2, 9'000'000'000};
  const std::array<std::int32_t, 3> codes{1, 0, 0};
  const std::array flags{true, false, true};
  const std::array<std::string, 2> names{"a \"b\"", "=c"};
  const Table table{.rows = 3,
                    .columns = {{"id", view_of(ids)},
                                {"short", view_of(reals)},
                                {"exact", view_of(reals), true},
                                {"code", view_of(codes)},
                                {"flag", view_of(flags)},
                                {"@a b", LabelsView{view_of(codes), names}}},
                    .selected = view_of(flags)};
  EXPECT_EQ(bytes_of(format_table(exec, table, {.digits = 3})),
            "id,short,exact,code,flag,\"'@a b\"\n"
            "-1,0.333,0.3333333333333333,1,1,\"'=c\"\n"
            "9000000000,-2e-07,-2e-07,0,1,\"a \"\"b\"\"\"\n");
  EXPECT_EQ(bytes_of(format_table(exec, table,
                                  {.format = TableFormat::text, .digits = 1, .is_first = false})),
            "-1 0.3 0.3333333333333333 1 1 =c\n9000000000 -2e-07 -2e-07 0 1 a__b_\n");
  EXPECT_REFUSED(format_table(exec, {.rows = 4, .columns = table.columns}, {}), InvalidArgument,
                 "the column id must have 4 values");
  EXPECT_REFUSED(format_table(exec, table, {.format = TableFormat::lammps_dump}), InvalidArgument,
                 "needs the frame");
}

TEST_F(Writing, GivesTheSameBytesOnAnyNumberOfThreads) {
  std::vector<double> values(5000);
  std::iota(values.begin(), values.end(), 0.5);
  const Table table{.rows = 5000, .columns = {{"x", view_of(values)}}};
  std::string expected = "x\n";
  for (const double value : values) expected += concat(value, "\n");
  EXPECT_EQ(bytes_of(format_table(Executor::cpu(3), table, {})), expected);
  for (const Compression compression : {Compression::gzip, Compression::zstd}) {
    EXPECT_EQ(bytes_of(format_table(Executor::cpu(3), table, {.compression = compression})),
              bytes_of(format_table(exec, table, {.compression = compression})));
  }
}

TEST_F(Writing, ReplacesAnOlderFileOnlyOnCommit) {
  const fs::path path = save("old", "out.csv");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  {
    OutputFile abandoned(path);
    append(abandoned, "half");
    EXPECT_REFUSED(OutputFile(path), FileError, "another process is writing");
    abandoned.finish(exec);
  }
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_EQ(files(), 1);
  write(path, "new");
  EXPECT_EQ(contents_of(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(files(), 1);
}

TEST_F(Writing, GoesThroughLinks) {
  fs::create_symlink("target.csv", folder / "link.csv");
  write(folder / "link.csv", "text");
  EXPECT_TRUE(fs::is_symlink(folder / "link.csv"));
  EXPECT_EQ(contents_of(folder / "target.csv"), "text");
  fs::create_symlink("loop.csv", folder / "loop.csv");
  EXPECT_REFUSED(OutputFile(folder / "loop.csv"), FileError, "the links form a loop");
}

TEST_F(Writing, ResumesToTheSameBytes) {
  for (const std::string extension : {".txt", ".txt.gz", ".txt.zst"}) {
    const fs::path straight = folder / ("straight" + extension);
    const fs::path resumed = folder / ("resumed" + extension);
    OutputFile whole(straight);
    append(whole, "1 2\n");
    append(whole, "3 4\n");
    close(whole);
    OutputMark mark;
    {
      OutputFile stopped(resumed);
      stopped.keep_partial(true);
      append(stopped, "1 2\n");
      mark = stopped.sync();
      append(stopped, "lost\n");
    }
    EXPECT_REFUSED(OutputFile(resumed, {.file_size = 1000}), FileError, "is shorter");
    OutputFile rest(resumed, mark);
    append(rest, "3 4\n");
    close(rest);
    EXPECT_EQ(contents_of(resumed), contents_of(straight));
    EXPECT_THAT(testing::download(exec, Trajectory({resumed}).read(exec, 0)->parse(exec).positions),
                ::testing::ElementsAre(1, 2, 3, 4));
  }
  EXPECT_EQ(files(), 6);
}

}  // namespace
}  // namespace amorpha::io
