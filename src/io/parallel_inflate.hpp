#pragma once

// Inflates one deflate stream on several threads, after Kerbiriou and Chikhi (IPDPSW 2019). The
// input is cut into stretches where blocks seem to start. A stretch may copy from the 32 KiB of
// text before it, which is not yet known, so it is inflated twice with made-up windows. Where the
// two results differ, they spell the place in the window that the byte came from.

#include <isa-l/igzip_lib.h>

#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "io/file.hpp"

namespace amorpha::io {

/// The start of a block, with all that is needed to go on from there.
struct InflatePoint {
  std::uint64_t bit = 0;  ///< In the file.
  std::vector<std::uint8_t> window = {};
  std::uint32_t checksum = 0;  ///< Of the text so far.
  std::uint64_t size = 0;
};

/// Sets a fresh state to go on from the point, with the input from the first whole byte after it.
void resume_inflate(const File& file, const InflatePoint& point, inflate_state& state);

class ParallelInflate {
 public:
  /// The bytes of input that one thread takes at a time.
  static constexpr std::uint64_t stretch_bytes = std::uint64_t{1} << 20;

  /// The stream starts at this offset.
  ParallelInflate(std::shared_ptr<const File> file, std::uint64_t offset, int threads);

  /// Moves some text to `output`, and shortens that. False if a serial decoder must go on from
  /// point(): near the stream's end, or before damage or anything unusual.
  bool read(std::span<char>& output);

  [[nodiscard]] const InflatePoint& point() const { return point_; }

 private:
  /// The bit and window at a stretch's end; nothing if it or an earlier one has failed.
  using Handover = std::shared_future<std::optional<InflatePoint>>;

  struct Stretch {
    std::vector<std::uint8_t> text;
    InflatePoint end;  ///< Its checksum and size are those of this text alone.
  };

  static std::optional<Stretch> inflate_stretch(const File& file, std::uint64_t offset,
                                                bool is_first, const Handover& before,
                                                std::promise<std::optional<InflatePoint>> after);
  void start_stretch(bool is_first);

  std::shared_ptr<const File> file_;
  InflatePoint point_;
  std::uint64_t next_offset_;
  Handover last_handover_;
  std::deque<std::future<std::optional<Stretch>>> stretches_;
  std::vector<std::uint8_t> text_;
  std::size_t given_ = 0;
};

}  // namespace amorpha::io
