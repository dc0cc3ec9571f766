#pragma once

// The bonds of a reference that serves many frames, listed so that no frame need search for them.
// Only a bond's other end is kept: its vector and Y take less time to compute than to load.

#include <amorpha/core/array.hpp>
#include <atomic>
#include <cstdint>
#include <type_traits>

#include "core/backend.hpp"

namespace amorpha::particles {

/// The slots that are summed side by side, in SIMD lanes or a warp.
template <class Backend>
inline constexpr int bond_group = std::is_same_v<Backend, Cuda> ? 32 : 8;

/// Bond k of a group's slot l is entry starts[group] + k · bond_group + l. A group's lists are
/// filled to one length with each slot itself.
struct KeptBonds {
  Array<Index, 1> starts;
  Array<std::int32_t, 1> counts;  ///< By slot; −1 if an image has no code.
  Array<bool, 1> wraps;           ///< By slot: some bond leaves the home image.
  Array<std::int32_t, 1> others;
  Array<std::uint8_t, 1> images;  ///< Image::code
};

/// Borrows them inside a kernel. Null if there are none.
struct BondLists {
  const Index* starts = nullptr;
  const std::int32_t* counts = nullptr;
  const bool* wraps = nullptr;
  const std::int32_t* others = nullptr;
  const std::uint8_t* images = nullptr;
};

struct CellList;

/// Lists a reference's bonds once it has served enough frames to repay that. Several threads may
/// use it at once, and none waits for another.
class BondKeeper {
 public:
  /// Counts one use. There are no bonds before the eighth, nor if they would take too much memory.
  [[nodiscard]] BondLists use(const Executor& exec, const CellList& list) const;

 private:
  mutable std::atomic<Index> uses_ = 0;
  mutable std::atomic<bool> has_bonds_ = false;
  mutable KeptBonds bonds_;
};

}  // namespace amorpha::particles
