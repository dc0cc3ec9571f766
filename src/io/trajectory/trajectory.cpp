#include <amorpha/io/trajectory.hpp>
#include <amorpha/particles/flips.hpp>
#include <cmath>

#include "io/at_place.hpp"
#include "io/trajectory/frame_source.hpp"
#include "io/trajectory/series.hpp"

namespace amorpha::io {
namespace {

/// Bookmarks are thinned to stay below this many, so that memory does not follow the frames.
constexpr std::size_t most_bookmarks = 2048;
constexpr int most_warnings_of_a_kind = 5;

void validate(const Box& box) {
  require(box.lengths.size() == 2 || box.lengths.size() == 3, "the box has ", box.lengths.size(),
          " lengths, but needs two or three");
  for (const double length : box.lengths) {
    require(length > 0.0 && std::isfinite(length), "a length of the box is ", length,
            ", but must be positive");
  }
  require(std::isfinite(box.shear), "the shear is ", box.shear, ", but must be finite");
}

/// A 2D run may store no thickness, and flips must be followed before its rows show that it is 2D.
particles::Cell open_if_flat(particles::Cell cell) {
  if (cell.dimension == 2) cell.vectors[2] = {};
  cell.dimension = 3;
  if (cell.vectors[2][2] == 0.0 && cell.vectors[0][2] == 0.0 && cell.vectors[1][2] == 0.0) {
    cell.vectors[2] = {};
    cell.periodic[2] = false;
  }
  return cell;
}

}  // namespace

class Trajectory::Cursor {
 public:
  Cursor(Series series, ReadOptions options)
      : files(std::move(series.files)),
        format(detect_format(files.front())),
        options_(std::move(options)) {
    if (options_.box) validate(*options_.box);
    for (const std::filesystem::path& file : files) {
      file_starts_.push_back(total_size_);
      total_size_ += File::for_reading(file).size();
    }
    if (options_.preceding_cell) at_.flips.advance(open_if_flat(*options_.preceding_cell));
    bookmarks_.push_back(at_);
  }

  std::optional<SourceFrame> go_to(const Executor& exec, Index index, bool keep_rows) {
    require(index >= 0, "the frame index is ", index, ", but must not be negative");
    if (count && index >= *count) return std::nullopt;
    const Bookmark& nearest =
        bookmarks_[std::min(static_cast<std::size_t>(index / spacing_), bookmarks_.size() - 1)];
    if (index < at_.index || nearest.index > at_.index) return_to(nearest);
    try {
      for (;;) {
        const bool is_wanted = at_.index == index;
        std::optional<SourceFrame> frame = next(exec, is_wanted && keep_rows);
        if (!frame || is_wanted) return frame;
      }
    } catch (...) {
      source_.reset();  // It stopped mid-frame; the next call starts again from `at_`.
      throw;
    }
  }

  [[nodiscard]] Index position() const { return at_.index; }

  [[nodiscard]] double fraction_read() const {
    if (at_.file >= files.size() || total_size_ == 0) return 1.0;
    return static_cast<double>(file_starts_[at_.file] + (source_ ? source_->file_offset() : 0)) /
           static_cast<double>(total_size_);
  }

  const std::vector<std::filesystem::path> files;
  const Format format;
  std::optional<Index> count;

 private:
  /// All that is needed to go on from just before a frame.
  struct Bookmark {
    Index index = 0;
    std::size_t file = 0;
    Place place;
    particles::FlipTracker flips;
    std::optional<std::int64_t> last_step;
  };

  void return_to(const Bookmark& bookmark) {
    if (source_ && bookmark.file == at_.file) {
      source_->seek(bookmark.place);
    } else {
      source_.reset();
    }
    at_ = bookmark;
  }

  /// The next frame of this file or a later one.
  std::optional<SourceFrame> next_in_files(const Executor& exec, bool keep_rows) {
    for (; at_.file < files.size(); ++at_.file, at_.place = {}, source_.reset()) {
      const bool is_last = at_.file + 1 == files.size();
      try {
        if (!source_) {
          const std::uint64_t end = is_last ? total_size_ : file_starts_[at_.file + 1];
          check_not_shrunk(files[at_.file], end - file_starts_[at_.file],
                           File::for_reading(files[at_.file]).size());
          source_ = open_source(files[at_.file], options_);
          if (at_.place.offset > 0) source_->seek(at_.place);
        }
        if (std::optional<SourceFrame> frame = source_->next(exec, keep_rows)) return frame;
        if (at_.place.offset == 0) {
          throw CutOff(concat(files[at_.file].string(), ":1: the file holds no frame"));
        }
      } catch (const CutOff& cut) {
        if (!is_last || at_.index == 0) throw;
        warn(concat(cut.what(), "; this cut-off last frame is left out"), cut_off_warnings_);
      }
    }
    return std::nullopt;
  }

  std::optional<SourceFrame> next(const Executor& exec, bool keep_rows) {
    if (exec.stop_requested()) throw Interrupted();
    std::optional<SourceFrame> frame = next_in_files(exec, keep_rows);
    if (!frame) {
      count = at_.index;
      return frame;
    }
    FrameHeader& header = frame->header;
    header.index = at_.index;
    check_cell(header);
    if (options_.periodic) std::ranges::copy(*options_.periodic, header.cell.periodic.begin());
    undo_flips(*frame);
    if (!frame->warning.empty()) warn(frame->warning, source_warnings_);
    if (header.step && at_.last_step && *header.step <= *at_.last_step) {
      warn(concat(header.place, ": step ", *header.step,
                  " is repeated or out of order, as after a "
                  "restart; it is kept as frame ",
                  header.index),
           step_warnings_);
    }
    at_.last_step = header.step;
    at_.place = source_->place();
    frames_seen_ = std::max(frames_seen_, ++at_.index);
    remember();
    return frame;
  }

  /// A pattern can catch a stray table, such as an earlier result.
  void check_cell(const FrameHeader& header) {
    if (header.index == 0) first_lacks_cell_ = header.cell_was_given;
    if (options_.box || header.cell_was_given == first_lacks_cell_) return;
    throw FormatError(concat(header.place,
                             first_lacks_cell_ ? ": this frame has a cell, but the first has none"
                                               : ": this frame has no cell, but the first has one",
                             "; check that it belongs to the trajectory"));
  }

  void undo_flips(SourceFrame& frame) {
    FrameHeader& header = frame.header;
    header.unflipped = header.cell;
    if (!options_.undo_flips || header.cell_was_given) return;
    const particles::UnflippedCell result = at_place(
        header, [&] { return at_.flips.advance(open_if_flat(header.cell), frame.is_centered); });
    header.unflipped = result.cell;
    header.flipped = result.flipped;
    if (!result.ambiguous) return;
    warn(concat(header.place,
                ": the tilt moved by over 0.45 of the cell since the previous frame, "
                "so a box flip cannot be told from true shear; if the box never flips, pass "
                "--flips none"),
         flip_warnings_);
  }

  void remember() {
    if (at_.index != std::ssize(bookmarks_) * spacing_) return;
    bookmarks_.push_back(at_);
    if (bookmarks_.size() < most_bookmarks) return;
    spacing_ *= 2;
    std::erase_if(bookmarks_, [&](const Bookmark& mark) { return mark.index % spacing_ != 0; });
  }

  void warn(const std::string& message, int& given) const {
    if (!options_.warn || at_.index < frames_seen_ || given >= most_warnings_of_a_kind) return;
    options_.warn(++given < most_warnings_of_a_kind ? message
                                                    : message + " (no more of these are shown)");
  }

  ReadOptions options_;
  std::vector<std::uint64_t> file_starts_;
  std::uint64_t total_size_ = 0;
  std::unique_ptr<FrameSource> source_;
  Bookmark at_;
  std::vector<Bookmark> bookmarks_;  ///< Before frames 0, spacing_, 2 spacing_, ….
  Index spacing_ = 1;
  Index frames_seen_ = 0;
  bool first_lacks_cell_ = false;
  int cut_off_warnings_ = 0;
  int source_warnings_ = 0;
  int step_warnings_ = 0;
  int flip_warnings_ = 0;
};

Trajectory::Trajectory(const std::vector<std::filesystem::path>& paths, ReadOptions options)
    : cursor_(std::make_unique<Cursor>(list_series(paths, options.warn), std::move(options))) {}
Trajectory::Trajectory(Trajectory&&) noexcept = default;
Trajectory& Trajectory::operator=(Trajectory&&) noexcept = default;
Trajectory::~Trajectory() = default;

const std::vector<std::filesystem::path>& Trajectory::files() const { return cursor_->files; }
Format Trajectory::format() const { return cursor_->format; }
Index Trajectory::position() const { return cursor_->position(); }
double Trajectory::fraction_read() const { return cursor_->fraction_read(); }

std::optional<RawFrame> Trajectory::read(const Executor& exec, Index index) {
  std::optional<SourceFrame> frame = cursor_->go_to(exec.host(), index, true);
  if (!frame) return std::nullopt;
  return RawFrame(std::move(frame->header), std::move(frame->parser));
}

std::optional<FrameHeader> Trajectory::header(const Executor& exec, Index index) {
  std::optional<SourceFrame> frame = cursor_->go_to(exec.host(), index, false);
  return frame ? std::optional(std::move(frame->header)) : std::nullopt;
}

Index Trajectory::count(const Executor& exec) {
  static_cast<void>(header(exec, std::numeric_limits<Index>::max()));
  return cursor_->count.value_or(0);
}

}  // namespace amorpha::io
