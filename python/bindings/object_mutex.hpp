#pragma once

#include <unistd.h>

#include <amorpha/core/error.hpp>
#include <atomic>

namespace amorpha::python {

/// Makes the calls on one object take turns. A child that was forked during another thread's call
/// has the object half changed, and nobody to finish that call, so there lock() throws.
class ObjectMutex {
 public:
  /// `name` is the object's in messages, and must last.
  explicit ObjectMutex(const char* name) : name_(name) {}

  void lock() {
    const pid_t process = getpid();
    for (pid_t holder = 0; !holder_.compare_exchange_strong(holder, process); holder = 0) {
      if (holder != process) {
        throw Error(concat("another thread was using this ", name_,
                           " when the process forked; make a new one in the child"));
      }
      holder_.wait(holder);
    }
  }

  void unlock() {
    holder_ = 0;
    holder_.notify_one();
  }

 private:
  const char* name_;
  std::atomic<pid_t> holder_ = 0;  ///< The process of the thread that has the turn; 0 for none.
};

}  // namespace amorpha::python
