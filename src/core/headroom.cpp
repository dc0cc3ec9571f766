#include "core/headroom.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <cstdlib>
#include <exception>
#include <latch>
#include <mutex>
#include <vector>

namespace amorpha {
namespace {

/// Whether `count` more threads can run at once, with a little memory to spare for each. They are
/// not std::threads, which allocate, so that glibc would reserve a heap for each.
bool can_start_threads(int count) {
  std::vector<pthread_t> started;
  started.reserve(static_cast<std::size_t>(count));
  const std::size_t spare_bytes = (std::size_t{1} << 20) + (started.capacity() << 16);
  void* spare = mmap(nullptr, spare_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (spare == MAP_FAILED) return false;
  std::latch all_started(1);
  const auto wait = [](void* latch) -> void* {
    static_cast<std::latch*>(latch)->wait();
    return nullptr;
  };
  pthread_t thread{};
  while (std::ssize(started) < count && pthread_create(&thread, nullptr, wait, &all_started) == 0) {
    started.push_back(thread);
  }
  all_started.count_down();
  for (const pthread_t each : started) pthread_join(each, nullptr);
  munmap(spare, spare_bytes);
  return std::ssize(started) == count;
}

}  // namespace

void require_headroom(std::size_t bytes) {
  void* volatile trial = std::malloc(bytes);  // Volatile, or the compiler drops the pair of calls.
  if (trial == nullptr) {
    throw OutOfMemory(concat("out of memory: ", bytes, " more bytes were needed"));
  }
  std::free(trial);
}

void allocate_thread_storage() {
  [[maybe_unused]] thread_local volatile int ours = 0;
  ours = std::uncaught_exceptions();
}

void start_team(int threads) {
  thread_local int team = 1;
  if (threads == team || omp_in_parallel() != 0) return;
  if (const int more = std::min(threads, omp_get_thread_limit()) - team; more > 0) {
    static std::mutex mutex;  // Or two teams would count on the same room.
    const std::scoped_lock lock(mutex);
    if (!can_start_threads(more)) {
      throw OutOfMemory(concat("cannot start ", threads,
                               " threads: out of memory, or past a limit on threads; use fewer"));
    }
#pragma omp parallel num_threads(threads)
    allocate_thread_storage();
  }
  team = threads;
}

}  // namespace amorpha
