#include "workflow/runner/shared_writing.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "io/compression.hpp"

namespace amorpha::workflow {
namespace {

io::OutputMark total_of(std::span<const io::Chunk> chunks) {
  io::OutputMark total;
  for (const io::Chunk& chunk : chunks) total = io::advanced(total, chunk);
  return total;
}

/// Calls `use(offset, bytes)` for the parts of the chunks that lie from `begin` to `end`.
template <class Use>
void for_each_part(std::span<const io::Chunk> chunks, std::uint64_t begin, std::uint64_t end,
                   Use use) {
  std::uint64_t start = 0;
  for (const io::Chunk& chunk : chunks) {
    const std::uint64_t first = std::max(start, begin);
    const std::uint64_t last = std::min(start + chunk.bytes.size(), end);
    if (first < last) use(first, std::string_view(chunk.bytes).substr(first - start, last - first));
    start += chunk.bytes.size();
  }
}

}  // namespace

std::string stamp_of(const io::File& file) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) io::throw_file_error(file.name(), "read");
  return concat(status.st_ino, ":", status.st_mtim.tv_sec, ":", status.st_mtim.tv_nsec);
}

RangeWriter::RangeWriter(const std::vector<std::filesystem::path>& outputs,
                         const std::vector<std::string>& stamps)
    : files_(outputs.size()) {
  for (std::size_t k = 0; k < stamps.size(); ++k) {
    try {
      io::File file(io::OutputFile::partial_path(outputs.at(k)), O_WRONLY | O_NOFOLLOW | O_NONBLOCK,
                    outputs[k]);
      if (stamp_of(file) == stamps[k]) files_[k] = std::move(file);
    } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): the first rank writes it all.
    }
  }
}

bool RangeWriter::has_files() const {
  return std::ranges::any_of(files_, &std::optional<io::File>::has_value);
}

void RangeWriter::withhold(FrameOutput& frame) {
  Withheld& kept = withheld_.emplace_back();
  kept.files.resize(files_.size());
  frame.withheld.assign(files_.size(), 0);
  for (std::size_t k = 0; k < files_.size(); ++k) {
    // The first chunk may be a row of names, which the first rank leaves out.
    std::vector<io::Chunk>& chunks = frame.files[k];
    if (!files_[k] || chunks.size() < 2) continue;
    const io::OutputMark bulk = total_of(std::span(chunks).subspan(1));
    if (bulk.file_size < 4 * shared_page) continue;
    std::move(chunks.begin() + 1, chunks.end(), std::back_inserter(kept.files[k]));
    io::Chunk ends{"", bulk.text_size, bulk.text_checksum};
    for (const std::uint64_t first : {std::uint64_t{0}, bulk.file_size - shared_page}) {
      for_each_part(kept.files[k], first, first + shared_page,
                    [&](std::uint64_t, std::string_view bytes) { ends.bytes += bytes; });
    }
    chunks.resize(1);
    chunks.push_back(std::move(ends));
    frame.withheld[k] = bulk.file_size;
  }
}

void RangeWriter::place(const std::vector<std::uint64_t>& starts) {
  withheld_.at(placed_++).starts = starts;
}

void RangeWriter::write() {
  if (std::exchange(has_failed_, true)) throw Error("an earlier write has failed");
  for (; placed_ > 0; --placed_) {
    const auto& [outputs, starts] = withheld_.front();
    for (std::size_t k = 0; k < starts.size(); ++k) {
      if (outputs.at(k).empty()) continue;
      const io::File& file = files_[k].value();
      const std::uint64_t start = starts[k];
      const OwnRange own(start, total_of(outputs[k]).file_size);
      for_each_part(outputs[k], own.begin - start, own.end - start,
                    [&](std::uint64_t offset, std::string_view bytes) {
                      file.write_at(start + offset, bytes);
                    });
      file.start_flush(own.begin, own.end - own.begin);
    }
    withheld_.erase(withheld_.begin());
  }
  has_failed_ = false;
}

void RangeWriter::sync() {
  write();
  has_failed_ = true;  // A second fsync can succeed although the first has lost the data.
  for (const std::optional<io::File>& file : files_) {
    if (file) file->sync();
  }
  has_failed_ = false;
}

}  // namespace amorpha::workflow
