#pragma once

#include <amorpha/fft/transform.hpp>
#include <mutex>

namespace amorpha::fft {

/// FFTW's vector code needs lines that start at a multiple of this.
inline constexpr Index fftw_alignment = 16;

/// Only FFTW's execute functions are thread-safe.
inline std::mutex fftw_planner_mutex;

struct FftwKey {
  Kernel kernel;
  Direction direction;  ///< For c2c. r2c is forward, and c2r inverse.
  bool is_single;
  Index n;

  friend bool operator==(const FftwKey&, const FftwKey&) = default;
};

/// The transform of one packed, aligned line into another. It is estimated and not measured, so it
/// is quick to make and the same on every run.
class FftwPlan {
 public:
  explicit FftwPlan(const FftwKey& key);
  FftwPlan(const FftwPlan&) = delete;
  FftwPlan& operator=(const FftwPlan&) = delete;
  ~FftwPlan();

  /// c2r overwrites `from`. Any threads may call it at once.
  void run(const void* from, void* to) const;

 private:
  FftwKey key_;
  void* plan_ = nullptr;
  std::size_t run_bytes_ = 0;  ///< At least what FFTW allocates in each run.
};

}  // namespace amorpha::fft
