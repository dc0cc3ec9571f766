#pragma once

#include <ucontext.h>

#include <exception>
#include <functional>

namespace amorpha {

/// A function with a stack of its own, which takes turns with its caller on one thread.
class Fiber {
 public:
  Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  /// The function must have ended.
  ~Fiber();

  /// The function starts at the next resume().
  void assign(std::function<void()> work);

  /// Runs the function until it calls suspend() or ends.
  void resume();
  /// Called by the function, to return to the caller of resume(). The C++ runtime tracks exceptions
  /// by thread, so none may be under way.
  void suspend();

  [[nodiscard]] bool has_ended() const { return !work_; }
  /// What the function ended with, if anything.
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }

 private:
  static void enter();

  char* stack_;
  ucontext_t own_{};
  ucontext_t caller_{};
  std::function<void()> work_;
  std::exception_ptr failure_;
};

}  // namespace amorpha
