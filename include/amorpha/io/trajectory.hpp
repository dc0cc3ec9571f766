#pragma once

#include <amorpha/io/input_file.hpp>
#include <amorpha/io/snapshot.hpp>
#include <amorpha/io/source.hpp>
#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace amorpha::io {

/// The most columns that a frame may have.
inline constexpr Index max_columns = 10'000;

/// The cell for files that have none: plain tables and plain XYZ.
struct Box {
  std::vector<double> lengths;  ///< Two or three.
  double shear = 0.0;           ///< The second vector is (shear · Ly, Ly).
  bool centered = false;        ///< On the origin, rather than starting there.
};

/// What tells a box flip from a large step of shear.
enum class FlipEvidence : std::uint8_t {
  automatic,  ///< The cells, and the particles where those leave a doubt.
  particles,  ///< The particles at every step, for which every frame is parsed.
  cells,      ///< The cells alone: the tilt moves by less than half the cell a frame.
};

/// The frames from `first` up to, but without, `end`.
struct FrameRange {
  Index first = 0;
  Index end = 0;

  friend bool operator==(const FrameRange&, const FrameRange&) = default;
};

/// What files leave unsaid, or say in their own way. docs/formats.md describes each.
struct Supplement {
  std::map<std::string, std::string> renames = {};  ///< The new names of columns, by their old.
  std::vector<double> scale = {};  ///< What the file's lengths along x, y and z are multiplied by.
  std::string atom_style = {};     ///< Of a LAMMPS data file.
  std::filesystem::path topology = {};  ///< Its first frame has the ids and types.
  std::filesystem::path cells = {};     ///< A log or table with each frame's cell.

  friend bool operator==(const Supplement&, const Supplement&) = default;
};

/// How a Trajectory reads its frames' headers and follows their cells.
struct ReadOptions {
  std::optional<Box> box = std::nullopt;
  /// Replaces what the file says about x, y and z.
  std::optional<std::array<bool, 3>> periodic = std::nullopt;
  bool undo_flips = true;
  FlipEvidence flip_evidence = FlipEvidence::automatic;
  /// The stored cell of a frame that counts as the one before the first, for flips.
  std::optional<particles::Cell> preceding_cell = std::nullopt;
  std::function<void(const std::string&)> warn = {};  ///< Hears each warning once.
  /// Reads plain XYZ without a box also if its comment seems to give a cell.
  bool ignore_cell_in_comment = false;
  /// Threads decompress the input ahead of the reader, which then cannot be used after a fork.
  bool reads_ahead = false;
  Supplement supplement = {};
  /// A program is still writing the files, or has yet to begin. A frame counts only once it is
  /// surely whole; see Trajectory::wait_for_more.
  bool is_growing = false;
};

/// What RawFrame::parse takes from a frame's rows.
struct ParseOptions {
  /// 2 ignores z. 0 gives 2 for a frame whose z is constant or absent, else 3.
  int dimension = 0;
  /// With dimension 2, refuses a frame whose z varies, as when 2 was read off an earlier frame.
  bool must_be_planar = false;
  bool diameters = false;  ///< Reads `diameter`, or twice `radius`.
  bool images = true;      ///< Reads the record of unwrapping, if there is one.
  /// Input columns for Snapshot::columns; it is an error if one is missing.
  std::vector<std::string> columns = {};
  bool all_columns = false;  ///< Every column but ids, types and positions.
  /// With `all_columns`, GSD's 32-bit chunks go to Snapshot::packed_columns, which is quicker.
  bool keep_packed = false;
  bool number_rows = true;  ///< If not, Snapshot::ids stays empty where the file has none.
  /// The frame is parsed and left on the executor's device, and not on the host.
  bool on_device = false;
};

/// A frame that has been found but not parsed. Its rows may still be in their file.
class RawFrame {
 public:
  using Parser = std::function<Snapshot(const Executor&, const ParseOptions&)>;

  RawFrame(FrameHeader header, Parser parser)
      : header_(std::move(header)), parser_(std::move(parser)) {}

  /// A file's cells are three-dimensional here: the dimension shows only in the rows.
  [[nodiscard]] const FrameHeader& header() const { return header_; }

  /// Parses the rows, on all of the executor's threads.
  /// @throws FormatError, with file and line, for a bad number, a missing column or a duplicate id.
  [[nodiscard]] Snapshot parse(const Executor& exec, const ParseOptions& options = {}) const;

  /// Whether its z varies, for which it is parsed. A broken frame's does not.
  [[nodiscard]] bool leaves_plane(const Executor& exec) const;

 private:
  FrameHeader header_;
  Parser parser_;
};

/// Thrown under ParseOptions::must_be_planar for a frame whose z varies.
class LeavesPlane : public FormatError {
 public:
  using FormatError::FormatError;
};

/// A later file of a series that is followed was written anew, as by a restart, after it was read.
class SeriesChanged : public FormatError {
 public:
  using FormatError::FormatError;
};

/// Whether the frame has a column for z.
[[nodiscard]] bool has_z(const FrameHeader& header);

/// The frames of a source: files or a pipe in any format that amorpha reads, or those a program
/// supplies. Of a pipe, only the last two frames can be read again.
///
/// Nothing is read until asked for, and frames passed over are parsed only to settle a box flip.
/// One thread may use it at a time.
class Trajectory {
 public:
  /// Opens files, a pattern or a pipe; see Source::paths.
  /// @throws FileError, or FormatError if the order of the files is ambiguous.
  explicit Trajectory(const std::vector<std::filesystem::path>& paths, ReadOptions options = {});
  /// Opens any source, also the frames that a program supplies. It throws as the constructor does.
  [[nodiscard]] static Trajectory open(const Source& source, ReadOptions options = {});
  Trajectory(Trajectory&&) noexcept;
  Trajectory& operator=(Trajectory&&) noexcept;
  ~Trajectory();

  /// The files, in the order in which they are read.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const;
  /// The name of the first file's format, such as "LAMMPS dump".
  [[nodiscard]] std::string_view format() const;
  /// What that format's lengths are in, such as "nm"; empty if they are the program's own.
  [[nodiscard]] std::string_view length_unit() const;

  /// The frame with this index, or nothing past the end. A cut-off last frame is left out with a
  /// warning.
  /// @throws FormatError
  [[nodiscard]] std::optional<RawFrame> read(const Executor& exec, Index index);

  /// As read(), without keeping the rows.
  [[nodiscard]] std::optional<FrameHeader> header(const Executor& exec, Index index);

  /// The number of frames. The first call goes through the rest of the input.
  [[nodiscard]] Index count(const Executor& exec);

  /// With ReadOptions::is_growing, waits until the files change; they are then to be read again.
  /// After `idle_seconds` without a change they count as finished, and later calls give false.
  /// @throws Interrupted, SeriesChanged, or FormatError if the first file is written anew.
  bool wait_for_more(const Executor& exec, double idle_seconds);

  /// The frames that a restart has run again, in rising order, as far as the input has been read.
  [[nodiscard]] const std::vector<FrameRange>& superseded() const;

  /// The index that can be read without going back.
  [[nodiscard]] Index position() const;

  /// How much of the input, from 0 to 1, lies before position().
  [[nodiscard]] double fraction_read() const;

  class Cursor;

 private:
  Trajectory();

  std::unique_ptr<Cursor> cursor_;
};

}  // namespace amorpha::io
