#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha {

/// Where memory lives: on the host or on one GPU.
struct Device {
  int gpu = -1;  ///< CUDA device number, or −1 for the host.

  constexpr Device() = default;
  constexpr explicit Device(int number) : gpu(number) {}

  [[nodiscard]] constexpr bool is_cuda() const noexcept { return gpu >= 0; }
  /// "cpu" or "cuda:N".
  [[nodiscard]] std::string name() const;
  friend bool operator==(Device, Device) = default;
};

/// More threads than this are refused.
inline constexpr int max_threads = 1024;

/// Says where work runs: on some CPU threads, or on one stream of one GPU. Cheap to copy.
class Executor {
 public:
  /// Runs on so many CPU threads. `threads` = 0 takes OpenMP's default, which follows
  /// `OMP_NUM_THREADS`.
  /// @throws InvalidArgument if `threads` is negative or over `max_threads`.
  [[nodiscard]] static Executor cpu(int threads = 0);

  /// Runs on the GPU with this CUDA number. `stream` is a `cudaStream_t` that outlives every array
  /// made on it; null is the default stream. `threads` serve the host side of large copies.
  ///
  /// @throws DeviceError if there is no such GPU, or this build or process cannot run on it.
  /// @throws OutOfMemory if the GPU has no room to start.
  [[nodiscard]] static Executor cuda(int gpu = 0, void* stream = nullptr, int threads = 0);

  /// Reads "cpu", "cuda", "cuda:N" or "auto", which is "cuda" if that works, and else the CPU.
  /// "cuda" is the GPU `turn` modulo their number. No other GPU is touched.
  /// @throws InvalidArgument for any other name; and for a GPU, as cuda() does.
  [[nodiscard]] static Executor from_name(std::string_view name, int threads = 0, int turn = 0);

  [[nodiscard]] Device device() const noexcept { return device_; }
  [[nodiscard]] bool is_cuda() const noexcept { return device_.is_cuda(); }
  [[nodiscard]] int threads() const noexcept { return threads_; }
  [[nodiscard]] void* stream() const noexcept { return stream_; }

  /// Why "auto" took the CPU on a machine with a GPU. Empty for all other executors.
  [[nodiscard]] std::string why_not_gpu() const { return why_not_gpu_ ? *why_not_gpu_ : ""; }

  /// A CPU executor with the same threads and stop check.
  [[nodiscard]] Executor host() const;

  /// A copy with another number of threads.
  [[nodiscard]] Executor with_threads(int threads) const;

  /// A copy whose long operations call `should_stop` now and then, on the calling thread only,
  /// and throw Interrupted once it returns true.
  [[nodiscard]] Executor with_stop_check(std::function<bool()> should_stop) const;
  /// Calls the stop check; false if there is none.
  [[nodiscard]] bool stop_requested() const { return should_stop_ && (*should_stop_)(); }

  /// Waits for the work queued on the stream.
  void synchronize() const;

  /// For people: "cpu (8 threads, avx2)" or "cuda:0 (NVIDIA H100 80GB HBM3)", and why_not_gpu().
  [[nodiscard]] std::string describe() const;

 private:
  Executor(Device device, void* stream, int threads);

  Device device_;
  void* stream_;
  int threads_;
  std::shared_ptr<const std::function<bool()>> should_stop_;
  std::shared_ptr<const std::string> why_not_gpu_;
};

/// One GPU, as the driver describes it.
struct GpuInfo {
  std::string name;
  std::size_t memory = 0;  ///< In bytes.
  int capability = 0;      ///< 90 for compute capability 9.0.
};

/// The GPUs that a process sees, or why it sees none.
struct GpuSurvey {
  std::vector<GpuInfo> gpus;
  std::string why_none;         ///< The reason, when `gpus` is empty.
  bool has_old_driver = false;  ///< A driver is installed, but is too old for this build.
  bool lacks_gpu_code = false;  ///< The machine has a GPU, but this build has no code for any.
};

/// Lists the GPUs that this process sees, and starts none. Never throws for a missing driver.
[[nodiscard]] const GpuSurvey& survey_gpus();

/// The instruction set of the CPU kernels: "avx512", "avx2" or "portable". It is the best that
/// the processor has, unless the environment variable `AMORPHA_SIMD` names a lower one.
[[nodiscard]] std::string_view simd_name();

}  // namespace amorpha
