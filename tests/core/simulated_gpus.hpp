#pragma once

// A machine with several GPUs, some of them unfit, in place of the CUDA runtime. As in CUDA 12 and
// later, selecting a GPU makes its context, and a thread without a context is on GPU 0.

#include <array>
#include <cstdint>

namespace amorpha::simulated {

enum Role : std::uint8_t { first, second, third, without_code, without_pools, full, busy, count };

struct Gpu {
  bool has_context = false;
};

inline std::array<Gpu, Role::count> gpus;
inline bool has_old_driver = false;

/// The GPU of this thread's context, or −1 without one.
[[nodiscard]] int bound_gpu();

}  // namespace amorpha::simulated
