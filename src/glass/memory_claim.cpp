#include "glass/memory_claim.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <mutex>
#include <thread>

namespace amorpha::glass {
namespace {

constexpr double unlimited_bytes = std::numeric_limits<double>::infinity();

/// From a line such as "MemAvailable: 12 kB".
double listed_bytes(const char* path, std::string_view key, double otherwise) {
  std::ifstream file(path);
  std::string word;
  while (file >> word && word != key) {
  }
  double kibibytes = 0.0;
  return file >> kibibytes ? 1024.0 * kibibytes : otherwise;
}

/// The tightest limit of the process's control group and its parents, as containers and Slurm set.
double control_group_limit() {
  double least = unlimited_bytes;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path group = line.substr(line.find(':', line.find(':') + 1) + 1);
    std::filesystem::path folder = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (const std::filesystem::path& part : group) {
      folder /= part.relative_path();
      std::ifstream file(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes"));
      if (double limit = 0.0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

double free_host_bytes() {
  rlimit addresses{};
  getrlimit(RLIMIT_AS, &addresses);
  const char* status = "/proc/self/status";
  return std::max(0.0, std::min({listed_bytes("/proc/meminfo", "MemAvailable:", unlimited_bytes),
                                 control_group_limit() - listed_bytes(status, "RssAnon:", 0.0),
                                 static_cast<double>(addresses.rlim_cur) -
                                     listed_bytes(status, "VmSize:", 0.0)}));
}

/// What is booked on each device, and its capacity when nothing was.
struct ClaimLedger {
  struct Account {
    double booked = 0.0;
    double capacity = 0.0;
  };

  std::mutex mutex;
  std::map<int, Account> accounts;
};

ClaimLedger& claim_ledger() {
  static auto& ledger = *new ClaimLedger;
  return ledger;
}

}  // namespace

MemoryClaim::MemoryClaim(const Executor& exec, double bytes)
    : device_(exec.device()), capacity_(unlimited_bytes) {
  constexpr double least_worth_asking = 1 << 24;
  if (bytes < least_worth_asking) return;
  bytes = std::ceil(bytes);  // Whole numbers add up exactly.
  for (;;) {
    std::unique_lock lock(claim_ledger().mutex);
    ClaimLedger::Account& account = claim_ledger().accounts[device_.gpu];
    if (account.booked == 0.0) {
      // A GPU refuses at once what others have taken, so its whole memory serves.
      account.capacity = exec.is_cuda()
                             ? static_cast<double>(survey_gpus().gpus.at(device_.gpu).memory)
                             : free_host_bytes();
    }
    capacity_ = account.capacity;
    is_granted_ = bytes < capacity_;
    if (!is_granted_) return;
    // Work side by side also starts threads, whose stacks no claim counts.
    if (account.booked == 0.0 || account.booked + bytes < 0.8 * capacity_) {
      account.booked += booked_ = bytes;
      return;
    }
    lock.unlock();
    if (exec.stop_requested()) throw Interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

MemoryClaim::~MemoryClaim() {
  if (booked_ == 0.0) return;
  const std::scoped_lock lock(claim_ledger().mutex);
  claim_ledger().accounts.find(device_.gpu)->second.booked -= booked_;
}

}  // namespace amorpha::glass
