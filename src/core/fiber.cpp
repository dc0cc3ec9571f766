#include "core/fiber.hpp"

#include <sys/mman.h>

#include <amorpha/core/error.hpp>
#include <utility>

namespace amorpha {
namespace {

/// Only the pages that are touched take memory. The CUDA driver may compile code on this stack.
constexpr std::size_t fiber_stack_bytes = std::size_t{4} << 20;
constexpr std::size_t guard_bytes = std::size_t{1} << 16;

thread_local Fiber* resumed_fiber = nullptr;

}  // namespace

Fiber::Fiber() {
  void* stack = mmap(nullptr, fiber_stack_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw OutOfMemory("out of memory: there is no room for another stack");
  madvise(stack, fiber_stack_bytes, MADV_NOHUGEPAGE);
  mprotect(stack, guard_bytes, PROT_NONE);
  stack_ = static_cast<char*>(stack);
}

Fiber::~Fiber() { munmap(stack_, fiber_stack_bytes); }

void Fiber::assign(std::function<void()> work) {
  work_ = std::move(work);
  failure_ = nullptr;
  getcontext(&own_);
  own_.uc_stack.ss_sp = stack_ + guard_bytes;
  own_.uc_stack.ss_size = fiber_stack_bytes - guard_bytes;
  own_.uc_link = &caller_;
  makecontext(&own_, enter, 0);
}

void Fiber::enter() {
  Fiber& fiber = *resumed_fiber;
  try {
    fiber.work_();
  } catch (...) {
    fiber.failure_ = std::current_exception();
  }
  fiber.work_ = nullptr;
}

void Fiber::resume() {
  resumed_fiber = this;
  swapcontext(&caller_, &own_);
}

void Fiber::suspend() { swapcontext(&own_, &caller_); }

}  // namespace amorpha
