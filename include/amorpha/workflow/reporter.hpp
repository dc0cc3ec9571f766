#pragma once

#include <amorpha/core/config.hpp>
#include <amorpha/core/error.hpp>
#include <amorpha/core/executor.hpp>
#include <functional>
#include <string>

namespace amorpha::workflow {

/// A job's options are wrong or incomplete, as opposed to its input.
class UsageError : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// Runs a check of options, whose InvalidArgument becomes a UsageError.
template <class Check>
auto as_usage(const Check& check) {
  try {
    return check();
  } catch (const InvalidArgument& error) {
    throw UsageError(error.what());
  }
}

/// How far a job has come.
struct Progress {
  Index frames = 0;            ///< Written so far.
  double fraction = 0.0;       ///< Of the whole job; estimated from the bytes read.
  const char* unit = "frame";  ///< What `frames` counts.
};

/// Where a job's messages go. They come from the first rank only, but from any of its threads.
struct Reporter {
  std::function<void(const std::string&)> note = [](const std::string&) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// This and the next two are called on the thread that runs the job.
  std::function<void(const Progress&)> progress = [](const Progress&) {};
  /// Hears where a job of analyses runs, once that is settled.
  std::function<void(const Executor&)> start = [](const Executor&) {};
  /// Takes whole lines of a report for people, and whether no file holds the same numbers.
  std::function<void(const std::string&, bool is_only_copy)> print = [](const std::string&, bool) {
  };
};

}  // namespace amorpha::workflow
