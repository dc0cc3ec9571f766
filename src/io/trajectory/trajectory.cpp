#include <amorpha/io/trajectory.hpp>
#include <cmath>
#include <deque>

#include "io/trajectory/frame_source.hpp"
#include "io/trajectory/history.hpp"
#include "io/trajectory/series.hpp"

namespace amorpha::io {
namespace {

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

RawFrame::Parser without_images(RawFrame::Parser parser) {
  return [parser = std::move(parser)](const Executor& exec, const ParseOptions& options) {
    Snapshot frame = parser(exec, options);
    frame.images = {};
    return frame;
  };
}

/// The same number for the same files, and never 0.
std::uint64_t history_of(const std::vector<std::filesystem::path>& files) {
  std::string names;
  for (const std::filesystem::path& file : files)
    names += absolute(file).lexically_normal().string() + '\n';
  return std::hash<std::string>{}(names) | 1U;
}

}  // namespace

class Trajectory::Cursor {
 public:
  Cursor(std::vector<std::filesystem::path> series, ReadOptions options)
      : files(std::move(series)),
        format(format_name(files.front())),
        options_(std::move(options)),
        history_(options_),
        history_number_(options_.undo_flips ? history_of(files) : 0) {
    if (options_.box) validate(*options_.box);
    for (const std::filesystem::path& file : files) {
      file_starts_.push_back(total_size_);
      total_size_ += File::for_reading(file).size();
    }
  }

  std::optional<SourceFrame> go_to(const Executor& exec, Index index, bool keep_rows) {
    require(index >= 0, "the frame index is ", index, ", but must not be negative");
    if (count && index >= *count) return std::nullopt;
    const Index nearest = std::min(index, history_.size());
    if (nearest != index_) return_to(nearest);
    try {
      for (;;) {
        const bool is_wanted = index_ == index;
        std::optional<SourceFrame> frame = next(exec, is_wanted && keep_rows);
        if (!frame || is_wanted) return frame;
      }
    } catch (...) {
      source_.reset();  // It stopped mid-frame; the next call starts again from `at_`.
      throw;
    }
  }

  [[nodiscard]] Index position() const { return index_; }
  [[nodiscard]] const std::vector<FrameRange>& superseded() const { return history_.superseded(); }

  [[nodiscard]] double fraction_read() const {
    if (at_.file >= files.size() || total_size_ == 0) return 1.0;
    return static_cast<double>(file_starts_[at_.file] + (source_ ? source_->file_offset() : 0)) /
           static_cast<double>(total_size_);
  }

  const std::vector<std::filesystem::path> files;
  const std::string_view format;
  std::optional<Index> count;

 private:
  /// A place in the series, between two frames.
  struct Bookmark {
    std::size_t file = 0;
    Place place;
  };

  /// Only a frame's first reading gives warnings.
  [[nodiscard]] bool is_at_new_frame() const { return index_ == history_.size(); }

  void return_to(Index index) {
    const Bookmark& bookmark = index < history_.size() ? starts_[index] : past_known_;
    if (source_ && bookmark.file == at_.file) {
      source_->seek(bookmark.place);
    } else {
      source_.reset();
    }
    at_ = bookmark;
    index_ = index;
  }

  /// With a reader of its own, which mostly moves forward, as compressed files need.
  RawFrame reread(const Executor& exec, Index index) {
    if (last_reread_ && last_reread_->header().index == index) return *last_reread_;
    const Bookmark& start = starts_[index];
    std::unique_ptr<FrameSource> source = std::move(rereader_);
    if (!source || start.file != rereader_file_) source = open_source(files[start.file], options_);
    if (source->place().offset != start.place.offset) source->seek(start.place);
    std::optional<SourceFrame> frame = source->next(exec, true);
    if (!frame)
      throw FormatError(concat(files[start.file].string(), " has shrunk while it was read"));
    rereader_ = std::move(source);
    rereader_file_ = start.file;
    describe(frame->header, index);
    frame->header.unflipped = frame->header.cell;
    if (frame->is_centered || frame->header.cell_was_given)
      frame->parser = without_images(std::move(frame->parser));
    return last_reread_.emplace(std::move(frame->header), std::move(frame->parser));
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
        if (!is_last || index_ == 0) throw;
        if (is_at_new_frame()) {
          warn(concat(cut.what(), "; this cut-off last frame is left out"), cut_off_warnings_);
        }
      }
    }
    return std::nullopt;
  }

  std::optional<SourceFrame> next(const Executor& exec, bool keep_rows) {
    if (exec.stop_requested()) throw Interrupted();
    std::optional<SourceFrame> frame = next_in_files(exec, keep_rows);
    if (!frame) {
      count = index_;
      return frame;
    }
    FrameHeader& header = frame->header;
    describe(header, index_);
    check_cell(header);
    if (is_at_new_frame()) {
      if (!frame->warning.empty()) warn(frame->warning, source_warnings_);
      add_to_history(exec, header);
    }
    history_.unflip(header, frame->is_centered);
    // HOOMD-blue's images do not survive a flip, and a table's ix and iy need not be images.
    if (header.cell_was_given || (frame->is_centered && header.unflipped != header.cell)) {
      frame->parser = without_images(std::move(frame->parser));
    }
    at_.place = source_->place();
    if (++index_ == history_.size()) past_known_ = at_;
    return frame;
  }

  void describe(FrameHeader& header, Index index) const {
    header.index = index;
    header.history = history_number_;
    header.has_origin &= !header.cell_was_given;
    if (options_.periodic) std::ranges::copy(*options_.periodic, header.cell.periodic.begin());
  }

  void add_to_history(const Executor& exec, const FrameHeader& header) {
    starts_.resize(static_cast<std::size_t>(index_));
    starts_.push_back(at_);
    if (last_reread_ && last_reread_->header().index < index_ - 1) last_reread_.reset();
    const auto again = [&](Index index) { return reread(exec, index); };
    for (const std::string& warning : history_.add(exec, header, at_.place.offset == 0, again)) {
      warn(warning, history_warnings_);
    }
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

  void warn(const std::string& message, int& given) const {
    if (!options_.warn || given >= most_warnings_of_a_kind) return;
    options_.warn(++given < most_warnings_of_a_kind ? message
                                                    : message + " (no more of these are shown)");
  }

  ReadOptions options_;
  std::vector<std::uint64_t> file_starts_;
  std::uint64_t total_size_ = 0;
  std::unique_ptr<FrameSource> source_;
  Bookmark at_;
  Index index_ = 0;  ///< Of the frame at `at_`.
  History history_;
  std::uint64_t history_number_;
  std::deque<Bookmark> starts_;  ///< Of each frame of the history.
  Bookmark past_known_;
  std::unique_ptr<FrameSource> rereader_;
  std::size_t rereader_file_ = 0;
  std::optional<RawFrame> last_reread_;
  bool first_lacks_cell_ = false;
  int cut_off_warnings_ = 0;
  int source_warnings_ = 0;
  int history_warnings_ = 0;
};

Trajectory::Trajectory(const std::vector<std::filesystem::path>& paths, ReadOptions options)
    : cursor_(std::make_unique<Cursor>(list_series(paths, options.warn), std::move(options))) {}
Trajectory::Trajectory(Trajectory&&) noexcept = default;
Trajectory& Trajectory::operator=(Trajectory&&) noexcept = default;
Trajectory::~Trajectory() = default;

const std::vector<std::filesystem::path>& Trajectory::files() const { return cursor_->files; }
std::string_view Trajectory::format() const { return cursor_->format; }
const std::vector<FrameRange>& Trajectory::superseded() const { return cursor_->superseded(); }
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
