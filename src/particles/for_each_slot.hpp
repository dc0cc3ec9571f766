#pragma once

#include "particles/cell_list.hpp"

#ifndef __CUDACC__
#include "core/cpu_backend.hpp"
#if AMORPHA_X86
#include "particles/candidate_lists.hpp"
#endif
#endif

namespace amorpha::particles {

/// Calls `body(slot, candidates)` for each slot of a list, for a search from there. No
/// candidates are listed if `lists_candidates` is false.
template <class Backend, std::size_t D, class Body>
void for_each_slot(Backend backend, const Searcher<Backend, D>& searcher, const Body& body,
                   [[maybe_unused]] bool lists_candidates = true) {
  const Index n = searcher.positions.slots;
#if !defined(__CUDACC__) && AMORPHA_X86
  if constexpr (D == 2 || D == 3) {
    const auto with_lists = [&](Index begin, Index end) {
      const Body local = body;
      CandidateLists lists;
      Group group{};
      for (; begin < end; begin += group_size) {
        for (int lane = 0; lane < group_size; ++lane)
          group.slots[lane] = static_cast<int>(std::min(begin + lane, end - 1));
        lists.search<Avx2Screen>(searcher, group);
        for (int lane = 0; lane < std::min<Index>(group_size, end - begin); ++lane)
          local(group.slots[lane], group.candidates(lane));
      }
    };
    if (simd_level() >= Simd::avx2 && lists_candidates && !searcher.has_stored_bonds())
      return for_each_vector_chunk(backend, n, 4 * search_chunk, with_lists);
  }
#endif
  for_each(
      backend, n, [=] AMORPHA_HD(Index slot) { body(static_cast<int>(slot), Candidates{}); },
      search_chunk);
}

}  // namespace amorpha::particles
