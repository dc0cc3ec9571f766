#pragma once

#include <algorithm>
#include <amorpha/fft/transform.hpp>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace amorpha::fft {

/// The plan for a key, made by `Plan(key)` unless it is among those used last. A plan that is
/// dropped from the cache lives until its users are done.
template <class Plan, class Key>
[[nodiscard]] std::shared_ptr<Plan> cached_plan(const Key& key) {
  using Entry = std::pair<Key, std::shared_ptr<Plan>>;
  struct Cache {
    std::mutex mutex;
    std::vector<Entry> entries;  ///< The most recent first.
  };
  // Never destroyed: at exit the CUDA driver may be gone, and other threads may still be at work.
  static Cache& cache = *new Cache;
  const std::scoped_lock lock(cache.mutex);
  std::vector<Entry>& entries = cache.entries;
  auto found = std::ranges::find(entries, key, &Entry::first);
  if (found == entries.end()) {
    if (std::ssize(entries) == max_cached_plans) entries.pop_back();
    entries.emplace_back(key, std::make_shared<Plan>(key));
    found = entries.end() - 1;
  }
  std::rotate(entries.begin(), found, found + 1);
  return entries.front().second;
}

}  // namespace amorpha::fft
