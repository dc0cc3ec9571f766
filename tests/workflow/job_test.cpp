#include <amorpha/workflow/job.hpp>
#include <amorpha/workflow/survey.hpp>
#include <fstream>
#include <map>

#include "io/line_reader.hpp"
#include "job_fixture.hpp"

namespace amorpha::workflow {
namespace {

class StrainJob : public JobInFolder {
 protected:
  StrainJob() {
    job.analyses = {{analysis_named("strain")}};
    job.settings = {{"cutoff", "1.5"}};
  }
};
AMORPHA_ON_EACH_DEVICE(StrainJob);

/// The third column of a compressed CSV of expected values, by the first.
std::map<Index, double> d2min_by_id(const fs::path& path) {
  std::map<Index, double> d2min;
  io::LineReader lines(path);
  static_cast<void>(lines.next_line());
  while (const std::optional<std::string_view> line = lines.next_line()) {
    const std::string row(*line);
    d2min[std::stoll(row)] = std::stod(row.substr(row.find(',', row.find(',') + 1) + 1));
  }
  return d2min;
}

TEST_P(StrainJob, WritesTheKnownAnswerAcrossAFlip) {
  const fs::path output = folder / "out.txt";
  job.settings = {{"reference", "2"},   {"frames", "3"},         {"cutoff", "1.451"},
                  {"normalize", "sum"}, {"columns", "id,d2min"}, {"digits", "17"},
                  {"output", output}};
  const JobResult result = run(exec, job);
  EXPECT_EQ(result.description, "1 frame");
  EXPECT_EQ(result.files, std::vector{output});

  const std::map<Index, double> expected = d2min_by_id(data_file("expected/glass2d.flip.csv.gz"));
  std::ifstream written(output);
  std::string header;
  std::getline(written, header);
  EXPECT_EQ(header, "# id d2min");
  Index rows = 0;
  double d2min = 0.0;
  for (Index id = 0; written >> id >> d2min; ++rows) ASSERT_NEAR(d2min, expected.at(id), 1e-9);
  EXPECT_EQ(rows, 2025);
}

TEST_P(StrainJob, ResumesWithOtherThreadsToTheSameBytes) {
  job.settings = {{"lag", "1"},
                  {"cutoff", "1.5,1-2=1.4"},
                  {"report-types", "1"},
                  {"columns", "default,step,position0,F-I,E,R,U,nonaffine"},
                  {"clusters", "0.05"},
                  {"profile", "y"},
                  {"output", folder / "out.dump.gz"},
                  {"summary", folder / "summary.csv.zst"}};
  expect_same_bytes_after_a_stop({1, 2, 3}, 3);
}

TEST_P(StrainJob, GoesOnAfterABadFrameIsMended) {
  const fs::path broken = folder / "broken.dump";
  const std::string good = concat(std::ifstream(job.source.paths[0]).rdbuf());
  std::string text = good;
  text[text.find('\n', text.size() * 5 / 8) + 1] = '?';  // An id in the third frame.
  std::ofstream(broken) << text;
  job.source.paths = {broken};
  job.settings["output"] = folder / "out.csv";
  EXPECT_REFUSED(run(exec.with_threads(3), job), FormatError, "broken.dump:");
  EXPECT_REFUSED(run(exec, job), UsageError, "--resume, or pass --overwrite");
  std::ofstream(broken) << good;
  job.settings["resume"] = "true";
  run(exec, job);
  const auto resumed = take_files();
  std::ofstream(broken) << good;
  run(exec, job);
  EXPECT_TRUE(take_files() == resumed);
}

TEST(Survey, CountsFramesAndFlips) {
  io::Trajectory trajectory({data_file("glass2d.main.dump")});
  const TrajectorySurvey found = survey(Executor::cpu(), trajectory);
  EXPECT_EQ(found.frames, 4);
  EXPECT_EQ(found.first_flips, std::vector<Index>{3});
  EXPECT_EQ(found.last.cell.dimension, 2);
}

}  // namespace
}  // namespace amorpha::workflow
