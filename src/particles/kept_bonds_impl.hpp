#pragma once

#include <optional>

#include "particles/for_each_slot.hpp"
#include "particles/kept_bonds.hpp"

namespace amorpha::particles {

template <class Backend>
struct KeptBondKernels {
  /// Nothing if that takes more than `most_entries`. The list has two or three dimensions.
  static std::optional<KeptBonds> list(Backend backend, const CellList& list, Index most_entries);
};

namespace keeping {

template <std::size_t D, class Backend>
std::optional<KeptBonds> list_bonds(Backend backend, const CellList& list, Index most_entries) {
  constexpr int width = bond_group<Backend>;
  const Executor& exec = backend.exec;
  const Index n = list.size;
  const Index groups = (n + width - 1) / width;
  const Searcher<Backend, D> searcher(list);
  KeptBonds bonds{Array<Index, 1>(exec, {groups + 1}),
                  Array<std::int32_t, 1>(exec, {n}),
                  Array<bool, 1>(exec, {n}),
                  {},
                  {}};
  Index* starts = bonds.starts.data();
  std::int32_t* counts = bonds.counts.data();
  bool* wraps = bonds.wraps.data();
  const auto count = [=] AMORPHA_HD(int slot, const Candidates& candidates) {
    int found = 0;
    bool has_codes = true;
    bool is_home = true;
    const auto note = [&](int, const Vector<D>&, const Image<D>& image) {
      ++found;
      has_codes &= image.has_code();
      is_home &= image.is_home();
    };
    searcher.for_each_near(slot, note, candidates);
    counts[slot] = has_codes ? found : -1;
    wraps[slot] = !is_home;
  };
  for_each_slot(backend, searcher, count);
  for_each(backend, groups + 1, [=] AMORPHA_HD(Index group) {
    int longest = 0;
    for (Index slot = group * width; slot < n && slot < (group + 1) * width; ++slot) {
      longest = Greatest{}(longest, counts[slot]);
    }
    starts[group] = Index{longest} * width;
  });
  exclusive_scan(backend, bonds.starts.view());
  const Index entries = fetch(exec, starts + groups);
  if (entries > most_entries) return std::nullopt;

  bonds.others = Array<std::int32_t, 1>(exec, {entries});
  bonds.images = Array<std::uint8_t, 1>(exec, {entries});
  std::int32_t* others = bonds.others.data();
  std::uint8_t* images = bonds.images.data();
  const auto record = [=] AMORPHA_HD(int slot, const Candidates& candidates) {
    // The last slot also fills the places after its own.
    for (int place = slot % width; place < (slot + 1 < n ? slot % width + 1 : width); ++place) {
      Index entry = starts[slot / width] + place;
      const auto add = [&](int other, const Vector<D>&, const Image<D>& image) {
        others[entry] = other;
        images[entry] = image.code();
        entry += width;
      };
      if (counts[slot] > 0) searcher.for_each_near(slot, add, candidates);
      while (entry < starts[slot / width + 1]) add(slot, {}, {});
    }
  };
  for_each_slot(backend, searcher, record);
  return bonds;
}

}  // namespace keeping

template <class Backend>
std::optional<KeptBonds> KeptBondKernels<Backend>::list(Backend backend, const CellList& list,
                                                        Index most_entries) {
  return list.cell.dimension == 2 ? keeping::list_bonds<2>(backend, list, most_entries)
                                  : keeping::list_bonds<3>(backend, list, most_entries);
}

}  // namespace amorpha::particles
