#include <amorpha/core/error.hpp>

#include "core/cuda_runtime.hpp"
#include "core/gpu_files.hpp"

namespace amorpha::cuda {
namespace {

constexpr const char* reason =
    "this build of amorpha has no GPU code; with nvcc on PATH, build again by "
    "AMORPHA_CUDA=ON pip install --force-reinstall --no-deps --no-cache-dir SOURCE, or by "
    "cmake -DAMORPHA_CUDA=ON (see docs/install.md)";

}  // namespace

GpuSurvey survey() { return {.gpus = {}, .why_none = reason, .lacks_gpu_code = lacks_gpu_code()}; }
void require_usable(Device) { throw DeviceError(reason); }
void synchronize(const Executor&) { throw DeviceError(reason); }
void* allocate(const Executor&, std::size_t) { throw DeviceError(reason); }
void release(void*, std::size_t, Device, void*, bool) noexcept {}
void* worker_stream(Device, int) { throw DeviceError(reason); }
void upload(const Executor&, void*, std::size_t, const UseBlock&) { throw DeviceError(reason); }
void download(const Executor&, const void*, std::size_t, const UseBlock&) {
  throw DeviceError(reason);
}
void copy(const Executor&, const void*, Device, void*, Device, std::size_t) {
  throw DeviceError(reason);
}

}  // namespace amorpha::cuda
