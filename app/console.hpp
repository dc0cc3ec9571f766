#pragma once

#include <amorpha/workflow/ranks.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <chrono>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

namespace amorpha::app {

/// Messages on standard error, and a progress bar if that is a terminal.
class Console {
 public:
  /// Quiet leaves out notes and progress, but not warnings.
  explicit Console(bool quiet);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  void note(std::string_view message);
  void warn(std::string_view message);
  void progress(const workflow::Progress& progress);
  void clear_bar();

  /// Says where a job runs, on the first rank.
  void note_start(const Executor& exec, const workflow::Ranks& ranks);
  /// Says "wrote", `what` if there is any, the files that have a name, and the time.
  void note_end(std::string_view what, const std::vector<std::filesystem::path>& files);

  /// Passes a job's messages to this console.
  [[nodiscard]] workflow::Reporter reporter();

  [[nodiscard]] double elapsed_seconds() const;

 private:
  using Clock = std::chrono::steady_clock;

  void print(const std::string& line);

  bool quiet_;
  bool shows_bar_;
  std::mutex mutex_;
  bool bar_is_drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_drawn_;
  double first_fraction_ = -1.0;  ///< A resumed job does not start from zero.
  double first_seconds_ = 0.0;
};

}  // namespace amorpha::app
