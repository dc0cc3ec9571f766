// The driver of simulated_gpus.hpp: it only knows each thread's context.

namespace {
thread_local void* current_context = nullptr;
}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
extern "C" int cuCtxGetCurrent(void** context) {
  *context = current_context;
  return 0;
}

extern "C" int cuCtxSetCurrent(void* context) {
  current_context = context;
  return 0;
}
// NOLINTEND(readability-identifier-naming)
