#include "workflow/runner/pipeline.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/cpu_backend.hpp"

namespace amorpha::workflow {

Pipeline::Pipeline(const Executor& exec, int workers, Read read, Process process, Index batch,
                   bool keeps_host_blocks)
    : exec_(exec),
      read_(std::move(read)),
      process_(std::move(process)),
      batch_(batch),
      keeps_host_blocks_(keeps_host_blocks) {
  try {
    if (exec.threads() > 1 && workers > 0) start(workers);
    if (threads_.empty()) own_batcher_.emplace(exec, keeps_host_blocks);
  } catch (...) {
    stop();
    throw;
  }
}

Pipeline::~Pipeline() { stop(); }

void Pipeline::start(int workers) {
  // The caller's stop check belongs to its thread; the others follow a flag.
  const Executor follower = exec_.with_stop_check([this] { return stopping_.load(); });
  exec_.synchronize();  // The workers have streams of their own.
  // One for the reader, and some so that a worker need not wait for a slower one before it.
  const int most_ahead = workers + 1 + workers / 4;
  start_thread([=, this] { run_reader(follower, most_ahead); });
  if (workers == exec_.threads()) {
    // As one OpenMP team, so that they are bound to cores if the user asks for that.
    start_thread([this, workers, alone = follower.with_threads(1)] {
      for_each_chunk(Cpu{Executor::cpu(workers)}, workers, 1, [&](Index worker, Index) {
        run_worker(worker_executor(alone, static_cast<int>(worker)));
      });
    });
    return;
  }
  for (int worker = 0; worker < workers; ++worker) {
    const Executor share = follower.with_threads((exec_.threads() + worker) / workers);
    start_thread([this, share, worker] { run_worker(worker_executor(share, worker)); });
  }
}

void Pipeline::start_thread(std::function<void()> work) {
  threads_.emplace_back([this, work = std::move(work)] {
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      has_result_.notify_one();
    }
  });
}

void Pipeline::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  has_task_.notify_all();
  has_room_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

auto Pipeline::read_batch(const Executor& exec) const -> Batch<FramePair> {
  Batch<FramePair> batch;
  try {
    while (std::ssize(batch.frames) < batch_ && !batch.is_last) {
      std::optional<FramePair> pair = read_(exec);
      batch.is_last = !pair;
      if (pair) batch.frames.push_back(std::move(*pair));
    }
  } catch (const std::exception&) {
    batch.failure = std::current_exception();
  }
  return batch;
}

auto Pipeline::process_batch(Batcher& batcher, Batch<FramePair> pairs) const -> Batch<FrameOutput> {
  std::vector<std::optional<FrameOutput>> outputs(pairs.frames.size());
  Batch<FrameOutput> batch{{}, pairs.failure, pairs.is_last};
  try {
    batcher.run(std::ssize(outputs), [&](const Executor& exec, Index k) {
      outputs[k] = process_(exec, pairs.frames[k]);
    });
  } catch (const std::exception&) {
    batch.failure = std::current_exception();
  }
  for (std::optional<FrameOutput>& output : outputs) {
    if (!output) break;
    batch.frames.push_back(std::move(*output));
  }
  return batch;
}

void Pipeline::run_reader(const Executor& exec, int most_ahead) {
  for (bool has_more = true; has_more;) {
    Task task;
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return stopping_ || std::ssize(results_) < most_ahead; });
    if (stopping_) return;
    results_.push_back(task.result.get_future());
    lock.unlock();
    has_result_.notify_one();

    task.pairs = read_batch(exec);
    has_more = !task.pairs.is_last && !task.pairs.failure;
    lock.lock();
    tasks_.push_back(std::move(task));
    has_task_.notify_one();
  }
}

void Pipeline::run_worker(const Executor& exec) {
  Batcher batcher(exec, keeps_host_blocks_);
  for (;;) {
    std::unique_lock lock(mutex_);
    has_task_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    if (stopping_) return;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task.result.set_value(process_batch(batcher, std::move(task.pairs)));
  }
}

auto Pipeline::await_batch() -> Batch<FrameOutput> {
  std::unique_lock lock(mutex_);
  has_result_.wait(lock, [&] { return failure_ || !results_.empty(); });
  if (results_.empty()) std::rethrow_exception(failure_);
  std::future<Batch<FrameOutput>>& first = results_.front();  // A deque's growth moves no element.
  lock.unlock();
  while (first.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    if (exec_.stop_requested()) throw Interrupted();
    const std::scoped_lock polling(mutex_);
    if (failure_) std::rethrow_exception(failure_);
  }
  Batch<FrameOutput> batch = first.get();
  lock.lock();
  results_.pop_front();
  has_room_.notify_one();
  return batch;
}

std::optional<FrameOutput> Pipeline::next() {
  if (exec_.stop_requested()) throw Interrupted();
  while (current_.frames.empty()) {
    if (current_.failure) std::rethrow_exception(current_.failure);
    if (current_.is_last) return std::nullopt;
    current_ = own_batcher_ ? process_batch(*own_batcher_, read_batch(exec_)) : await_batch();
  }
  FrameOutput frame = std::move(current_.frames.front());
  current_.frames.pop_front();
  return frame;
}

}  // namespace amorpha::workflow
