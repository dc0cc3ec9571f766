#pragma once

#include <filesystem>
#include <memory>

namespace amorpha::io {

/// Keeps other jobs from writing a file or folder, also where `flock` is missing or local to a
/// node, as on Lustre and NFS.
///
/// The lock is a file that is created exclusively, names its process, and is rewritten every
/// second by a thread. One that a killed job left is taken over: at once on the same machine, and
/// elsewhere after it has been seen not to change for ten seconds. No clocks are compared.
///
/// A job that stands still for that long can thus lose its lock. Call verify() before each step
/// that publishes or removes something.
class WriteLock {
 public:
  /// `name` is what the lock guards, for messages.
  /// @throws FileError, with the code EBUSY if a live job holds the lock.
  WriteLock(const std::filesystem::path& path, const std::filesystem::path& name);
  WriteLock(WriteLock&&) noexcept;
  WriteLock& operator=(WriteLock&&) noexcept;
  /// Removes the lock file, unless another job has taken it over.
  ~WriteLock();

  /// Removes a dead job's lock without taking it, so that any number of jobs may ask at once.
  /// @throws FileError, with the code EBUSY if a live job holds the lock.
  static void require_free(const std::filesystem::path& path, const std::filesystem::path& name);

  /// @throws FileError if the lock file was removed or taken over.
  void verify() const;
  [[nodiscard]] bool is_held() const noexcept;

 private:
  class Holder;
  std::unique_ptr<Holder> holder_;
};

}  // namespace amorpha::io
