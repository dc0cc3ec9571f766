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
void release(void*, Device, void*, bool) noexcept {}
void copy(const Executor&, const void*, Device, void*, Device, std::size_t) {
  throw DeviceError(reason);
}

}  // namespace amorpha::cuda
