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

#include "core/batch.hpp"
#include "workflow/frames/pairs.hpp"
#include "workflow/runner/frame_output.hpp"

namespace amorpha::workflow {

/// Finds frames on one thread and processes them in several workers, a batch at a time, while the
/// caller takes the results in order and writes them. It holds only a few more batches than it has
/// workers. With one thread or no workers it starts no thread, and next() does the work.
class Pipeline {
 public:
  /// Gives nothing at the end.
  using Read = std::function<std::optional<FramePair>(const Executor&)>;
  using Process = std::function<FrameOutput(const Executor&, const FramePair&)>;

  /// `workers` is from 0 to the executor's threads, and `batch` the frames in one. For that and
  /// the last, see batch.hpp.
  Pipeline(const Executor& exec, int workers, Read read, Process process, Index batch = 1,
           bool keeps_host_blocks = false);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  /// The next frame, or nothing at the end. A failure to read or process a frame is thrown in its
  /// turn, so the same one is reported with any number of threads. Not to be called after either.
  [[nodiscard]] std::optional<FrameOutput> next();

 private:
  /// Frames in a row, and what follows them if it is not another batch.
  template <class Frame>
  struct Batch {
    std::deque<Frame> frames;
    std::exception_ptr failure;
    bool is_last = false;
  };

  struct Task {
    Batch<FramePair> pairs;
    std::promise<Batch<FrameOutput>> result;
  };

  [[nodiscard]] Batch<FramePair> read_batch(const Executor& exec) const;
  [[nodiscard]] Batch<FrameOutput> process_batch(Batcher& batcher, Batch<FramePair> pairs) const;
  [[nodiscard]] Batch<FrameOutput> await_batch();

  void start(int workers);
  void start_thread(std::function<void()> work);
  void stop();
  void run_reader(const Executor& exec, int most_ahead);
  void run_worker(const Executor& exec);

  Executor exec_;
  Read read_;
  Process process_;
  Index batch_;
  bool keeps_host_blocks_;
  std::optional<Batcher> own_batcher_;  ///< If there is no worker.
  Batch<FrameOutput> current_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;                                     ///< Guards both queues and the failure.
  std::deque<Task> tasks_;                               ///< Read, and waiting for a worker.
  std::deque<std::future<Batch<FrameOutput>>> results_;  ///< Of all that is read but not yet taken.
  std::exception_ptr failure_;  ///< Of a thread itself, and not of one frame.
  std::condition_variable has_task_;
  std::condition_variable has_result_;
  std::condition_variable has_room_;
  std::vector<std::thread> threads_;
};

}  // namespace amorpha::workflow
