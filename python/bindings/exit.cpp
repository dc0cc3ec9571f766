#include "exit.hpp"

#include <nanobind/nanobind.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace amorpha::python {
namespace {

/// A call may never end, as when it waits on a pipe, or on a thread that Python has ended.
constexpr std::chrono::seconds longest_wait(5);

std::atomic<int> threads_at_work = 0;
std::atomic<bool> exiting = false;

void stop_work() {
  using Clock = std::chrono::steady_clock;
  exiting = true;
  const Clock::time_point deadline = Clock::now() + longest_wait;
  while (threads_at_work > 0 && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

void stop_work_at_exit() {
  Py_AtExit(stop_work);  // Unlike std::atexit, it runs before the handlers of every library.
  pthread_atfork(nullptr, nullptr, [] { threads_at_work = 0; });  // A child has no other threads.
}

bool is_exiting() noexcept { return exiting; }

bool set_at_work(bool is_at_work) noexcept {
  thread_local bool current = false;
  if (is_at_work != current) threads_at_work += is_at_work ? 1 : -1;
  return std::exchange(current, is_at_work);
}

}  // namespace amorpha::python
