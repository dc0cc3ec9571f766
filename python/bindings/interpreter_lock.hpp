#pragma once

// nanobind's guards would do, but for daemon threads. Before 3.14, Python ends one that takes the
// lock during exit by unwinding its stack, and that aborts the process in a C++ frame.

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <thread>

#include "exit.hpp"

namespace amorpha::python {

/// Calls into Python. A thread that Python ends there sleeps until the exit, as it does from 3.14.
template <class Call>
auto call_or_await_exit(const Call& call) {
  try {
    return call();
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

/// Gives up the interpreter lock for a scope.
class Unlocked {
 public:
  Unlocked() {
    set_at_work(true);
    state_ = PyEval_SaveThread();
  }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    set_at_work(false);
    call_or_await_exit([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

/// Holds the interpreter lock for a scope. The interpreter must still exist.
class Locked {
 public:
  Locked() = default;
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() {
    set_at_work(was_at_work_);
    PyGILState_Release(state_);
  }

 private:
  bool was_at_work_ = set_at_work(false);
  PyGILState_STATE state_ = call_or_await_exit(PyGILState_Ensure);
};

}  // namespace amorpha::python
