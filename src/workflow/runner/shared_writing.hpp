#pragma once

// A rank writes the bulk of its frames' bytes itself, where the first rank has left room for them.
// The first rank writes each stretch's ends up to a boundary, so that no page of a file is written
// from two machines, which NFS would garble.

#include <optional>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "workflow/runner/frame_output.hpp"

namespace amorpha::workflow {

/// No page is larger.
inline constexpr std::uint64_t shared_page = std::uint64_t{1} << 16;

/// The part of the bytes from `start` on that their own rank writes.
struct OwnRange {
  std::uint64_t begin;
  std::uint64_t end;

  OwnRange(std::uint64_t start, std::uint64_t size)
      : begin((start + shared_page - 1) / shared_page * shared_page),
        end((start + size) / shared_page * shared_page) {}
};

/// Tells a file from one that another machine has under the same name.
[[nodiscard]] std::string stamp_of(const io::File& file);

/// On a rank other than the first.
class RangeWriter {
 public:
  /// Takes those of the partial files that this rank sees with these stamps.
  RangeWriter(const std::vector<std::filesystem::path>& outputs,
              const std::vector<std::string>& stamps);

  [[nodiscard]] bool has_files() const;

  /// Takes the bulk out of a frame's large outputs, and keeps it until it is placed.
  void withhold(FrameOutput& frame);
  /// Says where in each file the earliest frame that is not placed starts. An empty list drops it.
  void place(const std::vector<std::uint64_t>& starts);
  [[nodiscard]] bool awaits_place() const { return placed_ < withheld_.size(); }

  /// Writes what is placed.
  void write();
  /// Writes what is placed, and puts it on the disk.
  void sync();

 private:
  struct Withheld {
    std::vector<std::vector<io::Chunk>> files;
    std::vector<std::uint64_t> starts;
  };

  std::vector<std::optional<io::File>> files_;
  std::vector<Withheld> withheld_;
  std::size_t placed_ = 0;
  bool has_failed_ = false;
};

}  // namespace amorpha::workflow
