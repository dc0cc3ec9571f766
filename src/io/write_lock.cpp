#include "io/write_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <amorpha/core/error.hpp>
#include <array>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>

#include "io/file.hpp"

namespace amorpha::io {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds beat_interval{1};
constexpr std::chrono::seconds longest_silence{10};
constexpr std::chrono::milliseconds look_interval{100};

/// A process's start time, which tells it from a later one of the same number. It is "ended" for
/// a zombie, and "unknown" if /proc does not say.
std::string start_of_process(pid_t process) {
  std::string status;
  std::getline(std::ifstream(concat("/proc/", process, "/stat")), status);
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string field;
  if (fields >> field && field == "Z") return "ended";
  constexpr int fields_after_state = 19;
  for (int k = 0; k < fields_after_state; ++k) fields >> field;
  return fields ? field : "unknown";
}

/// The process that a lock file names.
struct LockOwner {
  std::string host = {};
  std::string kernel = {};  ///< Its boot and namespace, within which a process number holds.
  pid_t process = 0;
  std::string start = {};

  static LockOwner this_process() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    std::string boot;
    std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), boot);
    std::error_code absent;
    return {.host = host.data(),
            .kernel = concat(boot, "/", fs::read_symlink("/proc/self/ns/pid", absent).string()),
            .process = getpid(),
            .start = start_of_process(getpid())};
  }

  /// Its process is 0 if the text is not whole.
  static LockOwner named_in(const std::string& text) {
    std::istringstream words(text);
    LockOwner owner;
    std::string serial;
    words >> owner.host >> owner.kernel >> owner.process >> owner.start >> serial;
    return words && owner.process > 0 ? owner : LockOwner{};
  }

  /// Differs for each lock that a process takes.
  [[nodiscard]] std::string new_record() const {
    return concat(host, " ", kernel, " ", process, " ", start, " ",
                  std::chrono::steady_clock::now().time_since_epoch().count(), "\n");
  }

  /// Nothing if that cannot be seen from here.
  [[nodiscard]] std::optional<bool> is_alive() const {
    const LockOwner self = this_process();
    if (process == 0 || host != self.host || kernel != self.kernel) return std::nullopt;
    if (kill(process, 0) != 0 && errno == ESRCH) return false;
    const std::string found = start_of_process(process);
    return found == "unknown" ? std::nullopt : std::optional(found == start);
  }
};

/// Nothing if there is no such file. Opening it anew makes NFS drop what it has cached.
std::optional<std::string> lock_text(const fs::path& path) {
  try {
    std::string text(1024, '\0');
    text.resize(File(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).read_at(0, text));
    return text;
  } catch (const FileError& error) {
    if (error.code() == ENOENT || error.code() == ESTALE) return std::nullopt;
    throw;
  }
}

/// Where it works across nodes, this shows a job that is alive but suspended.
bool has_kernel_lock(const fs::path& path) {
  try {
    const File file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    return flock(file.descriptor(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  } catch (const FileError&) {
    return false;
  }
}

bool shows_life(const fs::path& path, const std::string& seen) {
  if (const std::optional<bool> is_alive = LockOwner::named_in(seen).is_alive()) return *is_alive;
  if (has_kernel_lock(path)) return true;
  for (auto look = longest_silence / look_interval; look > 0; --look) {
    std::this_thread::sleep_for(look_interval);
    if (const std::optional<std::string> text = lock_text(path); text != seen) {
      return text.has_value();
    }
  }
  return false;
}

[[noreturn]] void refuse_busy(const fs::path& name, const std::string& text) {
  const LockOwner owner = LockOwner::named_in(text);
  throw FileError(
      concat(name.string(), ": another process is writing this ",
             fs::is_directory(name) ? "folder" : "file",
             owner.process > 0 ? concat(" (number ", owner.process, " on ", owner.host, ")") : "",
             "; wait for it, stop it, or choose another name"),
      EBUSY);
}

/// Sets `took_over` if a dead job's lock was removed on the way.
File create_lock_file(const fs::path& path, const fs::path& name, bool& took_over) {
  constexpr int most_attempts = 100;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    try {
      return {path, O_WRONLY | O_CREAT | O_EXCL, name};
    } catch (const FileError& error) {
      if (error.code() != EEXIST) throw;
    }
    const std::optional<std::string> seen = lock_text(path);
    if (seen && shows_life(path, *seen)) refuse_busy(name, lock_text(path).value_or(*seen));
    if (!seen || lock_text(path) != seen) {
      std::this_thread::sleep_for(look_interval);
      continue;
    }
    if (unlink(path.c_str()) != 0 && errno != ENOENT) throw_file_error(path, "remove");
    took_over = true;
  }
  refuse_busy(name, "");
}

}  // namespace

class WriteLock::Holder {
 public:
  Holder(const fs::path& path, const fs::path& name)
      : path_(fs::absolute(path)),
        record_(LockOwner::this_process().new_record()),
        file_(create_lock_file(path, name, took_over_)) {
    try {
      flock(file_.descriptor(), LOCK_EX | LOCK_NB);
      file_.write(record_);
      beats_ = std::thread([this] { beat(); });
    } catch (...) {
      unlink(path_.c_str());
      throw;
    }
  }
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;

  ~Holder() {
    {
      const std::scoped_lock guard(mutex_);
      is_done_ = true;
    }
    done_.notify_one();
    beats_.join();
    if (is_held()) unlink(path_.c_str());
  }

  [[nodiscard]] bool took_over() const { return took_over_; }

  void verify() const {
    if (lock_text(path_).value_or("").starts_with(record_)) return;
    throw FileError(concat(file_.name().string(), ": another process has taken over or removed ",
                           "the lock ", path_.string(), ", so this job stops writing"),
                    EBUSY);
  }

  [[nodiscard]] bool is_held() const noexcept {
    try {
      verify();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

 private:
  /// Counts up after the record. A beat that fails can only cost the lock, which verify() shows.
  void beat() noexcept {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);  // They are meant for the threads at work.
    std::unique_lock guard(mutex_);
    for (unsigned count = 0; !done_.wait_for(guard, beat_interval, [&] { return is_done_; });) {
      std::array<char, 12> line{};
      const int size = std::snprintf(line.data(), line.size(), "%010u\n", ++count);
      if (pwrite(file_.descriptor(), line.data(), static_cast<std::size_t>(size),
                 static_cast<off_t>(record_.size())) > 0) {
        fsync(file_.descriptor());
      }
    }
  }

  fs::path path_;
  std::string record_;
  bool took_over_ = false;
  File file_;
  std::mutex mutex_;
  std::condition_variable done_;
  bool is_done_ = false;
  std::thread beats_;
};

WriteLock::WriteLock(const fs::path& path, const fs::path& name)
    : holder_(std::make_unique<Holder>(path, name)) {
  if (!holder_->took_over()) return;
  // Of two jobs that found the same dead lock, the slower may be about to remove the other's.
  std::this_thread::sleep_for(look_interval);
  verify();
}
WriteLock::WriteLock(WriteLock&&) noexcept = default;
WriteLock& WriteLock::operator=(WriteLock&&) noexcept = default;
WriteLock::~WriteLock() = default;

void WriteLock::require_free(const fs::path& path, const fs::path& name) {
  const std::optional<std::string> seen = lock_text(path);
  if (!seen) return;
  if (shows_life(path, *seen)) refuse_busy(name, *seen);
  if (lock_text(path) == seen) unlink(path.c_str());
}

void WriteLock::verify() const { holder_->verify(); }
bool WriteLock::is_held() const noexcept { return holder_ && holder_->is_held(); }

}  // namespace amorpha::io
