#pragma once

// OpenMP, FFTW and the dynamic loader end the process if they cannot allocate. These functions ask
// first, while the failure can still be an exception. Another thread may yet take the memory.

#include <cstddef>

namespace amorpha {

/// @throws OutOfMemory unless `bytes` more could be allocated now.
void require_headroom(std::size_t bytes);

/// Has the loader allocate this thread's variables, which it otherwise does at their first use.
/// For the C++ runtime's, that would be the exception that reports a lack of memory.
void allocate_thread_storage();

/// Makes OpenMP's team for the calling thread `threads` strong.
///
/// @throws OutOfMemory if the system has no room for that many.
void start_team(int threads);

}  // namespace amorpha
