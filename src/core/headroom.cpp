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

std::size_t default_stack_bytes() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  std::size_t bytes = 0;
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

/// Whether `count` more threads can run at once, with a little memory to spare for each. They are
/// not std::threads, which allocate, so that glibc would reserve a heap for each. Their stacks are
/// ours, as glibc would keep its own mapped, and those are too small for LLVM's OpenMP to reuse.
bool can_start_threads(int count) {
  constexpr std::size_t spare_bytes = std::size_t{1} << 20;
  const auto wanted = static_cast<std::size_t>(count);
  std::vector<pthread_t> started;
  started.reserve(wanted);
  const std::size_t stack_bytes = default_stack_bytes() + spare_bytes / 4;
  const std::size_t bytes = wanted * stack_bytes + spare_bytes;
  void* stacks = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stacks == MAP_FAILED) return false;
  std::latch all_started(1);
  const auto wait = [](void* latch) -> void* {
    static_cast<std::latch*>(latch)->wait();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  for (pthread_t thread{}; started.size() < wanted; started.push_back(thread)) {
    pthread_attr_setstack(&attributes, static_cast<char*>(stacks) + started.size() * stack_bytes,
                          stack_bytes);
    if (pthread_create(&thread, &attributes, wait, &all_started) != 0) break;
  }
  pthread_attr_destroy(&attributes);
  all_started.count_down();
  for (const pthread_t each : started) pthread_join(each, nullptr);
  munmap(stacks, bytes);
  return started.size() == wanted;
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
