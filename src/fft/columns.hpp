#pragma once

// Transforms on the GPU along an axis that is not the innermost: the columns of a matrix, in
// effect. cuFFT is slow at those, or needs a transposition before and after.

#include <amorpha/fft/transform.hpp>
#include <array>
#include <optional>

#include "core/backend.hpp"
#include "core/cuda_check.hpp"
#include "fft/cufft_layout.hpp"
#include "fft/rows.hpp"

namespace amorpha::fft {

struct ColumnPass {
  Kernel kernel;  ///< r2c_full also writes the mirror image of each column.
  Direction direction;
  int axis;
  Index n;
  BinWeights weights = {1.0, 1.0};  ///< As in Job.
};

/// Splits each run of radix · step rows into `radix` runs (decimation in frequency).
struct ColumnStage {
  int radix;
  int step;
  int root_step;        ///< The number of runs before the split.
  unsigned reciprocal;  ///< ⌊2³¹ / step⌋ + 1, with which a product stands for a division.
};

/// A butterfly of a prime above 7 is shared by threads, each of which makes so many pairs of bins.
inline constexpr int pairs_per_thread = 4;
constexpr int threads_for_prime(int radix) { return radix / 2 / pairs_per_thread + 1; }

/// A pass, fitted to two arrays. It travels to the GPU as a kernel argument.
struct Columns {
  ColumnPass pass;
  bool is_single = false;
  const char* from = nullptr;
  char* to = nullptr;
  Index from_stride = 0;  ///< Along a column, in bytes.
  Index to_stride = 0;
  int from_length = 0;  ///< Past this, the input is 0.

  /// Whether samples 2j and 2j + 1 of a real column are one complex number. Two columns never share
  /// a number, as a large value or a NaN in one would then spoil the other.
  bool is_paired = false;
  int length = 0;  ///< Of the complex transform.
  int stage_count = 0;
  std::array<ColumnStage, 10> stages{};

  Index count = 1;                    ///< Of columns.
  int rank = 0;                       ///< Of `across`.
  std::array<BatchAxis, 4> across{};  ///< The fastest first.
  int width_bits = 0;                 ///< A tile has 2^width_bits neighbouring columns.
  int threads = 0;                    ///< Of a block.
  int shared_bytes = 0;
};

[[nodiscard]] inline int gpu_attribute(cudaDeviceAttr attribute, Device device) {
  int value = 0;
  cuda::check(cudaDeviceGetAttribute(&value, attribute, device.gpu), "describe the GPU");
  return value;
}

/// Nothing if the axis is the output's innermost, if n has a prime factor above 127, if a few
/// columns do not fit in shared memory, if neighbouring columns lie far apart in the input, or if
/// the arrays differ in extent on another axis. c2c may work in place.
[[nodiscard]] std::optional<Columns> columns_of(const ColumnPass& pass, const Input& from,
                                                const Output& to);

/// Reads and writes each array once. c2r ignores the imaginary part of the edge bins.
void transform_columns(Cuda backend, const Columns& columns);

}  // namespace amorpha::fft
