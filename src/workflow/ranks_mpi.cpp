// MPI's default error handler ends the job with a message, so return codes need no checks.

#include <mpi.h>

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <amorpha/workflow/ranks.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include "workflow/launcher.hpp"

namespace amorpha::workflow {
namespace {

constexpr int data_tag = 0;
constexpr int failure_tag = 1;
constexpr int usage_error_tag = 2;
constexpr int format_error_tag = 3;

/// The kind of a failure decides the exit status, and how the job can be resumed.
int tag_of(const std::exception& failure) {
  if (dynamic_cast<const UsageError*>(&failure) != nullptr) return usage_error_tag;
  return dynamic_cast<const FormatError*>(&failure) != nullptr ? format_error_tag : failure_tag;
}

[[noreturn]] void throw_failure(int tag, const std::string& message) {
  if (tag == usage_error_tag) throw UsageError(message);
  if (tag == format_error_tag) throw FormatError(message);
  throw Error(message);
}

/// MPI's own waits spin on a core that other threads need, and cannot be interrupted.
template <class IsDone>
void wait_until(const Executor& exec, IsDone is_done) {
  constexpr int quick_tries = 200;
  for (int tries = 0; !is_done(); tries = std::min(tries + 1, quick_tries)) {
    if (exec.stop_requested()) throw Interrupted();
    if (tries == quick_tries) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

}  // namespace

Ranks Ranks::from_launcher() {
  Ranks ranks;
  const Launch launch = find_launch();
  if (!launch.may_have_others()) return ranks;
  int thread_support = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &thread_support);
  MPI_Comm_rank(MPI_COMM_WORLD, &ranks.rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks.size_);
  if (launch.size ? ranks.size_ != *launch.size : launch.rank >= ranks.size_) {
    throw Error(concat(launch.describe(), ", but MPI sees ", ranks.size_,
                       "; use the launcher of the MPI that amorpha was built with, or pass "
                       "--no-mpi if each process has a job of its own"));
  }
  if (ranks.size_ == 1) {
    MPI_Finalize();
    return ranks;
  }
  if (thread_support < MPI_THREAD_SERIALIZED) throw Error("this MPI does not allow threads");
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &ranks.local_rank_);
  MPI_Comm_size(machine, &ranks.local_size_);
  MPI_Comm_free(&machine);
  return ranks;
}

void Ranks::send(const Executor& exec, int to, std::span<const std::string_view> messages) const {
  require(to >= 0 && to < size_ && to != rank_, "send: there is no other rank ", to);
  for (const std::string_view message : messages) {
    require(std::in_range<int>(message.size()), "send: a message is over 2 GiB");
  }
  std::vector<MPI_Request> requests(messages.size());
  for (std::size_t k = 0; k < messages.size(); ++k) {
    const auto start = k + 1 < messages.size() ? MPI_Isend : MPI_Issend;
    start(messages[k].data(), static_cast<int>(messages[k].size()), MPI_CHAR, to, data_tag,
          MPI_COMM_WORLD, &requests[k]);
  }
  // Not interruptible: leaving would free bytes that the receiver may still take.
  wait_until(exec.with_stop_check({}), [&] {
    int done = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
    return done != 0;
  });
}

std::string Ranks::receive(const Executor& exec, int from) const {
  require(from >= 0 && from < size_ && from != rank_, "receive: there is no other rank ", from);
  MPI_Status status;
  wait_until(exec, [&] {
    int arrived = 0;
    MPI_Iprobe(from, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
    return arrived != 0;
  });
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  std::string message(static_cast<std::size_t>(size), '\0');
  MPI_Recv(message.data(), size, MPI_CHAR, from, status.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (status.MPI_TAG != data_tag)
    throw_failure(status.MPI_TAG, concat(message, " (on rank ", from, ")"));
  return message;
}

void Ranks::report_failure(const std::exception& failure) const {
  require(!is_first(), "report_failure: the first rank reports for itself");
  const std::string_view message = failure.what();
  MPI_Send(message.data(), static_cast<int>(message.size()), MPI_CHAR, 0, tag_of(failure),
           MPI_COMM_WORLD);
  for (;;) static_cast<void>(receive(Executor::cpu(1), 0));
}

void Ranks::finish(int status) const {
  if (size_ == 1) return;
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}

}  // namespace amorpha::workflow
