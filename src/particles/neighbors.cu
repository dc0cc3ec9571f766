// A thread's own records would be scattered over memory. So the second search notes only each
// bond's other end, and the rest is derived with neighbouring threads on neighbouring bonds.

#include "core/cuda_backend.cuh"
#include "particles/neighbors_impl.hpp"

namespace amorpha::particles {
namespace bonds {

template <std::size_t D>
struct DeriveRecords {
  static constexpr int block = 128;
  static constexpr int resident_blocks = 0;
  static constexpr int warp = 32;

  Searcher<Cuda, D> searcher;
  Records<D> records;
  const std::int32_t* slots;    ///< By row.
  const std::int32_t* others;   ///< By bond: slots. It may be `records.seconds`.
  const std::int32_t* wrapped;  ///< By slot and axis: the cell vectors that binning added.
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
    for (Index first = records.offsets[first_row]; first < ends[warp - 1]; first += warp) {
      const auto count = static_cast<int>(min(Index{warp}, ends[warp - 1] - first));
      const Index k = first + min(lane, count - 1);
      int owner = 0;
      for (int step = warp / 2; step > 0; step /= 2)
        owner += ends[owner + step - 1] <= k ? step : 0;
      const int slot = slots[first_row + owner];
      const int other = others[k];
      __syncwarp();

      Vector<D> bond{};
      Vector<D> shift{};
      if (records.vectors != nullptr || records.distances != nullptr || wrapped != nullptr) {
        bond = searcher.positions[other] - searcher.positions[slot];
        shift = searcher.shift_of(nearest_image(bond));
        bond = bond + shift;
      }
      if (lane < count) {
        records.store_scalars(k, static_cast<std::int32_t>(first_row + owner), searcher.rows[other],
                              bond);
      }
      if (records.vectors != nullptr)
        store(bond, staged, count, records.vectors + first * Index{D});
      if (wrapped == nullptr) continue;
      std::array<std::int32_t, D> cells{};
      for (std::size_t a = 0; a < D; ++a) {
        cells[a] = records.cells_in(shift, a) + wrapped[a * n + other] - wrapped[a * n + slot];
      }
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
    for (unsigned k = lane; k < count * D; k += warp) to[k] = staged[k];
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
  Array<std::int32_t, 1> slot_of_row(backend.exec, {n});
  Array<std::int32_t, 1> added(backend.exec, {records.shifts == nullptr ? 0 : n * Index{D}});
  std::int32_t* others = spare.empty() ? records.seconds : spare.data();
  std::int32_t* slots = slot_of_row.data();
  std::int32_t* wrapped = added.data();
  for_each(backend, n, [=] AMORPHA_HD(Index slot) {
    const std::int32_t row = listed.searcher.rows[slot];
    slots[row] = static_cast<std::int32_t>(slot);
    for (std::size_t a = 0; a < D && wrapped != nullptr; ++a) {
      wrapped[a * n + slot] = records.cells_in(
          listed.searcher.positions[slot] - position_of<D>(records.positions, row), a);
    }
    std::int32_t* next = others + records.offsets[row];
    listed.for_each(static_cast<int>(slot), [&](int other, const Vector<D>&) { *next++ = other; });
  });
  launch(backend, n, DeriveRecords<D>{listed.searcher, records, slots, others, wrapped, n});
}

}  // namespace bonds

template struct NeighborKernels<Cuda>;

}  // namespace amorpha::particles
