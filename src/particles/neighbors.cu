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

/// Results pass through the cache without displacing the particles.
template <std::size_t D>
struct DeriveRecords {
  static constexpr int block = 128;
  static constexpr int resident_blocks = 0;
  static constexpr int warp = 32;

  Searcher<Cuda, D> searcher;
  Records<D> records;
  const std::int32_t* slots;   ///< By row.
  const std::int32_t* others;  ///< By bond: slots. It may be `records.seconds`.
  const Origin<D>* origins;    ///< By slot.
  Index n;

  /// A warp takes the bonds of 32 rows, which are one stretch of each array.
  __device__ void operator()() const {
    __shared__ Index all_ends[block];
    __shared__ double staging[block * D];
    const auto lane = static_cast<int>(threadIdx.x % warp);
    Index* ends = all_ends + (threadIdx.x - lane);
    double* staged = staging + (threadIdx.x - lane) * D;
    const Index first_row = thread_index() - lane;
    if (first_row >= n) return;
    ends[lane] = records.offsets[min(thread_index() + 1, n)];
    __syncwarp();
    const int own_slot = slots[min(thread_index(), n - 1)];
    const Index last = ends[warp - 1];
    Index first = records.offsets[first_row];
    int next_other = first + lane < last ? __ldcs(others + first + lane) : 0;
    for (; first < last; first += warp) {
      const auto count = static_cast<int>(min(Index{warp}, last - first));
      const Index k = first + min(lane, count - 1);
      const int other = next_other;
      next_other = first + warp + lane < last ? __ldcs(others + first + warp + lane) : 0;
      int owner = 0;
      for (int step = warp / 2; step > 0; step /= 2)
        owner += ends[owner + step - 1] <= k ? step : 0;
      const int slot = __shfl_sync(0xFFFFFFFFU, own_slot, owner);
      const Origin<D> origin = origins[other];

      Vector<D> bond{};
      std::array<std::int32_t, D> cells{};
      if (records.vectors != nullptr || records.distances != nullptr || records.shifts != nullptr) {
        bond = searcher.positions[other] - searcher.positions[slot];
        Vector<D> shift{};
        if (lane < count && dot(bond, bond) > searcher.reach.longest * searcher.reach.longest) {
          shift = searcher.shift_of(nearest_image(bond));
          for (std::size_t a = 0; a < D; ++a) cells[a] = records.cells_in(shift, a);
        }
        bond = bond + shift;
      }
      if (lane < count && records.firsts != nullptr)
        __stcs(records.firsts + k, static_cast<std::int32_t>(first_row + owner));
      if (lane < count && records.seconds != nullptr) __stcs(records.seconds + k, origin.row);
      if (lane < count && records.distances != nullptr) __stcs(records.distances + k, norm(bond));
      if (records.vectors != nullptr)
        store(bond, staged, count, records.vectors + first * Index{D});
      if (records.shifts == nullptr) continue;
      const Origin<D> own = origins[slot];
      for (std::size_t a = 0; a < D; ++a) cells[a] += origin.wrapped[a] - own.wrapped[a];
      store(cells, reinterpret_cast<std::int32_t*>(staged), count,
            records.shifts + first * Index{D});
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

  /// Writes the first `count` lanes' values in whole sectors.
  template <class T>
  __device__ static void store(const std::array<T, D>& values, T* staged, int count, T* to) {
    const unsigned lane = threadIdx.x % warp;
    for (std::size_t a = 0; a < D; ++a) staged[lane * D + a] = values[a];
    __syncwarp();
    for (unsigned k = lane; k < lane + warp * D; k += warp) {
      if (k < count * D) __stcs(to + k, staged[k]);
    }
    __syncwarp();
  }
};

/// Whether only a particle's nearest image can be in reach.
inline bool is_thick(const CellList& list) {
  return list.far_starts.empty() && list.stored.starts.empty() &&
         std::ranges::none_of(list.grid.axes, [&](const GridAxis& axis) {
           return axis.periodic &&
                  (list.reach.longest + list.grid.slack) * axis.per_length * axis.per_bin > 0.49;
         });
}

template <std::size_t D>
void record(Cuda backend, const CellList& list, const ListedBonds<Cuda, D>& listed,
            const Records<D>& records, Index total) {
  const Index n = list.size;
  if (!is_thick(list)) return record_directly(backend, listed, records);
  Array<std::int32_t, 1> spare(backend.exec, {records.seconds == nullptr ? total : 0});
  Array<std::int32_t, 1> slot_of_row(backend.exec, {n});
  Array<Origin<D>, 1> origin_of_slot(backend.exec, {n});
  std::int32_t* others = spare.empty() ? records.seconds : spare.data();
  std::int32_t* slots = slot_of_row.data();
  Origin<D>* origins = origin_of_slot.data();
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    const std::int32_t row = listed.searcher.rows[slot];
    slots[row] = static_cast<std::int32_t>(slot);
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
    listed.for_each(static_cast<int>(slot), {}, [&](int other, const Vector<D>&) {
      held = {held.y, held.z, held.w, other};
      if (k < first_whole || k >= past_whole) {
        others[k] = other;
      } else if ((k & 3) == 3) {
        *reinterpret_cast<int4*>(others + k - 3) = held;
      }
      ++k;
    });
  });
  launch(backend, n, DeriveRecords<D>{listed.searcher, records, slots, others, origins, n});
}

}  // namespace bonds

template struct NeighborKernels<Cuda>;

}  // namespace amorpha::particles
