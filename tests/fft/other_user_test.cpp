// A program that links both amorpha and an FFTW of its own.

#include <fftw3.h>

#include <amorpha/fft/functions.hpp>
#include <complex>
#include <random>

#include "support.hpp"

namespace amorpha::fft {
namespace {

TEST(AnotherUserOfFftw, SharesNoPlannerWithUs) {
  const Executor exec = Executor::cpu();
  std::mt19937_64 engine(1);
  std::vector<std::complex<double>> line(1024);
  for (auto& number : line) number = std::uniform_real_distribution<double>()(engine);
  const auto spectrum = [&](Index n) {
    const View<const std::complex<double>, 1> view(line.data(), {n});
    return testing::download(exec, fftn(exec, view));
  };
  const auto their_wisdom = [] {
    std::string text;
    fftw_export_wisdom([](char c, void* to) { *static_cast<std::string*>(to) += c; }, &text);
    return text;
  };
  const auto drop_our_plans = [&] {
    for (Index n = 1; n <= max_cached_plans; ++n) spectrum(n);
  };

  const std::string blank = their_wisdom();
  const auto expected = spectrum(1024);
  EXPECT_EQ(their_wisdom(), blank);

  drop_our_plans();
  std::vector<std::complex<double>> scratch(2048);
  auto* data = reinterpret_cast<fftw_complex*>(scratch.data());
  fftw_destroy_plan(fftw_plan_dft_1d(1024, data, data + 1024, FFTW_FORWARD, FFTW_MEASURE));
  EXPECT_EQ(spectrum(1024), expected);

  fftw_cleanup();
  drop_our_plans();
  EXPECT_EQ(spectrum(1024), expected);
}

}  // namespace
}  // namespace amorpha::fft
