#pragma once

#include <map>

#include "io/trajectory/files_ahead.hpp"
#include "io/trajectory/joined_source.hpp"

namespace amorpha::io {

/// A trajectory's files, as segments that follow each other in time. A segment is one file, or the
/// files that a run's ranks wrote side by side.
class Segments {
 public:
  /// See Source::paths. It borrows the options. If they say that the input grows, there may be no
  /// segment yet.
  Segments(std::vector<std::filesystem::path> paths, const ReadOptions& options);

  [[nodiscard]] std::size_t size() const { return segments_.size(); }
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
  [[nodiscard]] const std::filesystem::path& first_file(std::size_t segment) const {
    return segments_[segment].files.front();
  }
  [[nodiscard]] std::uint64_t bytes_in(std::size_t segment) const {
    return ends_[segment + 1] - ends_[segment];
  }
  /// The fraction of all bytes that lie before this offset.
  [[nodiscard]] double fraction_before(std::size_t segment, std::uint64_t offset) const;

  /// With several threads, the next segments are decompressed meanwhile.
  /// @throws CutOff if it lacks some ranks' files.
  [[nodiscard]] std::unique_ptr<FrameSource> open(std::size_t segment, int threads);

  /// Whether the segment has changed in the last seconds.
  [[nodiscard]] bool is_being_written(std::size_t segment) const;

  /// Looks for new files and for changes to the old. True if there are any.
  /// @throws SeriesChanged or FormatError if the first `in_use` segments have not only grown.
  bool look_again(std::size_t in_use);

  /// Lists the files as they are, and it is an error if there are none.
  void list(std::size_t in_use);

 private:
  struct Segment {
    std::vector<std::filesystem::path> files;
    std::shared_ptr<JoinedPlaces> places = std::make_shared<JoinedPlaces>();
  };

  /// What a file was like when it was last looked at.
  struct Sight {
    std::uint64_t size = 0;
    std::filesystem::file_time_type time;
    std::uint32_t tail = 0;  ///< A checksum of its last bytes.
  };

  void measure();
  void check_only_grown(std::size_t segment, bool is_last_in_use,
                        const std::filesystem::path& file) const;
  [[nodiscard]] bool are_by_rank();
  [[nodiscard]] std::vector<Segment> grouped_by_rank();
  [[nodiscard]] bool may_lack_ranks();
  [[nodiscard]] std::optional<std::int64_t> first_step(const std::filesystem::path& file);

  std::vector<std::filesystem::path> paths_;
  const ReadOptions& options_;
  std::vector<std::filesystem::path> files_;
  std::vector<Segment> segments_;
  std::vector<std::uint64_t> ends_{0};  ///< The bytes before each segment, and then all.
  bool are_by_rank_ = false;
  std::map<std::filesystem::path, std::int64_t> first_steps_;
  FilesAhead ahead_;
  std::map<std::filesystem::path, Sight> sights_;
};

}  // namespace amorpha::io
