#include "command.hpp"

#include <atomic>
#include <csignal>

namespace amorpha::app {
namespace {

std::atomic<int> received_signal = 0;

/// A second signal of the same kind ends the process at once.
void stop_at(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  if (signal == SIGHUP && action.sa_handler == SIG_IGN) return;  // Under nohup.
  action.sa_handler = [](int number) { received_signal = number; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(signal, &action, nullptr);
}

}  // namespace

int stop_signal() { return received_signal; }

std::string without_leading_zeros(std::string text) {
  while (text.size() > 1 && text.front() == '0') text.erase(0, 1);
  return text;
}

void protect_inputs(std::initializer_list<std::filesystem::path> outputs,
                    std::initializer_list<std::filesystem::path> inputs) {
  for (const std::filesystem::path& output : outputs) {
    for (const std::filesystem::path& input : inputs) {
      std::error_code absent;
      if (!std::filesystem::equivalent(output, input, absent)) continue;
      throw workflow::UsageError(concat(output.string(), " is an input, and writing the output ",
                                        "would overwrite it; choose another name"));
    }
  }
}

void ComputeFlags::add_to(CLI::App& command) {
  const std::string group = "Running";
  command
      .add_option("--device", device, "auto (a usable GPU, or else the CPU), cpu, cuda or cuda:N")
      ->type_name("DEVICE")
      ->group(group);
  command.add_option("--threads", threads, "CPU threads (default: all)")
      ->transform(without_leading_zeros)
      ->check(within(1, max_threads))
      ->type_name("N")
      ->group(group);
  command.add_flag("-q,--quiet", quiet, "Print only warnings and errors")->group(group);
  command.add_flag("--no-mpi", no_mpi, "Run alone, even if mpirun or srun started this process")
      ->group(group);
}

Executor ComputeFlags::start(Context& context) const {
  if (!no_mpi) context.ranks = workflow::Ranks::from_launcher();
  // Only the first rank has work to save; the others end when it does.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (context.ranks.is_first()) stop_at(signal);
  }
  const Executor exec = workflow::as_usage([&] { return context.ranks.executor(device, threads); });
  return exec.with_stop_check([] { return received_signal != 0; });
}

}  // namespace amorpha::app
