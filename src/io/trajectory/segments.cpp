#include "io/trajectory/segments.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "io/compression.hpp"
#include "io/trajectory/series.hpp"

namespace amorpha::io {
namespace {

/// The files that may be the second rank's, if the first file is the first rank's: the next one,
/// and those whose names have a 1 for one of its zeros.
std::set<std::filesystem::path> possible_second_ranks(
    const std::vector<std::filesystem::path>& files) {
  std::set<std::filesystem::path> found{files[1]};
  const std::string& first = files[0].native();
  for (std::size_t at = first.find('0'); at != std::string::npos; at = first.find('0', at + 1)) {
    const std::filesystem::path other = std::string(first).replace(at, 1, "1");
    if (std::ranges::count(files, other) > 0) found.insert(other);
  }
  return found;
}

/// Whether the files' first frames have one cell, and no id in common.
bool are_parts_of_a_frame(const std::vector<std::filesystem::path>& files,
                          const ReadOptions& options) {
  const Executor exec = Executor::cpu(1);
  try {
    const auto frame =
        open_joined(files, std::make_shared<JoinedPlaces>(), options)->next(exec, true);
    return frame && frame->parser(exec, {.images = false}).has_ids;
  } catch (const FormatError&) {
    return false;  // A fault of the files themselves comes again in its turn.
  }
}

/// A checksum of the last bytes before `size`, but for those of a header, where DCD counts its
/// frames.
std::uint32_t tail_checksum(const std::filesystem::path& path, std::uint64_t size) {
  constexpr std::uint64_t header = 32;
  std::string bytes(std::min<std::uint64_t>(size - std::min(size, header), 512), '\0');
  bytes.resize(File(path, O_RDONLY | O_NONBLOCK).read_at(size - bytes.size(), bytes));
  return checksum_of(bytes);
}

}  // namespace

Segments::Segments(std::vector<std::filesystem::path> paths, const ReadOptions& options)
    : paths_(std::move(paths)), options_(options) {
  are_by_rank_ = std::ranges::any_of(paths_, names_ranks);
  if (options_.is_growing) {
    look_again(0);
  } else {
    list(0);
  }
}

std::optional<std::int64_t> Segments::first_step(const std::filesystem::path& file) {
  if (const auto known = first_steps_.find(file); known != first_steps_.end()) return known->second;
  try {
    const std::optional<std::int64_t> step = first_step_of(file);
    if (step) first_steps_[file] = *step;
    return step;
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

bool Segments::are_by_rank() {
  if (are_by_rank_ || files_.size() < 2) return are_by_rank_;
  const std::optional<std::int64_t> step = first_step(files_[0]);
  return step && std::ranges::any_of(possible_second_ranks(files_), [&](const auto& other) {
           return first_step(other) == step && are_parts_of_a_frame({files_[0], other}, options_);
         });
}

auto Segments::grouped_by_rank() -> std::vector<Segment> {
  const bool by_name = std::ranges::any_of(paths_, names_ranks);
  std::vector<Segment> groups;
  std::map<std::string, std::size_t> places;
  std::vector<std::filesystem::path> unbegun;  // Only just opened, or so when the run was killed.
  for (const std::filesystem::path& file : files_) {
    const std::optional<std::int64_t> step = by_name ? std::nullopt : first_step(file);
    if (!by_name && !step) {
      unbegun.push_back(file);
      continue;
    }
    const auto [place, is_new] =
        places.emplace(step ? concat(*step) : without_rank(file, paths_), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].files.push_back(file);
  }
  if (unbegun.empty() || options_.is_growing) return groups;
  if (groups.empty() || (groups.size() > 1 && groups.back().files.size() >= groups[0].files.size()))
    groups.emplace_back();
  groups.back().files.insert(groups.back().files.end(), unbegun.begin(), unbegun.end());
  return groups;
}

/// Until a second step has begun, an empty file may be another rank's part of the first.
bool Segments::may_lack_ranks() {
  std::set<std::int64_t> steps;
  bool has_empty = false;
  for (auto file = files_.begin(); file != files_.end() && steps.size() < 2; ++file) {
    if (const std::optional<std::int64_t> step = first_step(*file)) steps.insert(*step);
    has_empty |= File::for_reading(*file).size() == 0;
  }
  return has_empty && steps.size() == 1;
}

void Segments::list(std::size_t in_use) {
  files_ = list_series(paths_, segments_.empty() ? options_.warn : nullptr);
  are_by_rank_ = are_by_rank();
  std::vector<Segment> found;
  if (are_by_rank_) {
    found = grouped_by_rank();
  } else {
    for (const std::filesystem::path& file : files_) found.push_back({{file}, nullptr});
  }
  if (options_.is_growing && in_use == 0 && may_lack_ranks()) found.clear();
  for (std::size_t k = 0; k < in_use; ++k) {
    if (k >= found.size() || found[k].files != segments_[k].files) {
      throw SeriesChanged(concat(first_file(k).string(), ": the series has changed at or before ",
                                 "this file, which was already read; run the job again"));
    }
    found[k].places = segments_[k].places;
  }
  segments_ = std::move(found);
  measure();
}

void Segments::measure() {
  ends_.resize(1);
  for (const Segment& segment : segments_) {
    ends_.push_back(ends_.back());
    for (const std::filesystem::path& file : segment.files)
      ends_.back() += File::for_reading(file).size();
  }
}

void Segments::check_only_grown(std::size_t segment, bool is_last_in_use,
                                const std::filesystem::path& file) const {
  const auto seen = sights_.find(file);
  if (seen == sights_.end()) return;
  const std::uint64_t size = File::for_reading(file).size();
  if (segment == 0) check_not_shrunk(file, seen->second.size, size);
  // A format with an index also writes before its end.
  if (size >= seen->second.size && (tail_checksum(file, seen->second.size) == seen->second.tail ||
                                    (is_last_in_use && !format_of(file).is_sequential))) {
    return;
  }
  const std::string message = file.string() + ": the file was written anew after it was read";
  if (segment == 0) throw FormatError(message);
  throw SeriesChanged(message + ", as by a restart; run the job again");
}

bool Segments::look_again(std::size_t in_use) {
  std::optional<std::vector<std::filesystem::path>> present = present_files(paths_);
  if (!present) return false;
  if (!options_.supplement.cells.empty()) present->push_back(options_.supplement.cells);
  std::map<std::filesystem::path, Sight> changed;
  for (const std::filesystem::path& file : *present) {
    std::error_code absent;
    Sight sight{.size = file_size(file, absent), .time = last_write_time(file, absent)};
    const auto seen = sights_.find(file);
    if (absent || (seen != sights_.end() && seen->second.size == sight.size &&
                   seen->second.time == sight.time))
      continue;
    sight.tail = tail_checksum(file, sight.size);
    changed[file] = sight;
  }
  if (changed.empty()) return false;
  for (std::size_t k = 0; k < in_use; ++k) {
    for (const std::filesystem::path& file : segments_[k].files) {
      if (changed.contains(file)) check_only_grown(k, k + 1 == in_use, file);
    }
  }
  for (const auto& [file, sight] : changed) sights_[file] = sight;
  list(in_use);
  ahead_ = {};
  return true;
}

bool Segments::is_being_written(std::size_t segment) const {
  return std::ranges::any_of(segments_[segment].files, [](const std::filesystem::path& file) {
    std::error_code absent;
    return std::filesystem::file_time_type::clock::now() - last_write_time(file, absent) <
           std::chrono::seconds(10);
  });
}

double Segments::fraction_before(std::size_t segment, std::uint64_t offset) const {
  if (segment >= size() || ends_.back() == 0) return 1.0;
  return static_cast<double>(ends_[segment] + offset) / static_cast<double>(ends_.back());
}

std::unique_ptr<FrameSource> Segments::open(std::size_t segment, int threads) {
  const auto& [files, places] = segments_[segment];
  if (!are_by_rank_) {
    ByteStream stream = threads > 1 ? ahead_.open(files_, segment, threads) : ByteStream(files[0]);
    check_not_shrunk(files[0], bytes_in(segment), stream.file()->size());
    return open_source(std::move(stream), options_);
  }
  std::unique_ptr<FrameSource> source = open_joined(files, places, options_);
  // A later run may have had fewer ranks, and then has as many particles.
  if (segment == 0 || files.size() >= segments_[segment - 1].files.size()) return source;
  const auto count_in = [&](std::size_t k) {
    const auto frame = open_joined(segments_[k].files, std::make_shared<JoinedPlaces>(), options_)
                           ->next(Executor::cpu(1), false);
    return frame ? frame->header.count : 0;
  };
  if (count_in(segment) >= count_in(segment - 1)) return source;
  throw CutOff(concat(files[0].string(), ": this step has the files of ",
                      counted(std::ssize(files), "rank"), ", but the one before has ",
                      segments_[segment - 1].files.size(), " and more particles"));
}

}  // namespace amorpha::io
