#include <unistd.h>

#include <amorpha/core/version.hpp>
#include <amorpha/workflow/strain_job.hpp>
#include <amorpha/workflow/survey.hpp>
#include <fstream>
#include <map>

#include "io/line_reader.hpp"
#include "support.hpp"

namespace amorpha::workflow {
namespace {

namespace fs = std::filesystem;

fs::path data_file(const char* name) { return fs::path(AMORPHA_TEST_DATA "/strain") / name; }

class Job : public testing::OnEachDevice {
 protected:
  Job() {
    fs::create_directories(folder);
    job.inputs = {data_file("glass2d.main.dump")};
    job.strain.cutoff = 1.5;
  }
  ~Job() override { fs::remove_all(folder); }

  /// The files in the folder, which are then removed.
  [[nodiscard]] std::map<fs::path, std::string> take_files() const {
    std::map<fs::path, std::string> files;
    for (const fs::path& path : fs::directory_iterator(folder)) {
      files[path] = concat(std::ifstream(path).rdbuf());
    }
    for (const auto& [path, bytes] : files) fs::remove(path);
    return files;
  }

  fs::path folder = fs::temp_directory_path() / concat("amorpha-job-", getpid());
  StrainJob job;
};
AMORPHA_ON_EACH_DEVICE(Job);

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

TEST_P(Job, WritesTheKnownAnswerAcrossAFlip) {
  job.reference = Index{2};
  job.frames = FrameSlice::parse("3");
  job.strain = {.cutoff = 1.451, .normalize = particles::Normalize::sum};
  job.columns = {"id", "d2min"};
  job.digits = 17;
  job.output = folder / "out.txt";
  const StrainJobResult result = run_strain(exec, job);
  EXPECT_EQ(result.frames, 1);
  EXPECT_EQ(result.files, std::vector{job.output});

  const std::map<Index, double> expected = d2min_by_id(data_file("expected/glass2d.flip.csv.gz"));
  std::ifstream written(job.output);
  std::string header;
  std::getline(written, header);
  EXPECT_EQ(header, "# id d2min");
  Index rows = 0;
  double d2min = 0.0;
  for (Index id = 0; written >> id >> d2min; ++rows) ASSERT_NEAR(d2min, expected.at(id), 1e-9);
  EXPECT_EQ(rows, 2025);
}

TEST_P(Job, ResumesWithOtherThreadsToTheSameBytes) {
  job.reference = Lag{1};
  job.type_cutoffs = {{"1", "2", 1.4}};
  job.report_types = {"1"};
  job.columns = {"default", "step", "position0", "F-I", "E", "R", "U", "nonaffine"};
  job.cluster_threshold = 0.05;
  job.profile = particles::ProfileOptions{};
  job.output = folder / "out.dump.gz";
  job.summary = folder / "summary.csv.zst";
  EXPECT_EQ(run_strain(exec.with_threads(1), job).frames, 3);
  const auto unbroken = take_files();
  EXPECT_EQ(unbroken.size(), 3U);

  std::vector<Index> reached;
  const Reporter reporter{.progress = [&](const Progress& now) { reached.push_back(now.frames); }};
  const Executor impatient = exec.with_stop_check([&] { return !reached.empty(); });
  EXPECT_THROW(run_strain(impatient.with_threads(2), job, reporter), Interrupted);
  EXPECT_FALSE(fs::exists(job.output));
  job.resume = true;
  EXPECT_EQ(run_strain(exec.with_threads(3), job, reporter).frames, 3);
  EXPECT_EQ(reached, (std::vector<Index>{1, 2, 3}));
  EXPECT_TRUE(take_files() == unbroken);
}

TEST_P(Job, GoesOnAfterABadFrameIsMended) {
  const fs::path broken = folder / "broken.dump";
  const std::string good = concat(std::ifstream(job.inputs[0]).rdbuf());
  std::string text = good;
  text[text.find('\n', text.size() * 5 / 8) + 1] = '?';  // An id in the third frame.
  std::ofstream(broken) << text;
  job.inputs = {broken};
  job.output = folder / "out.csv";
  EXPECT_REFUSED(run_strain(exec.with_threads(3), job), FormatError, "broken.dump:");
  EXPECT_REFUSED(run_strain(exec, job), UsageError, "--resume, or pass --overwrite");
  std::ofstream(broken) << good;
  job.resume = true;
  run_strain(exec, job);
  const auto resumed = take_files();
  std::ofstream(broken) << good;
  run_strain(exec, job);
  EXPECT_TRUE(take_files() == resumed);
}

TEST(Survey, CountsFramesAndFlips) {
  io::Trajectory trajectory({data_file("glass2d.main.dump")});
  const TrajectorySurvey found = survey(Executor::cpu(), trajectory);
  EXPECT_EQ(found.frames, 4);
  EXPECT_EQ(found.first_flips, std::vector<Index>{3});
  EXPECT_EQ(found.last.cell.dimension, 2);
}

TEST(Ranks, ABuildWithoutMpiRefusesToRunUnderALauncher) {
  if (!build_info().mpi.empty()) GTEST_SKIP() << "this build has MPI";
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    setenv(variable, "1", 1);
    EXPECT_EQ(Ranks::from_launcher().size(), 1);
    setenv(variable, "2", 1);
    EXPECT_REFUSED(Ranks::from_launcher(), Error, "this build has no MPI") << variable;
    unsetenv(variable);
  }
}

}  // namespace
}  // namespace amorpha::workflow
