// CountBonds with AVX2. The shared kernel spends most of its time on mispredicted branches. Here
// candidates are screened into a list, which goes through short loops without any. Each bond takes
// the same arithmetic, so the counts are the same.

#include <utility>

#include "core/cpu_bin_counts.hpp"
#include "particles/rdf_impl.hpp"

#if AMORPHA_X86
#include "particles/screen_simd.hpp"
#endif

namespace amorpha::particles {

#if AMORPHA_X86
namespace {

template <std::size_t D>
struct ListedBondCounter {
  static constexpr int list_length = 512;

  Searcher<Cpu, D> searcher;
  CountBonds kernel;

  void operator()(Index index, const BinCounts& counts) const {
    const auto slot = static_cast<int>(index);
    const int limit = screen_limit<D>(searcher.radius_of(slot) * searcher.steps_per_length);
    std::array<int, list_length + screen_width> list;
    int listed = 0;
    Image<D> listed_image;
    Vector<D> shift{};
    std::uint32_t probe = searcher.coarse[slot];
    for_each_forward_run(searcher, slot, [&](int begin, int end, const Image<D>& image) {
      while (begin < end) {
        const bool is_new_image = !same(image, listed_image);
        if (is_new_image || listed == list_length) {
          count(slot, list.data(), std::exchange(listed, 0), shift, counts);
          listed_image = image;
          shift = searcher.shift_of(image);
          probe = coarse_position(searcher.positions[slot] - shift, searcher.steps_per_length);
        }
        const int stop = begin + std::min(end - begin, list_length - listed);
        const int* last =
            append_run<Avx2Screen>(searcher.coarse, begin, stop, probe, limit, &list[listed]);
        listed = static_cast<int>(last - list.data());
        begin = stop;
      }
    });
    count(slot, list.data(), listed, shift, counts);
  }

  static bool same(const Image<D>& a, const Image<D>& b) {
    int differences = 0;
    for (std::size_t k = 0; k < D; ++k) differences |= a.counts[k] ^ b.counts[k];
    return differences == 0;
  }

  /// Counts the listed slots that are within reach, all in one periodic image.
  void count(int slot, const int* list, int listed, const Vector<D>& shift,
             const BinCounts& counts) const {
    const Vector<D> x = searcher.positions[slot];
    const double reach = searcher.reach.longest * searcher.reach.longest;
    std::array<double, list_length> squares;
    std::array<int, list_length> bins;
    for (int k = 0; k < listed; ++k) {
      const Vector<D> bond = (searcher.positions[list[k]] - x) + shift;
      squares[k] = dot(bond, bond);
    }
    for (int k = 0; k < listed; ++k) bins[k] = kernel.shell_of(std::min(squares[k], reach));
    if (!kernel.types.empty()) {
      const int type = kernel.types(searcher.rows[slot]);
      for (int k = 0; k < listed; ++k) {
        bins[k] += type_pair(type, kernel.types(searcher.rows[list[k]])) * kernel.shells;
      }
    }
    for (int k = 0; k < listed; ++k) counts.wide[bins[k]] += squares[k] < reach ? 1 : 0;
  }
};

}  // namespace
#endif

std::vector<Index> count_bonds(Cpu backend, const CellList& list, int bins,
                               const CountBonds& kernel, Index most_centers) {
#if AMORPHA_X86
  const auto count_listed = [&]<std::size_t D>(const Searcher<Cpu, D>& searcher) {
    return count_by_bin(backend, list.size, bins, ListedBondCounter<D>{searcher, kernel},
                        search_chunk);
  };
  if (simd_level() >= Simd::avx2 && !kernel.from_both_ends) {
    if (list.cell.dimension == 2) return count_listed(Searcher<Cpu, 2>(list));
    if (list.cell.dimension == 3) return count_listed(Searcher<Cpu, 3>(list));
  }
#endif
  return count_bonds<Cpu>(backend, list, bins, kernel, most_centers);
}

}  // namespace amorpha::particles
