#include "workflow/evolution/statistics_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "io/file.hpp"
#include "io/number_format.hpp"
#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

/// The start of a file, up to the end of a row.
struct KeptRows {
  std::uint64_t bytes = 0;
  Index last_generation = -1;
};

/// A last line without its line feed was cut off, and does not count.
KeptRows rows_up_to(const std::filesystem::path& path, const StatisticsLayout& layout,
                    Index generation, Index reached) {
  KeptRows kept;
  if (reached == 0 || path.empty() || !std::filesystem::exists(path)) return kept;
  std::ifstream file(path, std::ios::binary);
  if (!file) io::throw_file_error(path, "open");
  std::string_view header = layout.header;
  std::uint64_t bytes = 0;
  Index last = -1;
  std::string line;
  for (Index number = 1; last < reached; ++number) {
    if (!std::getline(file, line) || file.eof()) break;
    const std::string_view text = io::trimmed(line);
    const Index row = io::parse_integer(text.substr(0, text.find(layout.separator))).value_or(-1);
    const bool is_sound =
        header.empty() ? row > last && std::ranges::count(text, layout.separator) == layout.values
                       : text == header.substr(0, header.find('\n'));
    if (!is_sound && last >= generation) break;
    if (!is_sound) {
      throw FormatError(concat(path.string(), ":", number, ": expected ",
                               header.empty() ? "a later generation's row" : "the header",
                               " as it was written, but found ", io::excerpt(line),
                               "; restore the file, or move it away to go on without it"));
    }
    if (row > generation && row > std::max<Index>(last, 0) + 1) break;
    bytes += line.size() + 1;
    if (header.empty()) {
      kept = {bytes, last = row};
    } else {
      header.remove_prefix(text.size() + 1);
    }
  }
  if (file.bad()) io::throw_file_error(path, "read");
  return kept;
}

char* print_statistics_row(char* out, const StatisticsLayout& layout, Index generation,
                           const StatisticsLayout::Row& row) {
  out = io::print_integer(out, generation);
  for (const double value : std::span(row).first(layout.values)) {
    *out++ = layout.separator;
    out = value == std::floor(value) ? io::print_integer(out, static_cast<Index>(value))
                                     : io::print_real(out, value, layout.digits);
  }
  *out++ = '\n';
  return out;
}

}  // namespace

StatisticsFile::StatisticsFile(std::filesystem::path path, const StatisticsLayout& layout,
                               Index generation, Index reached)
    : path_(std::move(path)), layout_(&layout) {
  // A run that was killed while it copied the finished file leaves the shorter partial one.
  const KeptRows unfinished =
      rows_up_to(io::OutputFile::partial_path(path_), layout, generation, reached);
  const KeptRows finished = unfinished.last_generation < reached
                                ? rows_up_to(path_, layout, generation, reached)
                                : KeptRows{};
  const bool copies = finished.last_generation > unfinished.last_generation;
  last_generation_ = std::max(finished.last_generation, unfinished.last_generation);
  if (!copies) mark_.file_size = unfinished.bytes;
  io::OutputFile file = open();
  if (copies) {
    const io::File source = io::File::for_reading(path_);
    while (mark_.file_size < finished.bytes) {
      std::string block(std::min<std::uint64_t>(finished.bytes - mark_.file_size, 1 << 20), '\0');
      if (source.read_at(mark_.file_size, block) < block.size()) {
        throw FileError(path_.string() + ": the file shrank while it was being read", EIO);
      }
      write(file, std::move(block));
    }
  }
  if (mark_.file_size == 0) write(file, layout.header);
}

io::OutputFile StatisticsFile::open() const {
  io::OutputFile file(path_, mark_, nullptr);  // The run's lock covers it.
  file.keep_partial(true);
  return file;
}

void StatisticsFile::write(io::OutputFile& file, std::string text) {
  const io::Chunk chunk = io::make_chunk(std::move(text), io::Compression::none);
  file.append(chunk);
  mark_.file_size += chunk.bytes.size();
}

void StatisticsFile::append(Index generation, const evolve::History& history, Index replicate,
                            Index cells) {
  const auto chosen = [&](const auto& both) { return layout_->is_mean ? &both.mean : &both.best; };
  const Index rows = history.statistics.extent(0);
  const Index known = std::max<Index>(last_generation_ + 1 - generation, 0);
  if (known >= rows) return;
  std::string text;
  std::array<char, (1 + StatisticsLayout::Row{}.size()) * (1 + io::number_room)> line;
  for (Index i = known; i < rows; ++i) {
    const StatisticsLayout::Row row =
        layout_->row_of({*chosen(history.statistics(i, replicate)),
                         history.details.empty() ? nullptr : chosen(history.details(i, replicate)),
                         layout_->is_mean ? static_cast<double>(cells) : 0.0});
    text.append(line.data(), print_statistics_row(line.data(), *layout_, generation + i, row));
  }
  io::OutputFile file = open();
  write(file, std::move(text));
  last_generation_ = generation + rows - 1;
}

void StatisticsFile::sync() { open().sync(); }

void StatisticsFile::commit() {
  io::OutputFile file = open();
  file.finish(Executor::cpu(1));
  file.commit();
}

Index generation_of_last_row(const std::filesystem::path& statistics) {
  if (!std::filesystem::is_regular_file(statistics)) return 0;
  constexpr std::uint64_t longest_rows = 4096;
  const io::File file = io::File::for_reading(statistics);
  const std::uint64_t size = file.size();
  std::string end(std::min(size, longest_rows), '\0');
  end.resize(file.read_at(size - end.size(), end));
  std::string_view row = std::string_view(end).substr(0, end.rfind('\n'));
  row.remove_prefix(row.rfind('\n') + 1);
  return io::parse_integer(row.substr(0, row.find_first_not_of("0123456789"))).value_or(0);
}

}  // namespace amorpha::workflow
