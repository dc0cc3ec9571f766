#include "io/trajectory/files_ahead.hpp"

#include <algorithm>
#include <amorpha/core/error.hpp>

#include "io/decompressor.hpp"

namespace amorpha::io {
namespace {

/// Starting a thread takes as long as decompressing this.
constexpr std::uint64_t smallest_threaded = std::uint64_t{1} << 15;
/// What a long file is kept ahead by.
constexpr std::size_t lead = std::size_t{4} << 20;
/// Later files gain only if they are decompressed whole, and all of them may take this much.
constexpr std::uint64_t most_ahead = std::uint64_t{1} << 30;
/// In a larger file, several threads have enough to do.
constexpr std::uint64_t largest_beside = std::uint64_t{1} << 26;
/// Columns of digits shrink to about two fifths.
constexpr std::uint64_t expansion = 4;

}  // namespace

ByteStream FilesAhead::open(const std::vector<std::filesystem::path>& files, std::size_t file,
                            int threads) {
  // A step back wraps around, as does a file's number with it.
  const std::size_t step = last_ && *last_ != file ? file - *last_ : 1;
  last_ = file;
  std::map<std::size_t, ByteStream> earlier = std::exchange(started_, {});
  auto own = earlier.extract(file);
  ByteStream stream = own ? std::move(own.mapped()) : ByteStream(files[file]);
  const std::uint64_t size = stream.file()->size();
  if (threads == 1 || !stream.is_compressed() || size < smallest_threaded) return stream;

  std::uint64_t count = std::min<std::uint64_t>(threads - 1, most_ahead / (expansion * size));
  if (size > largest_beside && threads >= Decompressor::fewest_sharing) count = 0;
  for (std::size_t next = file + step; next < files.size() && started_.size() < count;
       next += step) {
    if (started_.insert(earlier.extract(next)).inserted) continue;
    try {
      started_.emplace(next, files[next]).first->second.read_ahead(expansion * size);
    } catch (const Error&) {
      break;  // It fails again in its turn.
    }
  }
  if (!own) stream.read_ahead(lead, threads - static_cast<int>(started_.size()));
  return stream;
}

}  // namespace amorpha::io
