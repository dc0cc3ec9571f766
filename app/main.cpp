#include <amorpha/core/version.hpp>
#include <amorpha/workflow/reporter.hpp>
#include <cerrno>
#include <csignal>
#include <iostream>
#include <system_error>

#include "command.hpp"
#include "heap.hpp"

namespace amorpha::app {
namespace {

constexpr int failed = 1;
constexpr int bad_usage = 2;

int fail(const Ranks& ranks, const std::exception& error, int status = failed) {
  if (!ranks.is_first()) ranks.report_failure(error);
  std::cerr.clear();  // A signal may have cut an earlier write short.
  std::cerr << concat("amorpha: error: ", error.what(), "\n");
  return status;
}

/// Ends the process by the signal itself, so that a shell's loop stops too.
int end_by(const Ranks& ranks, int signal) {
  const int status = 128 + signal;
  ranks.finish(status);  // Not every launcher ends the other ranks when one dies.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  return status;
}

int run(Ranks& ranks, int count, char** arguments) {
  CLI::App app("Fast, repeatable kernels for simulation science.", "amorpha");
  app.set_version_flag("--version", concat("amorpha ", build_info().version));
  app.require_subcommand(0, 1);
  try {
    if (count > 1 && std::string_view(arguments[1]) == "plot") hand_over_to_plot(arguments + 1);
    add_analyses(app, ranks, {arguments, static_cast<std::size_t>(count)});
    add_solve(app, ranks);
    add_evolve(app, ranks);
    add_info(app);
    app.add_subcommand("plot", "Draw the results of the other subcommands");
    app.parse(count, arguments);
    if (app.get_subcommands().empty()) std::cerr << app.help();
    if (!std::cout.flush()) throw Error("cannot write to standard output");
    return app.get_subcommands().empty() ? bad_usage : 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::Error& error) {
    return fail(ranks, Error(concat(error.what(), " (see --help)")), bad_usage);
  } catch (const workflow::UsageError& error) {
    return fail(ranks, error, bad_usage);
  } catch (const Interrupted& error) {
    fail(ranks, error);
    return end_by(ranks, stop_signal());
  } catch (const FileError& error) {
    if (error.code() == ENOMEM)
      return fail(ranks, Error(concat("out of memory (", error.what(), ")")));
    // A reader such as `head` has seen enough, which deserves no message.
    return error.code() == EPIPE ? end_by(ranks, SIGPIPE) : fail(ranks, error);
  } catch (const std::bad_alloc&) {
    return fail(ranks, Error("out of memory"));
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::not_enough_memory) return fail(ranks, Error("out of memory"));
    // All that std::thread says is "Resource temporarily unavailable".
    if (error.code() != std::errc::resource_unavailable_try_again) return fail(ranks, error);
    return fail(ranks, Error("cannot start a thread: out of memory, or past a limit on threads; "
                             "lower --threads"));
  } catch (const std::exception& error) {
    return fail(ranks, error);
  }
}

}  // namespace
}  // namespace amorpha::app

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  std::signal(SIGXFSZ, SIG_IGN);         // A file size limit is then an error, like a full disk.
  std::signal(SIGPIPE, SIG_IGN);         // So that the partial files are removed first.
  amorpha::app::keep_freed_memory();
  amorpha::workflow::Ranks ranks;
  const int status = amorpha::app::run(ranks, count, arguments);
  ranks.finish(status);
  return status;
}
