#pragma once

#include <amorpha/fft/transform.hpp>
#include <array>

namespace amorpha::fft {

inline constexpr std::size_t most_cufft_axes = 3;

/// cuFFT's advanced layout, in elements: (i, j, k) of batch b lies at
/// b · distance + ((i · embed[1] + j) · embed[2] + k) · stride.
struct CufftSide {
  std::array<long long, most_cufft_axes> embed{};
  long long stride = 1;
  long long distance = 1;

  friend bool operator==(const CufftSide&, const CufftSide&) = default;
};

struct CufftKey {
  int gpu = 0;
  Kernel kernel = Kernel::c2c;
  bool is_single = false;
  int rank = 0;
  std::array<long long, most_cufft_axes> lengths{};
  long long batch = 1;
  CufftSide from = {};
  CufftSide to = {};

  friend bool operator==(const CufftKey&, const CufftKey&) = default;
};

/// Queues one transform on the executor's stream. r2c is forward and c2r inverse, whatever
/// `direction` is, and c2r overwrites its input.
///
/// @throws DeviceError if the cuFFT library cannot be loaded.
void run_cufft(const Executor& exec, const CufftKey& key, Direction direction, const void* from,
               void* to);

}  // namespace amorpha::fft
