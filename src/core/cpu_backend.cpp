#include "core/cpu_backend.hpp"

#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <numeric>

#include "core/headroom.hpp"

namespace amorpha {
namespace {

std::atomic<bool> is_forked_child = false;
const int team_fork_handler = pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });

/// GNU OpenMP hangs in a forked child, such as a worker of Python's multiprocessing, if any library
/// of the parent has run a team. There is no asking it, so every such child runs on one thread.
bool may_start_team() { return team_fork_handler == 0 && !is_forked_child; }

}  // namespace

void for_each_chunk(Cpu backend, Index n, Index chunk,
                    const std::function<void(Index, Index)>& work) {
  const Index chunks = (n + chunk - 1) / chunk;
  std::atomic<Index> next = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  Index failed_chunk = chunks;

  // Chunks are taken in order, so all those before a failed one are under way and will report.
  const auto take_chunks = [&](bool is_caller) noexcept {
    for (Index taken = next++; taken < chunks; taken = next++) {
      try {
        if (is_caller && backend.exec.stop_requested()) throw Interrupted();
        work(taken * chunk, std::min(n, (taken + 1) * chunk));
      } catch (...) {
        next = chunks;
        const std::scoped_lock lock(failure_mutex);
        if (taken < failed_chunk) {
          failed_chunk = taken;
          failure = std::current_exception();
        }
      }
    }
  };

  // The team is whole or absent: GNU OpenMP ends and restarts threads when its size changes.
  if (chunks > 1 && backend.exec.threads() > 1 && may_start_team()) {
    start_team(backend.exec.threads());
#pragma omp parallel num_threads(backend.exec.threads())
    take_chunks(omp_get_thread_num() == 0);
  } else {
    take_chunks(true);
  }
  if (failure) std::rethrow_exception(failure);
}

void for_each_at_home(Cpu backend, Index n, const std::function<void(Index)>& work) {
  struct alignas(64) Run {
    std::atomic<Index> taken = 0;
  };
  const Index homes = backend.exec.threads();
  std::vector<Run> runs(static_cast<std::size_t>(homes));
  std::atomic<bool> failed = false;
  for_each_chunk(backend, homes, 1, [&](Index, Index) {
    const int thread = omp_get_thread_num();
    try {
      for (Index step = 0; step < homes; ++step) {
        const Index home = (thread + step) % homes;
        const Index begin = n * home / homes;
        const Index end = n * (home + 1) / homes;
        for (Index i = 0; !failed && (i = begin + runs[home].taken++) < end;) {
          if (thread == 0 && backend.exec.stop_requested()) throw Interrupted();
          work(i);
        }
      }
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

template <class T>
void exclusive_scan(Cpu backend, View<T, 1> values) {
  constexpr Index chunk = Index{1} << 16;
  const Index n = values.size();
  T* data = values.data();
  std::vector<T> starts(static_cast<std::size_t>((n + chunk - 1) / chunk));
  for_each_chunk(backend, n, chunk, [&](Index begin, Index end) {
    starts[static_cast<std::size_t>(begin / chunk)] = std::reduce(data + begin, data + end);
  });
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), T{0});
  for_each_chunk(backend, n, chunk, [&](Index begin, Index end) {
    std::exclusive_scan(data + begin, data + end, data + begin,
                        starts[static_cast<std::size_t>(begin / chunk)]);
  });
}

template void exclusive_scan(Cpu, View<std::int32_t, 1>);
template void exclusive_scan(Cpu, View<std::int64_t, 1>);

}  // namespace amorpha
