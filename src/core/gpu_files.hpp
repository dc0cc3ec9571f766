#pragma once

#include <filesystem>

namespace amorpha {

/// Whether NVIDIA's driver has made a GPU's file in the folder of devices, and the process has not
/// been told to leave all GPUs alone. It takes no CUDA call, so a build without GPU code can ask.
[[nodiscard]] bool is_beside_gpu(const std::filesystem::path& devices = "/dev");

/// Whether this build has no GPU code, and runs beside a GPU. An automatic choice of device then
/// says so, however short the job.
[[nodiscard]] inline bool lacks_gpu_code() { return AMORPHA_HAS_CUDA == 0 && is_beside_gpu(); }

}  // namespace amorpha
