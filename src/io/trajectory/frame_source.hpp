#pragma once

// One file's frames, in one format.

#include <amorpha/io/trajectory.hpp>
#include <memory>
#include <optional>

#include "io/line_reader.hpp"

namespace amorpha::io {

struct SourceFrame {
  /// Its count, step, time, three-dimensional cell, place and column names are filled in.
  FrameHeader header = {};
  /// Gives three columns of positions, and sets `is_planar` if the file says so or has no z.
  RawFrame::Parser parser = {};
  bool is_centered = false;  ///< See FlipTracker::advance.
  std::string warning = {};
};

class FrameSource {
 public:
  FrameSource() = default;
  FrameSource(const FrameSource&) = delete;
  FrameSource& operator=(const FrameSource&) = delete;
  virtual ~FrameSource() = default;

  /// The next frame, or nothing at the end. Its parser is usable only if `keep_rows`.
  /// @throws CutOff
  [[nodiscard]] virtual std::optional<SourceFrame> next(const Executor& exec, bool keep_rows) = 0;

  [[nodiscard]] virtual Place place() const = 0;
  virtual void seek(Place place) = 0;
  /// About how many bytes of the file on disk lie before place().
  [[nodiscard]] virtual std::uint64_t file_offset() const = 0;
};

/// A text format is a function that reads the next frame.
using TextFormat = std::optional<SourceFrame>(const Executor& exec, LineReader& lines,
                                              const ReadOptions& options, bool keep_rows);
TextFormat read_lammps_dump, read_lammps_data, read_extended_xyz, read_table;

[[nodiscard]] bool is_gsd(const std::filesystem::path& path);
[[nodiscard]] std::unique_ptr<FrameSource> open_gsd(const std::filesystem::path& path);

enum class Format : std::uint8_t { lammps_dump, lammps_data, extended_xyz, gsd, table };

/// Goes by the file's content, not its name.
[[nodiscard]] Format detect_format(const std::filesystem::path& path);
[[nodiscard]] std::string_view format_name(const std::filesystem::path& path);
[[nodiscard]] std::unique_ptr<FrameSource> open_source(const std::filesystem::path& path,
                                                       const ReadOptions& options);

/// Reads a particle count and holds it to the limit.
[[nodiscard]] Index parse_count(const LineReader& lines, std::string_view word);

/// Reads exactly `count` finite numbers. `what` names them in the message.
[[nodiscard]] std::vector<double> parse_reals(const LineReader& lines,
                                              std::span<const std::string_view> words,
                                              std::size_t count, std::string_view what);

/// Takes the cell of a frame that has none from `options.box`. Without a box, all axes are open.
void give_cell(FrameHeader& header, const ReadOptions& options);

}  // namespace amorpha::io
