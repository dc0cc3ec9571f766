#include "core/simd.hpp"

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <amorpha/core/executor.hpp>
#include <array>
#include <atomic>
#include <cstdlib>

namespace amorpha {
namespace {

constexpr std::array<std::string_view, 3> names{"portable", "avx2", "avx512"};

Simd supported() {
#if AMORPHA_X86
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
#ifdef AMORPHA_KERNELS_AVX2
    throw Error(
        "this processor lacks AVX2, which this build needs; rebuild with AMORPHA_KERNELS=all");
#endif
    return Simd::portable;
  }
  const bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512dq");
  return wide ? Simd::avx512 : Simd::avx2;
#else
  return Simd::portable;
#endif
}

Simd allowed_by_environment() {
  const char* setting = std::getenv("AMORPHA_SIMD");
  if (setting == nullptr || *setting == '\0') return Simd::avx512;
  const auto* found = std::ranges::find(names, setting);
  require(found != names.end(), "AMORPHA_SIMD is '", setting,
          "', but must be portable, avx2 or avx512");
  return static_cast<Simd>(found - names.begin());
}

/// Not a lazy static, whose guard a fork could leave locked. Threads that race choose alike.
constexpr int level_unchosen = -1;
std::atomic<int> chosen_level = level_unchosen;

}  // namespace

Simd simd_level() {
  if (chosen_level == level_unchosen) limit_simd(allowed_by_environment());
  return static_cast<Simd>(chosen_level.load());
}

void limit_simd(Simd highest) { chosen_level = static_cast<int>(std::min(supported(), highest)); }
std::string_view simd_name() { return names.at(static_cast<std::size_t>(simd_level())); }

}  // namespace amorpha
