#include <amorpha/core/error.hpp>

#include "core/cuda_runtime.hpp"

namespace amorpha::cuda {
namespace {

constexpr const char* reason =
    "this build has no CUDA support; rebuild with the CUDA toolkit and AMORPHA_CUDA=ON";

}  // namespace

GpuSurvey survey() { return {.gpus = {}, .why_none = reason}; }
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
