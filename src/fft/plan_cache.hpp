#pragma once

#include <algorithm>
#include <amorpha/fft/transform.hpp>
#include <memory>
#include <mutex>
#include <vector>

namespace amorpha::fft {

/// Held while the cache of these plans is searched or changed, and while a plan is made.
template <class Plan>
inline std::mutex plan_cache_mutex;

/// The plan for a key, made by `Plan(key)` unless it is among those used last. It counts as `bytes`
/// toward the cache's size. A plan that is dropped from the cache lives until its users are done.
template <class Plan, class Key>
[[nodiscard]] std::shared_ptr<Plan> cached_plan(const Key& key, Index bytes = 0) {
  struct Entry {
    Key key;
    Index bytes;
    std::shared_ptr<Plan> plan;
  };
  struct Cache {
    std::vector<Entry> entries;  ///< The most recent first.
    Index bytes = 0;
  };
  const std::scoped_lock lock(plan_cache_mutex<Plan>);
  // Never destroyed: at exit the CUDA driver may be gone, and other threads may still be at work.
  static Cache& cache = *new Cache;
  std::vector<Entry>& entries = cache.entries;
  auto found = std::ranges::find(entries, key, &Entry::key);
  if (found == entries.end()) {
    while (std::ssize(entries) == max_cached_plans ||
           (std::ssize(entries) >= least_cached_plans &&
            cache.bytes + bytes > max_cached_plan_bytes)) {
      cache.bytes -= entries.back().bytes;
      entries.pop_back();
    }
    entries.push_back({key, bytes, std::make_shared<Plan>(key)});
    cache.bytes += bytes;
    found = entries.end() - 1;
  }
  std::rotate(entries.begin(), found, found + 1);
  return entries.front().plan;
}

}  // namespace amorpha::fft
