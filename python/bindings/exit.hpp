#pragma once

// A daemon thread may be in a call when the process exits. If CUDA's libraries shut down under it,
// as while cuFFT compiles a plan, the process crashes. So the exit stops such calls first.

namespace amorpha::python {

/// Makes the exit wait, for a few seconds at most, until no thread is at work.
void stop_work_at_exit();

/// Whether the interpreter is gone, and calls should stop.
[[nodiscard]] bool is_exiting() noexcept;

/// Says whether this thread runs our code without the interpreter lock. Returns what it said last.
bool set_at_work(bool is_at_work) noexcept;

}  // namespace amorpha::python
