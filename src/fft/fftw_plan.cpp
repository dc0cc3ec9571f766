#include "fft/fftw_plan.hpp"

#include <fftw3.h>

#include <amorpha/core/error.hpp>
#include <array>

#include "core/headroom.hpp"

namespace amorpha::fft {
namespace {

/// FFTW has a set of functions for each precision.
struct DoubleFftw {
  static constexpr auto plan_c2c = fftw_plan_guru64_dft;
  static constexpr auto plan_r2c = fftw_plan_guru64_dft_r2c;
  static constexpr auto plan_c2r = fftw_plan_guru64_dft_c2r;
  static constexpr auto c2c = fftw_execute_dft;
  static constexpr auto r2c = fftw_execute_dft_r2c;
  static constexpr auto c2r = fftw_execute_dft_c2r;
  static constexpr auto destroy = fftw_destroy_plan;
};

struct SingleFftw {
  static constexpr auto plan_c2c = fftwf_plan_guru64_dft;
  static constexpr auto plan_r2c = fftwf_plan_guru64_dft_r2c;
  static constexpr auto plan_c2r = fftwf_plan_guru64_dft_c2r;
  static constexpr auto c2c = fftwf_execute_dft;
  static constexpr auto r2c = fftwf_execute_dft_r2c;
  static constexpr auto c2r = fftwf_execute_dft_c2r;
  static constexpr auto destroy = fftwf_destroy_plan;
};

/// Converts to the pointer that an FFTW function takes.
struct AnyPointer {
  const void* address;

  template <class T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T*>(const_cast<void*>(address));
  }
};

template <class Fftw>
void* make_fftw_plan(const FftwKey& key) {
  // An estimate looks at the arrays' addresses only.
  alignas(64) std::array<char, 128> addresses{};
  const AnyPointer from{addresses.data()};
  const AnyPointer to{addresses.data() + 64};
  const fftw_iodim64 line{.n = key.n, .is = 1, .os = 1};
  if (key.kernel == Kernel::r2c) return Fftw::plan_r2c(1, &line, 0, {}, from, to, FFTW_ESTIMATE);
  if (key.kernel == Kernel::c2r) return Fftw::plan_c2r(1, &line, 0, {}, from, to, FFTW_ESTIMATE);
  const int sign = key.direction == Direction::forward ? FFTW_FORWARD : FFTW_BACKWARD;
  return Fftw::plan_c2c(1, &line, 0, {}, from, to, sign, FFTW_ESTIMATE);
}

template <class Fftw>
void run_fftw_plan(Kernel kernel, AnyPointer plan, AnyPointer from, AnyPointer to) {
  if (kernel == Kernel::r2c) return Fftw::r2c(plan, from, to);
  if (kernel == Kernel::c2r) return Fftw::c2r(plan, from, to);
  Fftw::c2c(plan, from, to);
}

Index largest_prime_factor(Index n) {
  for (Index factor = 2; factor * factor <= n; ++factor) {
    while (n % factor == 0 && n > factor) n /= factor;
  }
  return n;
}

}  // namespace

FftwPlan::FftwPlan(const FftwKey& key) : key_(key) {
  // FFTW aborts if it cannot allocate. These bounds, in complex numbers, are measured: it takes
  // twiddles, a buffer for an odd real line, and convolutions for a large prime.
  const auto bytes = [&](Index count) {
    return static_cast<std::size_t>(count) * (key.is_single ? 8 : 16);
  };
  const Index prime = largest_prime_factor(key.n);
  const bool is_buffered = key.kernel != Kernel::c2c && key.n % 2 == 1;
  run_bytes_ = bytes((is_buffered ? key.n / 3 * 2 : key.n / 64) + 5 * prime);
  const std::scoped_lock lock(fftw_planner_mutex);
  require_headroom(bytes(key.n + key.n / 8 + 7 * prime) + (std::size_t{1} << 20));
  plan_ = key.is_single ? make_fftw_plan<SingleFftw>(key) : make_fftw_plan<DoubleFftw>(key);
  if (plan_ == nullptr) throw Error(concat("FFTW cannot plan a transform of length ", key.n));
}

FftwPlan::~FftwPlan() {
  const std::scoped_lock lock(fftw_planner_mutex);
  if (key_.is_single) {
    SingleFftw::destroy(AnyPointer{plan_});
  } else {
    DoubleFftw::destroy(AnyPointer{plan_});
  }
}

void FftwPlan::run(const void* from, void* to) const {
  if (run_bytes_ >= 8192) require_headroom(run_bytes_);  // A shorter line would feel the cost.
  if (key_.is_single) {
    run_fftw_plan<SingleFftw>(key_.kernel, {plan_}, {from}, {to});
  } else {
    run_fftw_plan<DoubleFftw>(key_.kernel, {plan_}, {from}, {to});
  }
}

}  // namespace amorpha::fft
