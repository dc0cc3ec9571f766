#include "core/gpu_files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace amorpha {

bool is_beside_gpu(const std::filesystem::path& devices) {
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    const std::string_view list = visible;
    if (list.empty() || list.starts_with('-')) return false;
  }
  std::error_code unreadable;
  return std::ranges::any_of(std::filesystem::directory_iterator(devices, unreadable),
                             [](const std::filesystem::directory_entry& file) {
                               return fnmatch("nvidia[0-9]*", file.path().filename().c_str(), 0) ==
                                      0;
                             });
}

}  // namespace amorpha
