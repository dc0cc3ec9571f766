#include <omp.h>

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <amorpha/core/executor.hpp>
#include <charconv>
#include <utility>

#include "core/cuda_runtime.hpp"
#include "core/headroom.hpp"

namespace amorpha {

std::string Device::name() const { return is_cuda() ? concat("cuda:", gpu) : "cpu"; }

Executor::Executor(Device device, void* stream, int threads)
    : device_(device),
      stream_(stream),
      threads_(threads > 0 ? threads : std::min(omp_get_max_threads(), max_threads)) {
  require(threads >= 0 && threads <= max_threads, "threads is ", threads, ", but must be 1 to ",
          max_threads);
  allocate_thread_storage();
}

Executor Executor::cpu(int threads) { return {Device{}, nullptr, threads}; }

Executor Executor::cuda(int gpu, void* stream, int threads) {
  const GpuSurvey& survey = survey_gpus();
  if (survey.gpus.empty()) throw DeviceError("no GPU is available: " + survey.why_none);
  if (gpu < 0 || std::cmp_greater_equal(gpu, survey.gpus.size())) {
    throw DeviceError(concat("there is no GPU cuda:", gpu, "; this machine has ",
                             survey.gpus.size(), ", numbered from 0"));
  }
  cuda::require_usable(Device{gpu});
  return {Device{gpu}, stream, threads};
}

Executor Executor::from_name(std::string_view name, int threads, int turn) {
  if (name == "cpu") return cpu(threads);
  if (name == "cuda") {
    return cuda(turn % std::max(1, static_cast<int>(survey_gpus().gpus.size())), nullptr, threads);
  }
  if (name == "auto") {
    Executor fallback = cpu(threads);
    const GpuSurvey& survey = survey_gpus();
    if (survey.gpus.empty() && !survey.has_old_driver && !survey.lacks_gpu_code) return fallback;
    try {
      return from_name("cuda", threads, turn);
    } catch (const Error& error) {
      fallback.why_not_gpu_ = std::make_shared<const std::string>(error.what());
      return fallback;
    }
  }
  constexpr std::string_view prefix = "cuda:";
  if (name.starts_with(prefix)) {
    int gpu = -1;
    const char* last = name.data() + name.size();
    const auto [end, error] = std::from_chars(name.data() + prefix.size(), last, gpu);
    if (error == std::errc{} && end == last && gpu >= 0) return cuda(gpu, nullptr, threads);
  }
  throw InvalidArgument(concat("device is '", name, "', but must be auto, cpu, cuda or cuda:N"));
}

Executor Executor::host() const {
  Executor result = *this;
  result.device_ = {};
  result.stream_ = nullptr;
  return result;
}

Executor Executor::with_threads(int threads) const {
  Executor result(device_, stream_, threads);
  result.should_stop_ = should_stop_;
  result.why_not_gpu_ = why_not_gpu_;
  return result;
}

Executor Executor::with_stop_check(std::function<bool()> should_stop) const {
  Executor result = *this;
  result.should_stop_ =
      should_stop ? std::make_shared<const std::function<bool()>>(std::move(should_stop)) : nullptr;
  return result;
}

void Executor::synchronize() const {
  if (is_cuda()) cuda::synchronize(*this);
}

std::string Executor::describe() const {
  if (is_cuda()) return concat(device_.name(), " (", survey_gpus().gpus.at(device_.gpu).name, ")");
  return concat("cpu (", threads_, threads_ == 1 ? " thread, " : " threads, ", simd_name(), ")",
                why_not_gpu_ ? ", as " : "", why_not_gpu());
}

const GpuSurvey& survey_gpus() {
  static const auto& survey = *new GpuSurvey(cuda::survey());
  return survey;
}

}  // namespace amorpha
