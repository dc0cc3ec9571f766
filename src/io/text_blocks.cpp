#include "io/text_blocks.hpp"

#include <zstd.h>

#include <amorpha/core/error.hpp>

#include "io/compression.hpp"

namespace amorpha::io {

BlockReader::~BlockReader() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  has_changed_.notify_all();
  thread_.join();
}

void BlockReader::read_ahead(std::size_t bytes, int threads) {
  source_->allow_threads(threads);
  const std::scoped_lock lock(mutex_);
  most_ready_ = bytes / TextBlock::size + 1;
  if (!thread_.joinable()) thread_ = std::thread([this] { decode_ahead(); });
}

TextBlock BlockReader::decode() {
  TextBlock block{.text = std::vector<char>(TextBlock::size)};
  block.text.resize(source_->read(block.text));
  block.file_offset = source_->file_offset();
  block.is_cut_off = source_->was_cut_off();
  return block;
}

void BlockReader::decode_ahead() {
  try {
    for (bool is_last = false; !is_last;) {
      TextBlock block = decode();
      is_last = block.text.size() < TextBlock::size;
      std::unique_lock lock(mutex_);
      ready_.push_back(std::move(block));
      has_changed_.notify_all();
      has_changed_.wait(lock, [&] { return is_stopping_ || ready_.size() < most_ready_; });
      is_last |= is_stopping_;
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    has_changed_.notify_all();
  }
}

TextBlock BlockReader::next() {
  if (!thread_.joinable()) return decode();
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return failure_ || !ready_.empty(); });
  if (ready_.empty()) std::rethrow_exception(failure_);
  TextBlock block = std::move(ready_.front());
  ready_.pop_front();
  has_changed_.notify_all();
  return block;
}

BlockSpool::BlockSpool() : file_(File::temporary()) {}

void BlockSpool::add(const TextBlock& block) {
  const std::uint64_t start = entries_.empty() ? 0 : entries_.back().end;
  const Chunk chunk = make_chunk({block.text.begin(), block.text.end()}, Compression::zstd);
  file_.write_at(start, chunk.bytes);
  entries_.push_back({start + chunk.bytes.size(), block.file_offset});
  ends_cut_off_ = block.is_cut_off;
}

TextBlock BlockSpool::at(std::size_t number) const {
  const std::uint64_t start = number == 0 ? 0 : entries_.at(number - 1).end;
  std::vector<char> bytes(entries_.at(number).end - start);
  bytes.resize(file_.read_at(start, bytes));
  TextBlock block{std::vector<char>(TextBlock::size), entries_[number].file_offset,
                  ends_cut_off_ && number + 1 == size()};
  block.text.resize(check_zstd(
      ZSTD_decompress(block.text.data(), block.text.size(), bytes.data(), bytes.size())));
  return block;
}

}  // namespace amorpha::io
