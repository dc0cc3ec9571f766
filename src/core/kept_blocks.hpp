#pragma once

#include <cstddef>
#include <unordered_map>
#include <utility>
#include <vector>

namespace amorpha {

/// Memory that one round of work has released, for the next, which asks for the same sizes.
class KeptBlocks {
 public:
  /// A block of just this size, or null.
  [[nodiscard]] void* reuse(std::size_t bytes) {
    Size& size = sizes_[bytes];
    ++size.wanted;
    if (size.blocks.empty()) return nullptr;
    void* data = size.blocks.back();
    size.blocks.pop_back();
    return data;
  }

  void keep(void* data, std::size_t bytes) { sizes_[bytes].blocks.push_back(data); }

  /// Frees the blocks beyond those asked for since the last call.
  template <class Free>
  void trim(Free free) {
    for (auto& [bytes, size] : sizes_) {
      const std::size_t wanted = std::exchange(size.wanted, 0);
      for (; size.blocks.size() > wanted; size.blocks.pop_back()) free(size.blocks.back());
    }
    std::erase_if(sizes_, [](const auto& entry) { return entry.second.blocks.empty(); });
  }

  template <class Free>
  void free_unused(Free free) {
    for (auto& [bytes, size] : sizes_) {
      for (void* data : std::exchange(size.blocks, {})) free(data);
    }
  }

 private:
  struct Size {
    std::vector<void*> blocks;
    std::size_t wanted = 0;
  };

  std::unordered_map<std::size_t, Size> sizes_;
};

/// The kept blocks of the batch that this thread is working on with the CPU, or null.
inline thread_local KeptBlocks* kept_host_blocks = nullptr;

}  // namespace amorpha
