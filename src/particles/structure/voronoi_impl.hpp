#pragma once

// Every cell is first cut from a small box, in a team's own memory. The few that reach the box or
// have too many vertices are cut again, with ever more room. A team is a warp on the GPU.

#include "particles/for_each_slot.hpp"
#include "particles/structure/voronoi_records.hpp"

namespace amorpha::particles {

/// Counts of cells.
struct CellTally {
  Index rounded = 0;  ///< With an edge so short that it suggests a rounded lattice.
  Index without_room = 0;
  Index hidden = 0;
  Index exposed = 0;

  [[nodiscard]] AMORPHA_HD CellTally merged(const CellTally& other) const {
    return {rounded + other.rounded, without_room + other.without_room, hidden + other.hidden,
            exposed + other.exposed};
  }
};

template <class Backend>
struct VoronoiKernels {
  static CellTally carve(Backend backend, const Search& search, const CellRules& rules,
                         const CellRecords& records);
  /// Moves the pool's faces into the order of the slots. `stored.starts` holds their counts.
  static void gather(Backend backend, const CellRecords& records, StoredBonds& stored);
};

namespace carving {

template <class Backend, std::size_t D>
struct Carver {
  WideSearcher<Backend, D> searcher;
  const double* weights;
  CellRules rules;
  CellRecords records;
  CellFindings* findings;  ///< By slot.

  template <class Team, class Storage>
  AMORPHA_HD void carve(int slot, const Candidates& listed, double extent, Storage& storage,
                        CloseOnes& close) const {
    for (double snap = rules.snap;; snap = lattice_snap) {
      VoronoiCell<Backend, D, Team, Storage> cell(searcher, weights, rules, slot, snap, storage);
      const CellFindings found = cell.carve(listed, extent, close)
                                     ? record_cell(cell, searcher, rules, records)
                                     : needs_room;
      if (Team::rank() == 0) findings[slot] = found | (snap > rules.snap ? has_tiny_edge : 0);
      if (snap > 0.0 || (found & is_degenerate) == 0) return;
    }
  }
};

template <std::size_t D>
void carve_small(Cpu backend, const Carver<Cpu, D>& carver, double extent, bool is_crowded) {
  const auto carve_one = [=](int slot, const Candidates& listed) {
    SmallStorage storage;  // NOLINT(*-member-init)
    CloseOnes close;       // NOLINT(*-member-init)
    carver.template carve<Team<1>>(slot, listed, extent, storage, close);
  };
  for_each_slot(backend, carver.searcher.near, carve_one, !is_crowded);
}

/// Cuts again the cells that need room, with `words` of it.
template <std::size_t D, class Backend>
void carve_large(Backend backend, Carver<Backend, D> carver, Index count, Index words) {
  constexpr bool is_on_gpu = std::is_same_v<Backend, Cuda>;
  constexpr Index most_words = Index{1} << 15;
  constexpr Index scratch_doubles = Index{1} << 27;
  require(words <= most_words, "a Voronoi cell has over ", 32 * most_words, " faces");
  Array<std::int32_t, 1> waiting(backend.exec, {count});
  Array<Index, 1> counters(backend.exec, {2});
  fill(backend, counters, Index{0});
  std::int32_t* slots = waiting.data();
  Index* taken = counters.data();
  const CellFindings* findings = carver.findings;
  for_each(backend, carver.searcher.tree.size, [=] AMORPHA_HD(Index slot) {
    if ((findings[slot] & needs_room) != 0)
      slots[atomic_take(taken, 1)] = static_cast<std::int32_t>(slot);
  });
  const Index each = words * LargeStorage::doubles_per_word;
  const Index teams =
      std::clamp<Index>(is_on_gpu ? scratch_doubles / each : backend.exec.threads(), 1, count);
  Array<double, 1> scratch(backend.exec, {teams * each});
  Array<CloseOnes, 1> all_close(backend.exec, {teams});
  double* memory = scratch.data();
  CloseOnes* close = all_close.data();
  // A CPU thread returns now and then, so that it can be stopped.
  const Index round = is_on_gpu ? count : 1024;
  const auto work = [=] AMORPHA_HD(Index thread) {
    const Index team = thread / WarpTeam::size;
    LargeStorage storage(memory + team * each, words);
    for (Index turn = 0; turn < round; ++turn) {
      const Index k = WarpTeam::value_in(0, WarpTeam::rank() == 0 ? atomic_take(taken + 1, 1) : 0);
      if (k >= count) return;
      carver.template carve<WarpTeam>(slots[k], {}, HUGE_VAL, storage, close[team]);
    }
  };
  do {
    for_each(backend, teams * team_size<Backend>, work, 1);
  } while (!is_on_gpu && taken[1] < count);
}

template <std::size_t D, class Backend>
CellTally carve(Backend backend, const Search& search, const CellRules& rules,
                const CellRecords& records) {
  Array<CellFindings, 1> by_slot(backend.exec, {search.list.size});
  CellFindings* findings = by_slot.data();
  const Carver<Backend, D> carver{WideSearcher<Backend, D>(search), search.weights.data(), rules,
                                  records, findings};
  carve_small(backend, carver, 2.0 * search.list.reach.longest, search.is_crowded);
  const auto tally_one = [=] AMORPHA_HD(Index slot) -> CellTally {
    const auto has = [&](CellFindings finding) { return (findings[slot] & finding) != 0 ? 1 : 0; };
    return {has(has_tiny_edge), has(needs_room), has(is_hidden), has(is_exposed)};
  };
  for (Index words = 8;; words *= 8) {
    const CellTally tally = reduce(backend, by_slot.size(), CellTally{}, tally_one, Merge{});
    if (tally.without_room == 0) return tally;
    carve_large(backend, carver, tally.without_room, words);
  }
}

}  // namespace carving

template <class Backend>
CellTally VoronoiKernels<Backend>::carve(Backend backend, const Search& search,
                                         const CellRules& rules, const CellRecords& records) {
  return search.list.cell.dimension == 2 ? carving::carve<2>(backend, search, rules, records)
                                         : carving::carve<3>(backend, search, rules, records);
}

template <class Backend>
void VoronoiKernels<Backend>::gather(Backend backend, const CellRecords& records,
                                     StoredBonds& stored) {
  const Index n = stored.starts.size() - 1;
  Index* starts = stored.starts.data();
  for_each(backend, 1, [=] AMORPHA_HD(Index) { starts[n] = 0; });
  exclusive_scan(backend, stored.starts.view());
  const Index total = fetch(backend.exec, starts + n);
  stored.neighbors = Array<Neighbor, 1>(backend.exec, {total});
  stored.areas = Array<double, 1>(backend.exec, {total});
  Neighbor* neighbors = stored.neighbors.data();
  double* areas = stored.areas.data();
  const CellRecords pool = records;
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    for (Index k = starts[slot], from = pool.firsts[slot]; k < starts[slot + 1]; ++k, ++from) {
      neighbors[k] = pool.neighbors[from];
      areas[k] = pool.areas[from];
    }
  });
}

}  // namespace amorpha::particles
