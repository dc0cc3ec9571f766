#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "workflow/frames/pairs.hpp"
#include "workflow/runner/frame_output.hpp"

namespace amorpha::workflow {

/// How many frames of this size to process side by side, each with a share of the threads.
[[nodiscard]] int workers_for(const Executor& exec, Index particles);

/// Reads frames on one thread and processes them in several workers, while the caller takes the
/// results in order and writes them. It holds only a few more frames than it has workers. With
/// one thread or no workers it starts no thread, and next() does the work.
class Pipeline {
 public:
  /// Gives nothing at the end.
  using Read = std::function<std::optional<FramePair>(const Executor&)>;
  using Process = std::function<FrameOutput(const Executor&, const FramePair&)>;

  /// `workers` is from 0 to the executor's threads.
  Pipeline(const Executor& exec, int workers, Read read, Process process);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  /// The next frame, or nothing at the end. A failure to read or process a frame is thrown in its
  /// turn, so the same one is reported with any number of threads. Not to be called after either.
  [[nodiscard]] std::optional<FrameOutput> next();

 private:
  using Result = std::optional<FrameOutput>;

  struct Task {
    Task(FramePair&& given, std::promise<Result>&& promised)
        : pair(std::move(given)), result(std::move(promised)) {}

    FramePair pair;
    std::promise<Result> result;
  };

  void start(int workers);
  void start_thread(std::function<void()> work);
  void stop();
  void run_reader(const Executor& exec, int most_ahead);
  void run_worker(const Executor& exec);

  Executor exec_;
  Read read_;
  Process process_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;                         ///< Guards both queues and the failure.
  std::deque<Task> tasks_;                   ///< Read, and waiting for a worker.
  std::deque<std::future<Result>> results_;  ///< Of every frame that is read but not yet taken.
  std::exception_ptr failure_;               ///< Of a thread itself, and not of one frame.
  std::condition_variable has_task_;
  std::condition_variable has_result_;
  std::condition_variable has_room_;
  std::vector<std::thread> threads_;
};

}  // namespace amorpha::workflow
