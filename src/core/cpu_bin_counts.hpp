#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "core/bin_counts.hpp"
#include "core/cpu_backend.hpp"

namespace amorpha {

/// A chunk borrows a histogram that no other is using, so there are no more of them than threads.
template <class Body>
[[nodiscard]] std::vector<Index> count_by_bin(Cpu backend, Index n, int bins, const Body& body,
                                              Index chunk = detail::cpu_chunk) {
  std::mutex mutex;
  std::list<std::vector<Index>> idle;
  for_each_vector_chunk(backend, n, chunk, [&](Index begin, Index end) {
    std::list<std::vector<Index>> borrowed;
    {
      const std::scoped_lock lock(mutex);
      if (!idle.empty()) borrowed.splice(borrowed.end(), idle, idle.begin());
    }
    if (borrowed.empty()) borrowed.emplace_back(bins);
    const BinCounts counts{.wide = borrowed.front().data()};
    const Body local = body;  // No store can alias a local copy, so it stays in registers.
    for (Index i = begin; i < end; ++i) local(i, counts);
    const std::scoped_lock lock(mutex);
    idle.splice(idle.end(), borrowed);
  });
  std::vector<Index> totals(bins);
  for (const std::vector<Index>& counts : idle) {
    for (int bin = 0; bin < bins; ++bin) totals[bin] += counts[bin];
  }
  return totals;
}

}  // namespace amorpha
