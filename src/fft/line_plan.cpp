#include "fft/line_plan.hpp"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <numbers>

#include "fft/layout.hpp"
#include "fft/plan_cache.hpp"

namespace amorpha::fft {
namespace {

// A fork waits until no thread is planning, so the child inherits whole tables and free locks.
void pause_planning() {
  plan_cache_mutex<LinePlan>.lock();
  fftw_planner_mutex.lock();
}

void resume_planning() {
  fftw_planner_mutex.unlock();
  plan_cache_mutex<LinePlan>.unlock();
}

[[maybe_unused]] const int planning_fork_handler =
    pthread_atfork(pause_planning, resume_planning, resume_planning);

/// 0 for a length that FFTW does better.
Index convolution_length(Index n, Index least) {
  Index rest = n;
  for (Index factor = 2; factor < 64; ++factor) {
    while (rest % factor == 0) rest /= factor;
  }
  if (n % 2 == 0 || rest == 1 || n / rest > 15) return 0;
  const auto power = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  if (power / 8 * 5 >= least) return power / 8 * 5;
  return power / 4 * 3 >= least ? power / 4 * 3 : power;
}

/// to[k] = a[k] b[k], conjugated if asked, without std::complex's care for infinities.
template <bool Conjugates, class Real>
void multiply_lines(const Real* a, const Real* b, Real* to, Index count) {
  for (Index k = 0; k < 2 * count; k += 2) {
    const Real re = a[k] * b[k] - a[k + 1] * b[k + 1];
    const Real im = a[k] * b[k + 1] + a[k + 1] * b[k];
    to[k] = re;
    to[k + 1] = Conjugates ? -im : im;
  }
}

}  // namespace

LinePlan::LinePlan(const FftwKey& key)
    : key_(key),
      inputs_(key.kernel == Kernel::c2r ? half_length(key.n) : key.n),
      outputs_(key.kernel == Kernel::r2c ? half_length(key.n) : key.n),
      padded_(convolution_length(key.n, inputs_ + outputs_ - 1)),
      fftw_(padded_ == 0 ? key : FftwKey{Kernel::c2c, Direction::forward, key.is_single, padded_}) {
  if (padded_ == 0) return;
  if (key.is_single) {
    chirp_ = make_chirp<float>();
  } else {
    chirp_ = make_chirp<double>();
  }
}

std::shared_ptr<LinePlan> LinePlan::cached(const FftwKey& key) {
  // FFTW does not tell a plan's size. Twiddles and a chirp take up to about three complex lines.
  const Element element = key.is_single ? Element::complex64 : Element::complex128;
  return cached_plan<LinePlan>(key, 3 * key.n * size_of(element));
}

Index LinePlan::work_bytes() const {
  return 2 * padded_ * size_of(key_.is_single ? Element::complex64 : Element::complex128);
}

template <class Real>
LinePlan::Chirp<Real> LinePlan::make_chirp() const {
  const Index n = key_.n;
  const double angle =
      (key_.direction == Direction::forward ? -1 : 1) * std::numbers::pi / static_cast<double>(n);
  Chirp<Real> chirp;
  std::vector<std::complex<Real>> kernel(padded_);
  for (Index j = 0, square = 0; j < n; square = (square + 2 * j++ + 1) % (2 * n)) {
    const std::complex<double> c =
        std::polar(1.0, angle * static_cast<double>(square > n ? square - 2 * n : square));
    chirp.factors.emplace_back(c);
    const std::complex<Real> term(std::conj(c) / static_cast<double>(padded_));
    if (j < outputs_) kernel[j] = term;
    if (j > 0 && j < inputs_) kernel[padded_ - j] = term;
  }
  chirp.filter.resize(padded_);
  static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= fftw_alignment);
  fftw_.run(kernel.data(), chirp.filter.data());
  return chirp;
}

template <class Real>
void LinePlan::convolve(const Chirp<Real>& chirp, const Real* from, Real* to, Real* work) const {
  const auto* c = reinterpret_cast<const Real*>(chirp.factors.data());
  Real* spectrum = work + 2 * padded_;
  if (key_.kernel == Kernel::r2c) {
    for (Index j = 0; j < inputs_; ++j) {
      work[2 * j] = from[j] * c[2 * j];
      work[2 * j + 1] = from[j] * c[2 * j + 1];
    }
  } else {
    multiply_lines<false>(from, c, work, inputs_);
  }
  // n is odd, so c2r is twice the real part of the sum over the half, with bin 0 halved.
  if (key_.kernel == Kernel::c2r) work[0] /= 2;
  std::fill(work + 2 * inputs_, spectrum, Real{0});

  // The inverse transform is the forward one between two conjugations.
  fftw_.run(work, spectrum);
  multiply_lines<true>(spectrum, reinterpret_cast<const Real*>(chirp.filter.data()), work, padded_);
  fftw_.run(work, spectrum);
  const Real* z = spectrum;
  if (key_.kernel == Kernel::c2r) {
    for (Index k = 0; k < outputs_; ++k) {
      to[k] = 2 * (z[2 * k] * c[2 * k] + z[2 * k + 1] * c[2 * k + 1]);
    }
    return;
  }
  for (Index k = 0; k < 2 * outputs_; k += 2) {
    to[k] = z[k] * c[k] + z[k + 1] * c[k + 1];
    to[k + 1] = z[k] * c[k + 1] - z[k + 1] * c[k];
  }
  if (key_.kernel == Kernel::r2c) to[1] = 0;
}

void LinePlan::run(const void* from, void* to, void* work) const {
  if (padded_ == 0) return fftw_.run(from, to);
  if (const auto* single = std::get_if<Chirp<float>>(&chirp_)) {
    return convolve(*single, static_cast<const float*>(from), static_cast<float*>(to),
                    static_cast<float*>(work));
  }
  convolve(std::get<Chirp<double>>(chirp_), static_cast<const double*>(from),
           static_cast<double*>(to), static_cast<double*>(work));
}

}  // namespace amorpha::fft
