#pragma once

#include <amorpha/core/executor.hpp>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace amorpha::io {

/// The ways in which an output can be compressed.
enum class Compression : std::uint8_t { none, gzip, zstd };

/// The compression that a name asks for by its extension, `.gz` or `.zst`.
[[nodiscard]] Compression compression_of(const std::filesystem::path& path);

/// A stretch of a file, compressed on its own so that any thread or machine can make it.
struct Chunk {
  std::string bytes;
  std::uint64_t text_size = 0;
  std::uint32_t text_checksum = 0;  ///< CRC-32, for gzip only.
};

/// Compresses a stretch of text for OutputFile::append.
[[nodiscard]] Chunk make_chunk(std::string text, Compression compression);

/// How far a file has been written.
struct OutputMark {
  std::uint64_t file_size = 0;
  std::uint64_t text_size = 0;
  std::uint32_t text_checksum = 0;
};

class WriteLock;

/// A file that appears under its name only when whole, replacing an older one atomically. Until
/// then it is `<name>.partial`. The name "-" is standard output; that, a device or a pipe is
/// written directly. `<name>.partial.lock` keeps other jobs away meanwhile.
class OutputFile {
 public:
  /// Continues an earlier partial file from `resume_at`, if that is not zero.
  /// @throws FileError, also if another process is writing the same file.
  explicit OutputFile(const std::filesystem::path& path, const OutputMark& resume_at = {});
  /// The same, under the caller's lock. That is null if the caller has locked the folder.
  OutputFile(const std::filesystem::path& path, const OutputMark& resume_at,
             std::shared_ptr<const WriteLock> lock);
  OutputFile(OutputFile&&) noexcept;
  OutputFile& operator=(OutputFile&&) noexcept;
  /// Removes the partial file, unless it was committed or kept.
  ~OutputFile();

  /// Where `path` is written until it is whole; empty if it is written directly.
  [[nodiscard]] static std::filesystem::path partial_path(const std::filesystem::path& path);

  /// The lock that the constructor would take; null if `path` is written directly.
  [[nodiscard]] static std::shared_ptr<const WriteLock> lock(const std::filesystem::path& path);

  [[nodiscard]] Compression compression() const;
  /// How far the file has been written.
  [[nodiscard]] OutputMark mark() const;

  /// The partial file's path; empty if the file is written directly.
  [[nodiscard]] const std::filesystem::path& partial() const;

  /// Writes a chunk that was made with the file's compression().
  /// @throws FileError
  void append(const Chunk& chunk);

  /// Leaves room in the partial file for another process's bytes.
  void skip(std::uint64_t bytes);

  /// Replaces the first bytes of the partial file.
  void rewrite_start(std::string_view bytes);

  /// Puts what was appended on the disk, and says where a later run can continue.
  OutputMark sync();

  /// Drops what was written to the partial file after `mark`, such as half a frame.
  void rewind(const OutputMark& mark);

  /// Whether the partial file stays in place, for a later run, when this object goes.
  void keep_partial(bool keep);

  /// Does all that can fail for want of space. Call it on every file before committing any.
  void finish(const Executor& exec);

  /// Gives the finished file its name.
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace amorpha::io
