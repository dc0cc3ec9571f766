#pragma once

#include "core/simd.hpp"

namespace amorpha {

#if AMORPHA_X86
namespace detail {

template <class Work>
[[AMORPHA_AVX2, gnu::flatten]] void call_with_avx2(const Work& work) {
  work();
}

template <class Work>
[[AMORPHA_AVX512, gnu::flatten]] void call_with_avx512(const Work& work) {
  work();
}

}  // namespace detail
#endif

/// Calls `work`, compiled for AVX2 if the processor has it.
template <class Work>
void with_avx2(const Work& work) {
#if AMORPHA_X86
  if (takes_avx2_copy()) return detail::call_with_avx2(work);
#endif
  work();
}

/// The same up to AVX-512. It is compiled three times, so keep it small.
template <class Work>
void with_widest_vectors(const Work& work) {
#if AMORPHA_X86
  if (simd_level() == Simd::avx512) return detail::call_with_avx512(work);
#endif
  with_avx2(work);
}

}  // namespace amorpha
