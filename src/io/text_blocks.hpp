#pragma once

// A compressed file's text as numbered blocks of one size.

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "io/decompressor.hpp"

namespace amorpha::io {

struct TextBlock {
  static constexpr std::size_t size = std::size_t{1} << 16;

  std::vector<char> text;         ///< Short only at the end.
  std::uint64_t file_offset = 0;  ///< Of the compressed data that follow.
  bool is_cut_off = false;
};

/// Gives the blocks in order.
class BlockReader {
 public:
  explicit BlockReader(std::unique_ptr<Decompressor> source) : source_(std::move(source)) {}
  BlockReader(const BlockReader&) = delete;
  BlockReader& operator=(const BlockReader&) = delete;
  ~BlockReader();

  /// From now on a thread decompresses up to this many bytes before they are asked for, with
  /// the help of so many others.
  void read_ahead(std::size_t bytes, int threads);

  /// Not to be called after a short block or an exception.
  [[nodiscard]] TextBlock next();

 private:
  TextBlock decode();
  void decode_ahead();

  std::unique_ptr<Decompressor> source_;
  std::mutex mutex_;  ///< Guards all below.
  std::condition_variable has_changed_;
  std::deque<TextBlock> ready_;
  std::size_t most_ready_ = 0;
  std::exception_ptr failure_;  ///< Comes after the ready blocks.
  bool is_stopping_ = false;
  std::thread thread_;
};

/// Keeps blocks in a nameless temporary file, each compressed on its own, so that any can be had
/// again at once.
class BlockSpool {
 public:
  BlockSpool();

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  void add(const TextBlock& block);
  [[nodiscard]] TextBlock at(std::size_t number) const;

 private:
  struct Entry {
    std::uint64_t end;  ///< In the temporary file.
    std::uint64_t file_offset;
  };

  File file_;
  std::deque<Entry> entries_;
  bool ends_cut_off_ = false;
};

}  // namespace amorpha::io
