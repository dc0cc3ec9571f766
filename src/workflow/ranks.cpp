#include <algorithm>
#include <amorpha/workflow/ranks.hpp>
#include <cstdlib>
#include <thread>

#include "io/text.hpp"
#include "workflow/launcher.hpp"

namespace amorpha::workflow {

int launched_processes() {
  // Open MPI's, MPICH's and Intel MPI's, and srun's.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* value = std::getenv(name);
    if (value != nullptr) return static_cast<int>(io::parse_integer(value).value_or(1));
  }
  return 1;
}

Executor Ranks::executor(std::string_view device, int threads) const {
  if (threads == 0 && local_size_ > 1) {
    const int share = static_cast<int>(std::thread::hardware_concurrency()) / local_size_;
    threads = std::clamp(share, 1, Executor::cpu().threads());
  }
  return Executor::from_name(device, threads, local_rank_);
}

}  // namespace amorpha::workflow
