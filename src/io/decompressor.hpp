#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "io/file.hpp"

namespace amorpha::io {

/// The bytes in a gzip, zstd, bzip2 or xz file, from its start.
class Decompressor {
 public:
  /// Threads that share one file do about three times the work, which fewer than these cannot
  /// spare.
  static constexpr int fewest_sharing = 8;

  /// Null if the file is in none of these formats.
  /// @throws FormatError if this build lacks the library for it.
  [[nodiscard]] static std::unique_ptr<Decompressor> open(std::shared_ptr<const File> file);

  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  /// Fills `buffer` unless the data end first, and returns the count.
  /// @throws FormatError for damaged data.
  [[nodiscard]] std::size_t read(std::span<char> buffer);

  /// Lets it start this many threads, if its format allows. Any thread may call this.
  void allow_threads(int count) { threads = count; }

  /// The data ended inside a compressed stream's text, as when its writer was killed.
  [[nodiscard]] bool was_cut_off() const { return cut_off_; }
  /// The offset in the file of the first byte that is not yet decoded.
  [[nodiscard]] std::uint64_t file_offset() const { return taken_ - pending.size(); }

 protected:
  Decompressor() = default;

  /// Moves data from `pending` to `output`, shortening both. Returns the fault, or null.
  virtual const char* decode(std::span<char>& output) = 0;

  /// The bytes where a flushed stream breaks off and a restarted run appends another: 4 of the
  /// first, and then some of the second. Empty if the format has no such sign.
  [[nodiscard]] virtual std::string_view joint() const { return {}; }
  virtual void begin_member() {}

  [[nodiscard]] const std::shared_ptr<const File>& file() const { return file_; }
  /// Makes the input from this offset on pending.
  void seek(std::uint64_t offset);

  // NOLINTBEGIN(*-non-private-member-variables-in-classes)
  std::atomic<int> threads = 1;
  std::span<char> pending;
  bool inside_stream = false;
  bool has_all_text = false;  ///< Of the stream, of which only a checksum is left.
                              // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  std::shared_ptr<const File> file_;
  std::vector<char> input_ = std::vector<char>(std::size_t{1} << 17);
  std::uint64_t taken_ = 0;
  bool is_at_joint_ = false;  ///< Past `pending`.
  bool cut_off_ = false;
};

}  // namespace amorpha::io
