#include <algorithm>
#include <amorpha/workflow/ranks.hpp>
#include <thread>

namespace amorpha::workflow {

Executor Ranks::executor(std::string_view device, int threads) const {
  if (threads == 0 && local_size_ > 1) {
    const int share = static_cast<int>(std::thread::hardware_concurrency()) / local_size_;
    threads = std::clamp(share, 1, Executor::cpu().threads());
  }
  return Executor::from_name(device, threads, local_rank_);
}

}  // namespace amorpha::workflow
