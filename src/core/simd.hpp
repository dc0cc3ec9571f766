#pragma once

// Run-time choice of instruction set. A function marked with a target below may use it, and
// with `gnu::flatten` so does everything it calls.

#include <cstdint>

#if defined(__x86_64__)
#define AMORPHA_X86 1
#define AMORPHA_AVX2 gnu::target("avx2,fma,bmi,bmi2,popcnt")
#define AMORPHA_AVX512 gnu::target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512vl,avx512dq")
#else
#define AMORPHA_X86 0
#endif

namespace amorpha {

enum class Simd : std::uint8_t { portable, avx2, avx512 };

[[nodiscard]] Simd simd_level();

/// Caps the level for the whole process, so that tests can reach every path.
void limit_simd(Simd highest);

/// The loops that all backends share are compiled twice, with AVX2 and without. A build may make
/// the choice a constant (the CMake option AMORPHA_KERNELS), and the compiler then drops the other
/// copy.
[[nodiscard]] inline bool takes_avx2_copy() {
  [[maybe_unused]] const Simd level = simd_level();
#if defined(AMORPHA_KERNELS_AVX2)
  return true;
#elif defined(AMORPHA_KERNELS_PORTABLE)
  return false;
#else
  return level >= Simd::avx2;
#endif
}

}  // namespace amorpha
