#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "io/file.hpp"

namespace amorpha::io {

/// A file's bytes in order, decompressed if it is gzip or zstd.
class ByteStream {
 public:
  explicit ByteStream(const std::filesystem::path& path);
  ByteStream(ByteStream&&) noexcept;
  ByteStream& operator=(ByteStream&&) noexcept;
  ~ByteStream();

  /// Fills `buffer` unless the data end first, and returns the count.
  /// @throws FormatError for damaged compressed data.
  [[nodiscard]] std::size_t read(std::span<char> buffer);

  /// `offset` counts decompressed bytes.
  void seek(std::uint64_t offset);

  [[nodiscard]] bool is_compressed() const { return decoder_ != nullptr; }
  /// The data ended inside a compressed stream, as when its writer was killed.
  [[nodiscard]] bool was_cut_off() const { return cut_off_; }
  /// Bytes taken from the disk.
  [[nodiscard]] std::uint64_t file_offset() const { return file_offset_; }

  class Decoder;

 private:
  void restart();

  File file_;
  std::unique_ptr<Decoder> decoder_;
  std::uint64_t file_offset_ = 0;
  std::uint64_t offset_ = 0;
  bool cut_off_ = false;
};

}  // namespace amorpha::io
