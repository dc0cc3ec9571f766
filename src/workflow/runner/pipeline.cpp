#include "workflow/runner/pipeline.hpp"

#include <omp.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/cpu_backend.hpp"

namespace amorpha::workflow {

int workers_for(const Executor& exec, Index particles) {
  // With a smaller share of a frame, threads mostly wait for each other and for its serial steps.
  constexpr Index particles_per_thread = 16384;
  // A second worker parses while the GPU works for the first, but needs as much of its memory.
  constexpr Index most_in_two_gpu_workers = 20'000'000;
  const Index threads = exec.threads();
  Index workers = (particles_per_thread * threads - 1) / std::max<Index>(particles, 1) + 1;
  if (exec.is_cuda() && particles <= most_in_two_gpu_workers) workers = std::max<Index>(workers, 2);
  // OMP_PROC_BIND would put the teams of all workers on the same cores.
  if (omp_get_proc_bind() != omp_proc_bind_false && workers < threads) return 1;
  return static_cast<int>(std::min(workers, threads));
}

Pipeline::Pipeline(const Executor& exec, int workers, Read read, Process process)
    : exec_(exec), read_(std::move(read)), process_(std::move(process)) {
  try {
    if (exec.threads() > 1 && workers > 0) start(workers);
  } catch (...) {
    stop();
    throw;
  }
}

Pipeline::~Pipeline() { stop(); }

void Pipeline::start(int workers) {
  // The caller's stop check belongs to its thread; the others follow a flag.
  const Executor follower = exec_.with_stop_check([this] { return stopping_.load(); });
  // One for the reader, and some so that a worker need not wait for a slower one before it.
  const int most_ahead = workers + 1 + workers / 4;
  start_thread([=, this] { run_reader(follower, most_ahead); });
  if (workers == exec_.threads()) {
    // As one OpenMP team, so that they are bound to cores if the user asks for that.
    start_thread([this, workers, alone = follower.with_threads(1)] {
      for_each_chunk(Cpu{Executor::cpu(workers)}, workers, 1,
                     [&](Index, Index) { run_worker(alone); });
    });
    return;
  }
  for (int worker = 0; worker < workers; ++worker) {
    const Executor share = follower.with_threads((exec_.threads() + worker) / workers);
    start_thread([this, share] { run_worker(share); });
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

void Pipeline::run_reader(const Executor& exec, int most_ahead) {
  for (;;) {
    std::promise<Result> result;
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return stopping_ || std::ssize(results_) < most_ahead; });
    if (stopping_) return;
    results_.push_back(result.get_future());
    lock.unlock();
    has_result_.notify_one();

    try {
      std::optional<FramePair> pair = read_(exec);
      if (!pair) return result.set_value(std::nullopt);
      lock.lock();
      tasks_.emplace_back(std::move(*pair), std::move(result));
    } catch (...) {
      return result.set_exception(std::current_exception());
    }
    has_task_.notify_one();
  }
}

void Pipeline::run_worker(const Executor& exec) {
  for (;;) {
    std::unique_lock lock(mutex_);
    has_task_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    if (stopping_) return;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    try {
      task.result.set_value(process_(exec, task.pair));
    } catch (...) {
      task.result.set_exception(std::current_exception());
    }
  }
}

std::optional<FrameOutput> Pipeline::next() {
  if (exec_.stop_requested()) throw Interrupted();
  if (threads_.empty()) {
    const std::optional<FramePair> pair = read_(exec_);
    return pair ? Result(process_(exec_, *pair)) : std::nullopt;
  }
  std::unique_lock lock(mutex_);
  has_result_.wait(lock, [&] { return failure_ || !results_.empty(); });
  if (results_.empty()) std::rethrow_exception(failure_);
  std::future<Result>& first = results_.front();  // A deque's growth moves no element.
  lock.unlock();
  while (first.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    if (exec_.stop_requested()) throw Interrupted();
    const std::scoped_lock polling(mutex_);
    if (failure_) std::rethrow_exception(failure_);
  }
  Result result = first.get();
  lock.lock();
  results_.pop_front();
  has_room_.notify_one();
  return result;
}

}  // namespace amorpha::workflow
