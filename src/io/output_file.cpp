#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <amorpha/core/error.hpp>
#include <amorpha/io/output_file.hpp>
#include <cerrno>

#include "io/compression.hpp"
#include "io/file.hpp"

namespace amorpha::io {
namespace {

namespace fs = std::filesystem;

/// Writing goes through a symbolic link, as it does in a shell, also to a file not yet there.
fs::path target_of(fs::path path) {
  constexpr int most_links = 40;
  std::error_code absent;
  for (int followed = 0; fs::is_symlink(path, absent); ++followed) {
    if (followed == most_links) throw FileError(path.string() + ": the links form a loop", ELOOP);
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// Such a name stands for an open descriptor, even if a shell has pointed that at a file.
bool names_descriptor(const fs::path& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
}

bool is_at(const File& file, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.descriptor(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/// A private file stays private when it is replaced. Some file systems have no modes.
void inherit_mode(const File& file, const fs::path& older) {
  struct stat status{};
  if (stat(older.c_str(), &status) != 0) return;
  fchmod(file.descriptor(), (status.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
}

File open_partial(const fs::path& partial, const fs::path& name, std::uint64_t kept) {
  File file(partial, O_WRONLY | O_APPEND | O_NOFOLLOW | (kept == 0 ? O_CREAT : 0),
            kept == 0 ? name : partial);
  // Some cluster file systems have no locks; only a lock that someone holds is a failure. Its
  // holder may also have just committed the file that was opened here, which must not be emptied.
  if ((flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
      !is_at(file, partial)) {
    throw FileError(name.string() + ": another process is writing this file", EBUSY);
  }
  inherit_mode(file, name);
  if (file.size() < kept) {
    throw FileError(partial.string() + ": the file is shorter than when the run stopped", EINVAL);
  }
  if (ftruncate(file.descriptor(), static_cast<off_t>(kept)) != 0) throw_file_error(name, "write");
  return file;
}

File open_directly(const fs::path& path) {
  return path == "-" ? File::standard_output() : File(path, O_WRONLY | O_APPEND);
}

}  // namespace

struct OutputFile::State {
  fs::path target;
  fs::path partial;   ///< Empty if the target is written directly.
  fs::path finished;  ///< The partial file, or its rewritten copy.
  File file;
  Compression compression;
  OutputMark mark;
  std::uint64_t flushed = 0;
  bool keeps_partial = false;
  bool is_finished = false;

  State(const fs::path& path, const OutputMark& resume_at)
      : target(target_of(path)),
        partial(partial_path(path)),
        finished(partial),
        file(partial.empty() ? open_directly(path)
                             : open_partial(partial, path, resume_at.file_size)),
        compression(compression_of(path)),
        mark(resume_at) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    std::error_code ignored;
    if (finished != partial) fs::remove(finished, ignored);
    if (!partial.empty() && !keeps_partial) fs::remove(partial, ignored);
  }
};

fs::path OutputFile::partial_path(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  if (names_descriptor(path) || fs::is_other(status)) return {};
  if (fs::is_directory(status)) throw FileError(path.string() + ": is a directory", EISDIR);
  return target_of(path) += ".partial";
}

OutputFile::OutputFile(const fs::path& path, const OutputMark& resume_at)
    : state_(std::make_unique<State>(path, resume_at)) {
  if (compression() == Compression::gzip && resume_at.file_size == 0) {
    append({.bytes = gzip_header()});
  }
}
OutputFile::OutputFile(OutputFile&&) noexcept = default;
OutputFile& OutputFile::operator=(OutputFile&&) noexcept = default;
OutputFile::~OutputFile() = default;

Compression OutputFile::compression() const { return state_->compression; }
void OutputFile::keep_partial(bool keep) { state_->keeps_partial = keep; }

void OutputFile::append(const Chunk& chunk) {
  state_->file.write(chunk.bytes);
  state_->mark = advanced(state_->mark, chunk);
#ifdef __linux__
  // Starting the disk early leaves little for the last sync to wait for. It is only advice.
  constexpr std::uint64_t flush_every = std::uint64_t{8} << 20;
  if (const std::uint64_t waiting = state_->mark.file_size - state_->flushed;
      waiting >= flush_every) {
    sync_file_range(state_->file.descriptor(), static_cast<off_t>(state_->flushed),
                    static_cast<off_t>(waiting), SYNC_FILE_RANGE_WRITE);
    state_->flushed += waiting;
  }
#endif
}

OutputMark OutputFile::sync() {
  state_->file.sync();
  return state_->mark;
}

void OutputFile::finish(const Executor& exec) {
  if (state_->is_finished) return;
  if (compression() == Compression::gzip) state_->file.write(gzip_trailer(state_->mark));
  if (!state_->partial.empty() && compression() == Compression::zstd) {
    state_->finished = fs::path(state_->partial) += ".joined";
    const File joined(state_->finished, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW,
                      state_->file.name());
    inherit_mode(joined, state_->target);
    join_zstd_frames(exec, state_->partial, joined);
    joined.sync();
  } else if (!state_->partial.empty()) {
    state_->file.sync();
  }
  state_->is_finished = true;
}

void OutputFile::commit() {
  require(state_->is_finished, "OutputFile::commit: call finish() first");
  if (state_->partial.empty()) return;
  if (rename(state_->finished.c_str(), state_->target.c_str()) != 0) {
    throw_file_error(state_->target, "replace");
  }
  if (state_->finished != state_->partial) unlink(state_->partial.c_str());
  state_->partial.clear();
  state_->finished.clear();
}

}  // namespace amorpha::io
