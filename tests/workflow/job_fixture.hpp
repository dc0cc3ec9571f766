#pragma once

#include <unistd.h>

#include <amorpha/workflow/job.hpp>
#include <fstream>

#include "support.hpp"

namespace amorpha::workflow {

namespace fs = std::filesystem;

inline fs::path data_file(const char* name) { return fs::path(AMORPHA_TEST_DATA "/strain") / name; }

/// A job on the four frames of a 2D glass, and an empty folder for its outputs.
class JobInFolder : public testing::OnEachDevice {
 protected:
  JobInFolder() {
    fs::create_directories(folder);
    job.source.paths = {data_file("glass2d.main.dump")};
  }
  ~JobInFolder() override { fs::remove_all(folder); }

  /// The files in the folder, which are then removed.
  [[nodiscard]] std::map<fs::path, std::string> take_files() const {
    std::map<fs::path, std::string> files;
    for (const fs::path& path : fs::directory_iterator(folder)) {
      files[path] = concat(std::ifstream(path).rdbuf());
    }
    for (const auto& [path, bytes] : files) fs::remove(path);
    return files;
  }

  /// Stops the job after its first frame and resumes it, each time with other threads.
  void expect_same_bytes_after_a_stop(const std::vector<Index>& frames_done, std::size_t files) {
    const std::string description = run(exec.with_threads(1), job).description;
    const auto unbroken = take_files();
    EXPECT_EQ(unbroken.size(), files);

    std::vector<Index> reached;
    const Reporter reporter{
        .progress = [&](const Progress& now) { reached.push_back(now.frames); }};
    const Executor impatient = exec.with_stop_check([&] { return !reached.empty(); });
    EXPECT_THROW(run(impatient.with_threads(2), job, reporter), Interrupted);
    EXPECT_FALSE(fs::exists(unbroken.begin()->first));
    job.settings["resume"] = "true";
    EXPECT_EQ(run(exec.with_threads(3), job, reporter).description, description);
    EXPECT_EQ(reached, frames_done);
    EXPECT_TRUE(take_files() == unbroken);
  }

  fs::path folder = fs::temp_directory_path() / concat("amorpha-job-", getpid());
  Job job;
};

}  // namespace amorpha::workflow
