#pragma once

// Block matrices from pairs. A source calls `visit(j, v, along, all)` for each block
// along · v vᵀ + all · 1 that ties a slot to another, and says which row a slot has.

#include <amorpha/sparse/assembly.hpp>

#include "glass/elastic/assembly.hpp"
#include "glass/elastic/first_shell_impl.hpp"
#include "sparse/csr.hpp"

namespace amorpha::glass {

template <class Backend, std::size_t D>
struct AssemblyKernels {
  static sparse::Matrix of_pairs(Backend backend, const Bonds& bonds);
  static sparse::Matrix of_springs(Backend backend, const Springs& springs, double anchor);
};

namespace assembly {

template <std::size_t D>
struct AllPairs {
  BondWalker<D> walker;
  const std::int32_t* rows;

  [[nodiscard]] AMORPHA_HD std::int32_t row(Index slot) const { return rows[slot]; }

  template <class Visit>
  AMORPHA_HD void operator()(Index slot, Visit&& visit) const {
    walker.for_each_pair(slot, [&](int j, const Vector<D>& bond, const PairTerms& pair) {
      // An image of a particle moves with it.
      if (j != slot) visit(j, bond, axial_stiffness(bond, pair), pair.tension);
    });
  }
};

template <std::size_t D>
struct AllSprings {
  SpringWalker<D> walker;

  [[nodiscard]] AMORPHA_HD static std::int32_t row(Index slot) {
    return static_cast<std::int32_t>(slot);
  }

  template <class Visit>
  AMORPHA_HD void operator()(Index slot, Visit&& visit) const {
    walker.for_each(slot, [&](int j, const Vector<D>& w, double tension, double) {
      visit(j, w, 1.0, tension);
    });
  }
};

template <std::size_t D, class Backend, class Source>
std::shared_ptr<const sparse::Pattern> pattern_of(Backend backend, Index n, Source source) {
  Array<Index, 1> starts(backend.exec, {n + 1});
  Index* offsets = starts.data();
  const auto count_row = [=] AMORPHA_HD(Index slot) {
    Index count = 1;
    source(slot, [&](int, const Vector<D>&, double, double) { ++count; });
    offsets[source.row(slot)] = count;
  };
  for_each(backend, n, count_row, slot_chunk);
  Array<std::int32_t, 1> listed(backend.exec, {sparse::scan_lengths(backend, starts)});
  std::int32_t* columns = listed.data();
  const auto list_row = [=] AMORPHA_HD(Index slot) {
    std::int32_t* to = columns + offsets[source.row(slot)];
    *to = source.row(slot);
    source(slot, [&](int j, const Vector<D>&, double, double) { *++to = source.row(j); });
  };
  for_each(backend, n, list_row, slot_chunk);
  // Sorting and merging the columns needs values, and any will do.
  return sparse::from_csr(backend.exec, starts.view(), listed.view(), listed.view(), {n, n})
      .matrix.pattern();
}

template <std::size_t D, class Backend, class Source, class I>
void add_blocks(Backend backend, Source source, double anchor, sparse::Rows<I> pattern,
                Matrix<D>* blocks) {
  const auto fill_row = [=] AMORPHA_HD(Index slot) {
    const Index row = source.row(slot);
    for (Index entry = pattern.begin(row); entry < pattern.end(row); ++entry) blocks[entry] = {};
    Matrix<D> diagonal{};
    source(slot, [&](int j, const Vector<D>& v, double along, double all) {
      add_spring(blocks[pattern.find(row, source.row(j))], v, -along, -all);
      add_spring(diagonal, v, along, all);
    });
    if (pattern.length(row) == 1) add_spring(diagonal, {}, 0.0, anchor);
    blocks[pattern.find(row, row)] = diagonal;
  };
  for_each(backend, pattern.count, fill_row, slot_chunk);
}

template <std::size_t D, class Backend, class Source>
sparse::Matrix assemble(Backend backend, Index n, Source source, double anchor) {
  sparse::Matrix matrix =
      sparse::unfilled<double>(backend.exec, pattern_of<D>(backend, n, source), {D, D});
  auto* blocks = reinterpret_cast<Matrix<D>*>(matrix.values().data());
  if (matrix.has_wide_indices()) {
    add_blocks(backend, source, anchor, sparse::csr_of<double, Index>(matrix).rows, blocks);
  } else {
    add_blocks(backend, source, anchor, sparse::csr_of<double, std::int32_t>(matrix).rows, blocks);
  }
  return matrix;
}

}  // namespace assembly

template <class Backend, std::size_t D>
sparse::Matrix AssemblyKernels<Backend, D>::of_pairs(Backend backend, const Bonds& bonds) {
  const assembly::AllPairs<D> pairs{BondWalker<D>(bonds), bonds.rows.data()};
  return assembly::assemble<D>(backend, bonds.slots(), pairs, 0.0);
}

template <class Backend, std::size_t D>
sparse::Matrix AssemblyKernels<Backend, D>::of_springs(Backend backend, const Springs& springs,
                                                       double anchor) {
  const assembly::AllSprings<D> pairs{SpringWalker<D>(springs)};
  return assembly::assemble<D>(backend, springs.slots(), pairs, anchor);
}

}  // namespace amorpha::glass
