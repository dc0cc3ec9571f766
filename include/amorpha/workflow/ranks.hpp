#pragma once

#include <amorpha/core/executor.hpp>
#include <exception>
#include <span>
#include <string>
#include <string_view>

namespace amorpha::workflow {

/// The processes that share a job: one, or the ranks that an MPI launcher started.
class Ranks {
 public:
  /// This process alone.
  Ranks() = default;

  /// Starts MPI only under a launcher that may have started several processes: Open MPI's, `srun`,
  /// or any that speaks PMI, PMIx or PALS.
  /// @throws Error if there are several and this build has no MPI, or another MPI than the
  /// launcher's.
  [[nodiscard]] static Ranks from_launcher();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_first() const { return rank_ == 0; }

  /// As Executor::from_name, but the ranks on one machine take its GPUs in turn and, unless
  /// `threads` is given, share its cores.
  [[nodiscard]] Executor executor(std::string_view device, int threads) const;

  /// Each message is under 2 GiB. send() waits until the last one is being received, so that no
  /// rank runs far ahead; receive() heeds the stop check. One thread at a time may call them.
  void send(const Executor& exec, int to, std::span<const std::string_view> messages) const;
  [[nodiscard]] std::string receive(const Executor& exec, int from) const;

  /// Tells the first rank, whose next receive() from this one throws the same UsageError or
  /// FormatError, or else an Error, and waits for it to end the job. Not for the first rank itself.
  [[noreturn]] void report_failure(const std::exception& failure) const;

  /// Leaves MPI. A status other than 0 ends every rank.
  void finish(int status) const;

 private:
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;  ///< Among the ranks on this machine.
  int local_size_ = 1;
};

}  // namespace amorpha::workflow
