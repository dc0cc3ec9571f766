#pragma once

#include <amorpha/core/error.hpp>
#include <amorpha/core/executor.hpp>
#include <atomic>
#include <chrono>
#include <future>
#include <utility>

namespace amorpha::workflow {

/// Runs `write(compute(read(exec)), exec)` until a batch's `is_last` is set. With more than one
/// thread, the next batch is read and the previous one written meanwhile, each on a thread of
/// its own; so at most three batches exist.
template <class Read, class Compute, class Write>
void run_pipeline(const Executor& exec, Read read, Compute compute, Write write) {
  if (exec.threads() == 1) {
    for (bool is_last = false; !is_last;) {
      auto batch = read(exec);
      is_last = batch.is_last;
      write(compute(std::move(batch)), exec);
    }
    return;
  }

  // The caller's stop check belongs to this thread; the other two follow a flag.
  std::atomic<bool> stopping = false;
  const Executor follower = exec.with_stop_check([&] { return stopping.load(); });
  const auto finish = [&](auto& future) {
    while (future.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
      if (exec.stop_requested()) throw Interrupted();
    }
    return future.get();
  };
  auto reading = std::async(std::launch::async, read, follower);
  std::future<void> writing;
  try {
    for (bool is_last = false; !is_last;) {
      auto batch = finish(reading);
      is_last = batch.is_last;
      if (!is_last) reading = std::async(std::launch::async, read, follower);
      auto results = compute(std::move(batch));
      if (writing.valid()) finish(writing);
      writing = std::async(std::launch::async, write, std::move(results), follower);
    }
    finish(writing);
  } catch (...) {
    stopping = true;  // The futures wait for their threads as they are destroyed.
    throw;
  }
}

}  // namespace amorpha::workflow
