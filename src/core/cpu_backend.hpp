#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "core/backend.hpp"
#include "core/simd.hpp"

namespace amorpha {

/// Calls `work(begin, end)` on consecutive chunks of [0, n), each `chunk` long but the last, on
/// the executor's threads. If chunks throw, the exception of the earliest one is rethrown.
///
/// @throws Interrupted if the executor's stop check fires.
void for_each_chunk(Cpu backend, Index n, Index chunk,
                    const std::function<void(Index, Index)>& work);

/// Calls `work(i)` for each i in [0, n). A thread starts on the same run of items in every call,
/// so it finds their data in its own cache, and then helps the others. If items throw, any one of
/// their exceptions is rethrown.
///
/// @throws Interrupted if the executor's stop check fires.
void for_each_at_home(Cpu backend, Index n, const std::function<void(Index)>& work);

namespace detail {

inline constexpr Index cpu_chunk = 4096;

#if AMORPHA_X86
template <class Work>
[[AMORPHA_AVX2, gnu::flatten]] void run_with_avx2(const Work& work, Index begin, Index end) {
  work(begin, end);
}
#endif

}  // namespace detail

/// As for_each_chunk, with `work` also compiled for AVX2 and FMA.
template <class Work>
void for_each_vector_chunk(Cpu backend, Index n, Index chunk, const Work& work) {
#if AMORPHA_X86
  if (takes_avx2_copy()) {
    for_each_chunk(backend, n, chunk,
                   [&](Index begin, Index end) { detail::run_with_avx2(work, begin, end); });
    return;
  }
#endif
  for_each_chunk(backend, n, chunk, std::cref(work));
}

/// `chunk` items go to a thread at a time: lower it when items are slow.
template <class Body>
void for_each(Cpu backend, Index n, const Body& body, Index chunk = detail::cpu_chunk) {
  for_each_vector_chunk(backend, n, chunk, [&](Index begin, Index end) {
    const Body local = body;  // No store can alias a local copy, so it stays in registers.
    for (Index i = begin; i < end; ++i) local(i);
  });
}

template <class T, class Term, class Combine>
[[nodiscard]] T reduce(Cpu backend, Index n, T identity, const Term& term, const Combine& combine) {
  struct Partial {  // Not a bare T: std::vector<bool> shares words between threads.
    T value;
  };
  constexpr Index chunk = detail::cpu_chunk;
  std::vector<Partial> partials(static_cast<std::size_t>((n + chunk - 1) / chunk), {identity});
  for_each_vector_chunk(backend, n, chunk, [&](Index begin, Index end) {
    T total = identity;
    for (Index i = begin; i < end; ++i) total = combine(total, term(i));
    partials[static_cast<std::size_t>(begin / chunk)].value = total;
  });
  T total = identity;
  for (const Partial& partial : partials) total = combine(total, partial.value);
  return total;
}

}  // namespace amorpha
