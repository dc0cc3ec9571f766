#pragma once

// How the command has glibc manage its memory.

#include <amorpha/core/executor.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/resource.h>
#endif

namespace amorpha::app {

/// Every frame needs the same arrays again. By default glibc returns them to the kernel in
/// between, and faulting them back in costs as much as parsing.
inline void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_ARENA_MAX, 1);  // Frames pass between threads; a heap for each would hoard memory.
#endif
}

/// For work that allocates all the time, where threads would queue for one heap. Call it before
/// any thread starts.
inline void give_threads_their_own_heaps() {
#ifdef __GLIBC__
  // Each heap reserves 64 MiB of addresses, which `ulimit -v` counts.
  rlimit addresses{};
  if (getrlimit(RLIMIT_AS, &addresses) != 0 || addresses.rlim_cur != RLIM_INFINITY) return;
  mallopt(M_ARENA_MAX, max_threads);
  mallopt(M_TOP_PAD, 64 << 20);  // Else a thread's heap is unmapped whenever it is empty.
#endif
}

}  // namespace amorpha::app
