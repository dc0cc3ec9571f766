#include "workflow/statistics_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "io/file.hpp"
#include "io/number_format.hpp"
#include "io/text.hpp"

namespace amorpha::workflow {
namespace {

constexpr std::string_view statistics_header =
    "Generation,fitness,metabolic_error,amount_of_dna,nb_coding_rnas,nb_non_coding_rnas,"
    "nb_functional_genes,nb_non_functional_genes,nb_mut,nb_switch";
constexpr int statistics_columns = 10;

/// The start of a file, up to the end of a row.
struct KeptRows {
  std::uint64_t bytes = 0;
  Index last_generation = 0;
};

/// A last line without its line feed was cut off, and does not count.
KeptRows rows_up_to(const std::filesystem::path& path, Index generation) {
  KeptRows kept;
  if (generation == 0 || path.empty() || !std::filesystem::exists(path)) return kept;
  std::ifstream file(path, std::ios::binary);
  if (!file) io::throw_file_error(path, "open");
  std::string line;
  for (Index number = 1; kept.last_generation < generation; ++number) {
    if (!std::getline(file, line) || file.eof()) break;
    const std::string_view text = io::trimmed(line);
    const Index row = io::parse_integer(text.substr(0, text.find(','))).value_or(0);
    const bool is_sound = number == 1 ? text == statistics_header
                                      : row > kept.last_generation &&
                                            std::ranges::count(text, ',') == statistics_columns - 1;
    if (!is_sound) {
      throw FormatError(concat(path.string(), ":", number, ": expected ",
                               number == 1 ? "the header" : "a later generation's row",
                               " as it was written, with commas, but found ", io::excerpt(line),
                               "; restore the file, or move it away to go on without it"));
    }
    if (row > generation) break;
    kept = {kept.bytes + line.size() + 1, row};
  }
  if (file.bad()) io::throw_file_error(path, "read");
  return kept;
}

char* print_statistics_row(char* out, Index generation, const evolve::Traits& traits) {
  out = io::print_integer(out, generation);
  for (const double value : {traits.fitness, traits.metabolic_error, traits.genome_size,
                             traits.coding_rnas, traits.non_coding_rnas, traits.functional_genes,
                             traits.non_functional_genes, traits.mutations, traits.mutations}) {
    *out++ = ',';
    const auto whole = static_cast<Index>(value);
    out = static_cast<double>(whole) == value ? io::print_integer(out, whole)
                                              : io::print_real(out, value, 6);
  }
  *out++ = '\n';
  return out;
}

}  // namespace

StatisticsFile::StatisticsFile(std::filesystem::path path, Index generation)
    : path_(std::move(path)) {
  // A run that was killed while it copied the finished file leaves the shorter partial one.
  const KeptRows unfinished = rows_up_to(io::OutputFile::partial_path(path_), generation);
  const KeptRows finished =
      unfinished.last_generation < generation ? rows_up_to(path_, generation) : KeptRows{};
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
  if (mark_.file_size == 0) write(file, concat(statistics_header, "\n"));
}

io::OutputFile StatisticsFile::open() const {
  io::OutputFile file(path_, mark_);
  file.keep_partial(true);
  return file;
}

void StatisticsFile::write(io::OutputFile& file, std::string text) {
  const io::Chunk chunk = io::make_chunk(std::move(text), io::Compression::none);
  file.append(chunk);
  mark_.file_size += chunk.bytes.size();
}

void StatisticsFile::append(Index generation, View<const evolve::Traits, 1> rows) {
  std::string text;
  std::array<char, statistics_columns * io::number_room> row;
  for (Index i = 0; i < rows.size(); ++i) {
    text.append(row.data(), print_statistics_row(row.data(), generation + i, rows(i)));
  }
  io::OutputFile file = open();
  write(file, std::move(text));
  last_generation_ = generation + rows.size() - 1;
}

void StatisticsFile::sync() { open().sync(); }

void StatisticsFile::commit() {
  io::OutputFile file = open();
  file.finish(Executor::cpu(1));
  file.commit();
}

}  // namespace amorpha::workflow
