#include "console.hpp"

#include <unistd.h>

#include <algorithm>
#include <amorpha/io/table_writer.hpp>
#include <iomanip>
#include <iostream>
#include <utility>

namespace amorpha::app {
namespace {

constexpr std::string_view clear_line = "\r\033[K";

std::string as_clock_time(double seconds) {
  const auto whole = static_cast<Index>(std::min(seconds, 1e9));
  return concat(whole / 3600, ":", std::setfill('0'), std::setw(2), whole / 60 % 60, ":",
                std::setw(2), whole % 60);
}

}  // namespace

Console::Console(bool quiet) : quiet_(quiet), shows_bar_(!quiet && isatty(STDERR_FILENO) != 0) {}

Console::~Console() { clear_bar(); }

void Console::clear_bar() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(bar_is_drawn_, false)) std::cerr << clear_line;
}

void Console::print(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  std::cerr.clear();  // A signal may have cut an earlier write short.
  std::cerr << concat(bar_is_drawn_ ? clear_line : "", "amorpha: ", line, "\n");
  bar_is_drawn_ = false;
}

void Console::note(std::string_view message) {
  if (!quiet_) print(std::string(message));
}

void Console::warn(std::string_view message) { print(concat("warning: ", message)); }

void Console::note_start(const Executor& exec, const workflow::Ranks& ranks) {
  if (!ranks.is_first()) return;
  note(concat("running on ", exec.describe(),
              ranks.size() > 1 ? concat(", ", ranks.size(), " ranks") : ""));
}

void Console::note_end(std::string_view what, const std::vector<std::filesystem::path>& files) {
  std::string names;
  for (const auto& path : files) {
    if (path.empty()) continue;
    names += concat(names.empty() ? "" : ", ", path == "-" ? "standard output" : path.string());
  }
  note(concat("wrote ", what, what.empty() ? "" : " to ", names, " in ",
              io::format_real(elapsed_seconds(), 3), " s"));
}

double Console::elapsed_seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

void Console::progress(const workflow::Progress& progress) {
  constexpr std::size_t width = 30;
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (!shows_bar_ || (bar_is_drawn_ && now - last_drawn_ < std::chrono::milliseconds(100))) return;
  if (first_fraction_ < 0.0) {
    first_fraction_ = progress.fraction;
    first_seconds_ = elapsed_seconds();
  }
  const double fraction = std::min(progress.fraction, 1.0);  // The input may have grown.
  const auto filled = static_cast<std::size_t>(fraction * width);
  std::string line =
      concat(clear_line, "[", std::string(filled, '#'), std::string(width - filled, '.'), "] ",
             static_cast<int>(100 * fraction), "%  ", counted(progress.frames, progress.unit));
  if (progress.fraction > first_fraction_) {
    const double pace =
        (elapsed_seconds() - first_seconds_) / (progress.fraction - first_fraction_);
    line += concat("  ", as_clock_time(pace * (1.0 - fraction)), " left");
  }
  std::cerr << line << std::flush;
  bar_is_drawn_ = true;
  last_drawn_ = now;
}

workflow::Reporter Console::reporter() {
  return {.note = [this](const std::string& message) { note(message); },
          .warn = [this](const std::string& message) { warn(message); },
          .progress = [this](const workflow::Progress& state) { progress(state); },
          .print =
              [this](const std::string& lines, bool is_only_copy) {
                if (quiet_ && !is_only_copy) return;
                clear_bar();
                std::cout << lines << std::flush;
              }};
}

}  // namespace amorpha::app
