#pragma once

// The CPU's packs. They pass only by reference, as code for two instruction sets would disagree on
// how to pass one by value.

#include <cstring>

#include "core/cpu_backend.hpp"
#include "core/widest.hpp"
#include "glass/elastic/pack.hpp"

#if AMORPHA_X86
#include <immintrin.h>
#endif

namespace amorpha::glass {

template <int Lanes>
struct Register;

template <>
struct Register<2> {
  using Value [[gnu::vector_size(16)]] = double;

  static void add_product(double a, const Value& b, Value& sum) {
    sum = Value{std::fma(a, b[0], sum[0]), std::fma(a, b[1], sum[1])};
  }
  template <class Work>
  static void run(const Work& work) {
    work();
  }
};

#if AMORPHA_X86
template <>
struct Register<4> {
  using Value [[gnu::vector_size(32)]] = double;

  [[AMORPHA_AVX2]] static void add_product(const double& a, const Value& b, Value& sum) {
    sum = _mm256_fmadd_pd(_mm256_broadcast_sd(&a), b, sum);
  }
  template <class Work>
  static void run(const Work& work) {
    detail::call_with_avx2(work);
  }
};

template <>
struct Register<8> {
  using Value [[gnu::vector_size(64)]] = double;

  [[AMORPHA_AVX512]] static void add_product(double a, const Value& b, Value& sum) {
    sum = _mm512_fmadd_pd(_mm512_set1_pd(a), b, sum);
  }
  template <class Work>
  static void run(const Work& work) {
    detail::call_with_avx512(work);
  }
};
#endif

template <int Lanes>
struct Pack<Wide<Lanes>> {
  static constexpr int lanes = Lanes;
  using Value = typename Register<Lanes>::Value;
  alignas(sizeof(Value)) Value value;

  void load(const double* from) { std::memcpy(&value, from, sizeof value); }
  void store(double* to) const { std::memcpy(to, &value, sizeof value); }
  void add_product(const double& a, const Pack& b) {
    Register<Lanes>::add_product(a, b.value, value);
  }
};

template <int Lanes, class Body>
void for_each(Wide<Lanes> backend, Index n, const Body& body, Index chunk) {
  for_each_chunk(Cpu{backend.exec}, n, chunk, [&](Index begin, Index end) {
    Register<Lanes>::run([&] {
      const Body local = body;
      for (Index i = begin; i < end; ++i) local(i);
    });
  });
}

/// Calls `run` with the backend whose packs are the widest that fit `width` lanes.
template <class Run>
void dispatch_packs(const Executor& exec, [[maybe_unused]] int width, Run run) {
#if AMORPHA_HAS_CUDA
  if (exec.is_cuda()) return run(Cuda{exec});
#endif
#if AMORPHA_X86
  if (simd_level() == Simd::avx512 && width == 8) return run(Wide<8>{exec});
  if (takes_avx2_copy()) return run(Wide<4>{exec});
#endif
  run(Wide<2>{exec});
}

}  // namespace amorpha::glass
