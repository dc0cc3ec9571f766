#include "io/byte_stream.hpp"

#include <algorithm>
#include <amorpha/core/error.hpp>
#include <amorpha/io/input_file.hpp>

#include "io/pipe.hpp"
#include "io/text_blocks.hpp"

namespace amorpha::io {

/// The blocks of a compressed file, in any order.
class ByteStream::Text {
 public:
  Text(std::shared_ptr<const File> file, std::unique_ptr<Decompressor> source)
      : file_(std::move(file)), reader_(std::in_place, std::move(source)) {}

  void read_ahead(std::size_t bytes, int threads) {
    ahead_ = bytes;
    threads_ = threads;
    if (reader_ && !has_ended_) reader_->read_ahead(bytes, threads);
  }

  /// The block with this number, or the last one if there are fewer.
  const TextBlock& block(std::size_t wanted) {
    if (number_ == wanted) return block_;
    if (spool_ && spool_->size() > 0 && (wanted < spool_->size() || has_ended_)) {
      wanted = std::min(wanted, spool_->size() - 1);
      block_ = spool_->at(wanted);
      number_ = wanted;
      return block_;
    }
    if (!reader_ || wanted < decoded_) restart();
    try {
      while (decoded_ <= wanted && !has_ended_) {
        block_ = reader_->next();
        if (spool_) spool_->add(block_);
        number_ = decoded_++;
        has_ended_ = block_.text.size() < TextBlock::size;
        furthest_ = std::max(furthest_, decoded_);
        ++work_;
      }
    } catch (...) {
      reader_.reset();
      spool_.reset();
      number_.reset();
      throw;
    }
    return block_;
  }

  /// The offset of the block that was given last.
  [[nodiscard]] std::uint64_t start() const { return number_.value_or(0) * TextBlock::size; }

  [[nodiscard]] double compression_ratio() const {
    return static_cast<double>(block_.file_offset) /
           static_cast<double>(std::max<std::uint64_t>(start() + block_.text.size(), 1));
  }

 private:
  void restart() {
    // A job passes over a file up to three times. A small one is soon decompressed however often.
    constexpr std::size_t most_passes = 4;
    constexpr std::size_t free_blocks = 256;
    reader_.reset();
    std::unique_ptr<Decompressor> source = Decompressor::open(file_);
    if (!source) throw FormatError(file_->name().string() + ": the file changed while it was read");
    if (work_ > most_passes * furthest_ + free_blocks) spool_.emplace();
    decoded_ = 0;
    has_ended_ = false;
    reader_.emplace(std::move(source));
    if (ahead_ > 0) reader_->read_ahead(ahead_, threads_);
  }

  std::shared_ptr<const File> file_;
  std::optional<BlockReader> reader_;
  std::optional<BlockSpool> spool_;
  TextBlock block_;
  std::optional<std::size_t> number_;
  std::size_t decoded_ = 0;  ///< By this reader, in blocks like the next two.
  std::size_t furthest_ = 0;
  std::size_t work_ = 0;
  std::size_t ahead_ = 0;
  int threads_ = 1;
  bool has_ended_ = false;
};

ByteStream::ByteStream(const std::filesystem::path& path)
    : file_(std::make_shared<File>(File::for_reading(path))) {
  if (std::unique_ptr<Decompressor> source = Decompressor::open(file_))
    text_ = std::make_unique<Text>(file_, std::move(source));
}
ByteStream::ByteStream(ByteStream&&) noexcept = default;
ByteStream& ByteStream::operator=(ByteStream&&) noexcept = default;
ByteStream::~ByteStream() = default;

void ByteStream::read_ahead(std::size_t bytes, int threads) {
  if (text_) text_->read_ahead(bytes, threads);
}

bool ByteStream::keeps_frames() const {
  // Such frames keep their file open, and small files may be many.
  constexpr std::uint64_t smallest = std::uint64_t{1} << 20;
  return !hands_out_copies_ && !is_compressed() && file_->pipe() == nullptr &&
         file_->size() >= smallest;
}

std::size_t ByteStream::ready(std::size_t most) const {
  if (is_compressed() || file_->pipe() == nullptr) return most;
  return std::min<std::uint64_t>(most, file_->pipe()->ready_from(offset_));
}

std::size_t ByteStream::read(std::span<char> buffer) {
  std::size_t count = text_ ? 0 : file_->read_at(offset_, buffer);
  cut_off_ = false;
  while (text_ && count < buffer.size()) {
    const TextBlock& block = text_->block((offset_ + count) / TextBlock::size);
    const std::uint64_t skipped = offset_ + count - text_->start();
    if (skipped >= block.text.size()) {
      cut_off_ = block.is_cut_off;
      break;
    }
    const std::size_t taken = std::min(buffer.size() - count, block.text.size() - skipped);
    std::copy_n(&block.text[skipped], taken, &buffer[count]);
    count += taken;
  }
  offset_ += count;
  return count;
}

std::uint64_t ByteStream::file_offset_of(std::uint64_t offset) const {
  if (!text_) return offset;
  return static_cast<std::uint64_t>(static_cast<double>(offset) * text_->compression_ratio());
}

ReadBytes open_input(const std::filesystem::path& path) {
  return [path, stream = std::make_shared<ByteStream>(path)](std::span<char> buffer) {
    const std::size_t count = stream->read(buffer);
    if (stream->was_cut_off()) {
      throw FormatError(concat(path.string(), ": the compressed data end early"));
    }
    return count;
  };
}

}  // namespace amorpha::io
