// A thread's own records would be scattered over memory. So the second search notes only each
// bond's other end, and the rest is derived with neighbouring threads on neighbouring bonds.

#include "core/cuda_backend.cuh"
#include "particles/neighbors_impl.hpp"

namespace amorpha::particles {
namespace bonds {

/// What a bond needs of a slot besides its position, in one load.
template <std::size_t D>
struct alignas(16) Origin {
  std::int32_t row;
  std::array<std::int32_t, D> wrapped;  ///< The cell vectors that binning added.
};

template <std::size_t D>
struct DeriveRecords {
  static constexpr int block = 128;
  static constexpr int resident_blocks = 0;
  static constexpr int warp = 32;

  Searcher<Cuda, D> searcher;
  Records<D> records;
  const std::int32_t* others;  ///< By bond: slots. It may be `records.seconds`.
  const Origin<D>* origins;    ///< By slot.
  Index n;

  /// A warp takes the bonds of 32 slots as one list, so it finds their other ends in its cache.
  __device__ void operator()() const {
    constexpr unsigned all = 0xFFFFFFFFU;
    __shared__ double staging[block * D];
    const auto lane = static_cast<int>(threadIdx.x % warp);
    double* staged = staging + (threadIdx.x - lane) * D;
    const Index first_slot = thread_index() - lane;
    if (first_slot >= n) return;
    const std::int32_t own_row = searcher.rows[min(thread_index(), n - 1)];
    const Index own_past = records.offsets[own_row + 1];
    // Where this slot's bonds end in the warp's list.
    Index end = thread_index() < n ? own_past - records.offsets[own_row] : 0;
    for (int step = 1; step < warp; step *= 2) {
      const Index before = __shfl_up_sync(all, end, step);
      end += lane >= step ? before : 0;
    }
    const Index total = __shfl_sync(all, end, warp - 1);
    for (Index first = 0; first < total; first += warp) {
      const auto count = static_cast<int>(min(Index{warp}, total - first));
      const int place = min(lane, count - 1);
      const auto end_here = static_cast<int>(max(min(end - first, Index{warp}), Index{0}));
      int owner = 0;
      for (int step = warp / 2; step > 0; step /= 2)
        owner += __shfl_sync(all, end_here, owner + step - 1) <= place ? step : 0;
      const Index k = __shfl_sync(all, own_past - end, owner) + first + place;
      const std::int32_t row = __shfl_sync(all, own_row, owner);
      const Index slot = first_slot + owner;
      const int other = others[k];
      __syncwarp();
      const Origin<D> origin = origins[other];

      Vector<D> bond{};
      std::array<std::int32_t, D> cells{};
      if (records.vectors != nullptr || records.distances != nullptr || records.shifts != nullptr) {
        bond = searcher.positions[other] - searcher.positions[slot];
        Vector<D> shift{};
        if (dot(bond, bond) > searcher.reach.longest * searcher.reach.longest) {
          shift = searcher.shift_of(nearest_image(bond));
          for (std::size_t a = 0; a < D; ++a) cells[a] = records.cells_in(shift, a);
        }
        bond = bond + shift;
      }
      if (lane < count && records.firsts != nullptr) records.firsts[k] = row;
      if (lane < count && records.seconds != nullptr) records.seconds[k] = origin.row;
      if (lane < count && records.distances != nullptr) records.distances[k] = norm(bond);
      if (records.vectors != nullptr) store(bond, staged, count, k, records.vectors);
      if (records.shifts == nullptr) continue;
      const Origin<D> own = origins[slot];
      for (std::size_t a = 0; a < D; ++a) cells[a] += origin.wrapped[a] - own.wrapped[a];
      store(cells, reinterpret_cast<std::int32_t*>(staged), count, k, records.shifts);
    }
  }

  __device__ Image<D> nearest_image(const Vector<D>& apart) const {
    Image<D> image;
    for (std::size_t a = 0; a < D; ++a) {
      const GridAxis& axis = searcher.grid.axes[a];
      if (axis.periodic)
        image.counts[a] = -__double2int_rn(dot(apart, head<D>(axis.normal)) * axis.per_bin);
    }
    return image;
  }

  /// Writes the first `count` lanes' values to their bonds `k`, in whole sectors.
  template <class T>
  __device__ static void store(const std::array<T, D>& values, T* staged, int count, Index k,
                               T* to) {
    const unsigned lane = threadIdx.x % warp;
    for (std::size_t a = 0; a < D; ++a) staged[lane * D + a] = values[a];
    __syncwarp();
    for (unsigned turn = 0; turn < D; ++turn) {
      const unsigned entry = turn * warp + lane;
      const Index bond = __shfl_sync(0xFFFFFFFFU, k, static_cast<int>(entry / D));
      if (entry < count * D) to[bond * D + entry % D] = staged[entry];
    }
    __syncwarp();
  }
};

/// Whether only a particle's nearest image can be in reach.
inline bool is_thick(const CellList& list) {
  return list.far_starts.empty() && std::ranges::none_of(list.grid.axes, [&](const GridAxis& axis) {
           return axis.periodic &&
                  (list.reach.longest + list.grid.slack) * axis.per_length * axis.per_bin > 0.49;
         });
}

template <std::size_t D>
void record(Cuda backend, const CellList& list, const ListedBonds<Cuda, D>& listed,
            const Records<D>& records, Index total) {
  const Index n = list.size;
  if (!is_thick(list)) return record_directly(backend, listed, records, n);
  Array<std::int32_t, 1> spare(backend.exec, {records.seconds == nullptr ? total : 0});
  Array<Origin<D>, 1> origin_of_slot(backend.exec, {n});
  std::int32_t* others = spare.empty() ? records.seconds : spare.data();
  Origin<D>* origins = origin_of_slot.data();
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    const std::int32_t row = listed.searcher.rows[slot];
    Origin<D> origin{row, {}};
    for (std::size_t a = 0; a < D && records.shifts != nullptr; ++a) {
      origin.wrapped[a] = records.cells_in(
          listed.searcher.positions[slot] - position_of<D>(records.positions, row), a);
    }
    origins[slot] = origin;
    // Each store goes to a sector of its own, so four entries go together where they can.
    Index k = records.offsets[row];
    const Index first_whole = (k + 3) & ~Index{3};
    const Index past_whole = records.offsets[row + 1] & ~Index{3};
    int4 held{};
    listed.for_each(static_cast<int>(slot), [&](int other, const Vector<D>&) {
      held = {held.y, held.z, held.w, other};
      if (k < first_whole || k >= past_whole) {
        others[k] = other;
      } else if ((k & 3) == 3) {
        *reinterpret_cast<int4*>(others + k - 3) = held;
      }
      ++k;
    });
  });
  launch(backend, n, DeriveRecords<D>{listed.searcher, records, others, origins, n});
}

}  // namespace bonds

template struct NeighborKernels<Cuda>;

}  // namespace amorpha::particles
