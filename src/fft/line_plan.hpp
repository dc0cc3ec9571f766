#pragma once

#include <complex>
#include <memory>
#include <variant>
#include <vector>

#include "fft/fftw_plan.hpp"

namespace amorpha::fft {

/// The transform of one line on the CPU: FFTW's own, or a convolution through two of FFTW's.
///
/// FFTW is slow for an odd length with a large prime factor, and no quicker if the data are real.
/// With cⱼ = exp(∓iπ j²/n), Xₖ = cₖ Σⱼ xⱼ cⱼ conj(cₖ₋ⱼ) (Bluestein). That convolution may have any
/// length from inputs + outputs − 1, so a half spectrum on either side shortens it.
class LinePlan {
 public:
  explicit LinePlan(const FftwKey& key);

  /// From the process's cache.
  [[nodiscard]] static std::shared_ptr<LinePlan> cached(const FftwKey& key);

  /// The room that run() needs at `work`, which is aligned as the lines are.
  [[nodiscard]] Index work_bytes() const;

  /// As FftwPlan::run.
  void run(const void* from, void* to, void* work) const;

 private:
  template <class Real>
  struct Chirp {
    std::vector<std::complex<Real>> factors;  ///< cⱼ.
    std::vector<std::complex<Real>> filter;   ///< The spectrum of conj(c), over its length.
  };

  template <class Real>
  [[nodiscard]] Chirp<Real> make_chirp() const;
  template <class Real>
  void convolve(const Chirp<Real>& chirp, const Real* from, Real* to, Real* work) const;

  FftwKey key_;
  Index inputs_;
  Index outputs_;
  Index padded_;   ///< The convolution's length, or 0.
  FftwPlan fftw_;  ///< Of the line, or the forward one of the convolution.
  std::variant<std::monostate, Chirp<float>, Chirp<double>> chirp_;
};

}  // namespace amorpha::fft
