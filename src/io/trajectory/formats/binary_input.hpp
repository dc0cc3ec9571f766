#pragma once

// The bytes of a binary trajectory: headers number by number, and the rest in bulk.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "io/trajectory/frame_source.hpp"

namespace amorpha::io {

inline constexpr std::array byte_orders{std::endian::little, std::endian::big};

/// The number that is stored at `bytes`, which need not be aligned.
template <class T>
[[nodiscard]] T load(const char* bytes, std::endian order = std::endian::native) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  if (order == std::endian::native) return value;
  if constexpr (sizeof(T) == 2)
    value = std::bit_cast<T>(__builtin_bswap16(std::bit_cast<std::uint16_t>(value)));
  if constexpr (sizeof(T) == 4)
    value = std::bit_cast<T>(__builtin_bswap32(std::bit_cast<std::uint32_t>(value)));
  if constexpr (sizeof(T) == 8)
    value = std::bit_cast<T>(__builtin_bswap64(std::bit_cast<std::uint64_t>(value)));
  return value;
}

/// Bytes that are known to exist, in their file or in memory. Any thread may read them.
class Payload {
 public:
  Payload() = default;
  Payload(std::shared_ptr<const File> file, Index offset)
      : file_(std::move(file)), offset_(offset) {}
  /// Keeps the contents of a vector or an Array.
  template <class Values>
  [[nodiscard]] static Payload holding(Values values) {
    const auto owner = std::make_shared<const Values>(std::move(values));
    Payload payload;
    payload.memory_ = {owner, reinterpret_cast<const char*>(owner->data())};
    return payload;
  }

  /// The payload without so many bytes at its start.
  [[nodiscard]] Payload from(Index offset) const;
  void read(Index offset, void* to, Index bytes) const;

 private:
  std::shared_ptr<const File> file_;
  std::shared_ptr<const char> memory_;
  Index offset_ = 0;
};

/// Whatever reads past the end of the data throws CutOff. It goes back only when told to, since
/// compressed data would start again.
class BinaryInput {
 public:
  explicit BinaryInput(ByteStream stream)
      : stream_(std::move(stream)), keeps_frames_(stream_.keeps_frames()) {}

  std::endian order = std::endian::big;
  std::optional<Index> frame;  ///< The number in its file of the one being read, for messages.

  template <class T>
  [[nodiscard]] T get() {
    std::array<char, sizeof(T)> bytes{};
    read(bytes);
    return load<T>(bytes.data(), order);
  }

  template <class T, std::size_t Count>
  [[nodiscard]] std::array<T, Count> get() {
    std::array<T, Count> values{};
    for (T& value : values) value = get<T>();
    return values;
  }

  /// Takes memory only as the bytes arrive.
  [[nodiscard]] std::string copy(Index bytes);
  void skip(Index bytes);
  /// Moves past the bytes, and leaves them in their file if it keeps them. Otherwise the result is
  /// usable only if `keep`.
  [[nodiscard]] Payload take(Index bytes, bool keep);

  /// Fills `bytes` unless the data end first, and returns the count.
  [[nodiscard]] std::size_t read_some(std::span<char> bytes);
  /// @throws CutOff if the end is that of a compressed stream which was broken off.
  [[nodiscard]] bool is_at_end();

  [[nodiscard]] Index offset() const { return offset_; }
  void seek(Index offset) { offset_ = offset; }
  [[nodiscard]] std::uint64_t file_offset() const { return stream_.file_offset_of(offset_); }

  /// "path: frame 3", or the path alone before the frames.
  [[nodiscard]] std::string where() const;

  template <class Refusal = FormatError, class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw Refusal(concat(where(), ": ", parts...));
  }

  /// Holds a frame's number of particles to the limit.
  [[nodiscard]] Index checked_count(std::int64_t count) const;

 private:
  void read(std::span<char> bytes);

  ByteStream stream_;
  bool keeps_frames_;
  Index offset_ = 0;
  std::array<char, 256> buffer_{};  ///< Spares a system call for each number of a header.
  Index buffer_begin_ = 0;
  Index buffer_end_ = 0;
};

/// Frames that follow each other to the end of the file. Place::line counts them.
class SequentialSource : public FrameSource {
 public:
  [[nodiscard]] std::optional<SourceFrame> next(const Executor& exec, bool keep_rows) final;
  [[nodiscard]] Place place() const final;
  void seek(Place place) final;
  [[nodiscard]] std::uint64_t file_offset() const final { return input_.file_offset(); }

 protected:
  explicit SequentialSource(ByteStream stream) : input_(std::move(stream)) {}

  /// The data go on at the input's offset. Gives nothing if they hold no further frame.
  [[nodiscard]] virtual std::optional<SourceFrame> read_frame(Index number, bool keep_rows) = 0;

  BinaryInput input_;
  Index first_frame_offset_ = 0;

 private:
  Index frames_passed_ = 0;
};

}  // namespace amorpha::io
