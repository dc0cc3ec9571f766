#include "core/gpu_files.hpp"

#include <unistd.h>

#include <fstream>

#include "environment.hpp"
#include "support.hpp"

namespace amorpha {
namespace {

TEST(GpuFiles, OnlyAVisibleGpusOwnFileCounts) {
  const std::filesystem::path devices = concat(::testing::TempDir(), "devices-", getpid());
  const auto is_seen_with = [&](const std::optional<std::string>& visible) {
    const ScopedEnvironment environment({{"CUDA_VISIBLE_DEVICES", visible}});
    return is_beside_gpu(devices);
  };
  EXPECT_FALSE(is_seen_with({}));
  std::filesystem::create_directory(devices);
  for (const char* name : {"null", "nvidiactl", "nvidia-uvm"}) std::ofstream(devices / name).put(0);
  EXPECT_FALSE(is_seen_with({}));
  std::ofstream(devices / "nvidia3").put(0);  // A container may be given any one of them.
  EXPECT_TRUE(is_seen_with({}));
  EXPECT_TRUE(is_seen_with("0"));
  EXPECT_FALSE(is_seen_with(""));
  EXPECT_FALSE(is_seen_with("-1"));
  std::filesystem::remove_all(devices);
}

}  // namespace
}  // namespace amorpha
