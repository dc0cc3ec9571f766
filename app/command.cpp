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

void add_flags(CLI::App& command, const Options& options, Spellings spellings) {
  spellings.insert({"output", "-o,--output"});
  // From version 2.4 on, CLI11 takes -q and --q for one flag.
  if (std::ranges::count(options.all(), "q", &Option::name) == 0)
    spellings.insert({"quiet", "-q,--quiet"});
  for (const Option& option : options.all()) {
    const std::string names = spellings.try_emplace(option.name, "--" + option.name).first->second;
    const std::string help = option.help_with_default();
    const auto read = [kept = std::make_shared<Option>(option)](const std::string& text) {
      workflow::as_usage([&] { kept->give(text); });
    };
    const auto toggle = [read](std::int64_t count) { read(count > 0 ? "true" : "false"); };
    CLI::Option* added = option.form.empty()
                             ? command.add_flag_function(names, toggle, help)
                             : command.add_option(names, help)->each(read)->type_name(option.form);
    added->required(option.is_required)->group(option.group);
    if (option.form.ends_with("...")) added->take_all();
    if (!option.excluded.empty()) added->excludes("--" + option.excluded);
  }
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

void ComputeFlags::declare(Options& options, const std::string& devices) {
  options.group("Running");
  options.add("device", &device, "DEVICE", devices);
  options.add("threads", &threads, "N", "CPU threads (default: all)").within(1, max_threads);
  options.add("quiet", &quiet, "", "Print only warnings and errors");
  options.add("no-mpi", &no_mpi, "", "Run alone, even if mpirun or srun started this process");
}

Executor ComputeFlags::start(Ranks& ranks) const {
  if (!no_mpi) ranks = Ranks::from_launcher();
  // A launcher signals every rank, but each must live to finish its writing. The first ends them.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (ranks.is_first()) {
      stop_at(signal);
    } else {
      std::signal(signal, SIG_IGN);
    }
  }
  const Executor exec = workflow::as_usage([&] { return ranks.executor(device, threads); });
  return exec.with_stop_check([] { return received_signal != 0; });
}

}  // namespace amorpha::app
