#pragma once
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <amorpha/core/executor.hpp>
inline void trace_at(const amorpha::Executor& exec, std::size_t level, const char* what) {
  if (!getenv("AMG_TRACE")) return;
  static auto last = std::chrono::steady_clock::now();
  exec.synchronize();
  auto now = std::chrono::steady_clock::now();
  fprintf(stderr, "%s%zu:%s %.2f, ", what[0] == 'd' ? "\n" : "", level, what, std::chrono::duration<double, std::milli>(now - last).count());
  last = std::chrono::steady_clock::now();
}
#define TRACE(what) trace_at(exec_, level_, what)
