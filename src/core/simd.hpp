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

}  // namespace amorpha
